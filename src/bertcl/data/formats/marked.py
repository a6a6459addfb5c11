"""Aspects that are marked inside their sentence: by the placeholder `$T$`, or by PyABSA's `[B-ASP]lens[E-ASP]`."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate

from bertcl.data import limits
from bertcl.data.record import Annotation, Reading, Record
from bertcl.data.source import Text

_MARK = "$T$"
_BRACKET = re.compile(r"\[(?:[BE]-)?ASP\]")
_LABELS = re.compile(r"\$LABEL\$|!sent!")


def is_placeholder(lines: Sequence[str]) -> bool:
    marked = "".join("T" if _MARK in line else "." for line in lines)
    return 3 * marked.count("T..") > len(lines) / 2 or marked.startswith("T..T")


def placeholder_records(text: Text, reading: Reading) -> Iterator[Record]:
    """Each `$T$` starts a new example, so that a missing line costs one example and does not shift all the rest."""
    group: list[str] = []
    first = 0
    for number, line in text.filled_lines():
        if group and (_MARK in line or len(group) == 3):
            yield _record(first, group)
            group = []
        first = first if group else number
        group.append(line.strip())
    if group:
        yield _record(first, group)


def _record(number: int, lines: list[str]) -> Record:
    if len(lines) < 3:
        return Record(number, lines[0], problem="not three lines: a sentence with $T$, its aspect and its label")
    sentence, aspect, label = lines
    if _MARK not in sentence:
        return Record(number, sentence, [Annotation(aspect, label, problem="the sentence has no $T$")])
    if sentence.count(_MARK) * len(aspect) > limits.TEXT:
        return Record(number, "", problem=f"text is longer than the limit of {limits.TEXT:,} characters")
    start = sentence.index(_MARK)
    return Record(number, sentence.replace(_MARK, aspect), [Annotation(aspect, label, start, start + len(aspect))])


def is_inline(lines: Sequence[str]) -> bool:
    return sum(bool(_BRACKET.search(line)) for line in lines) > len(lines) / 2


def inline_records(text: Text, reading: Reading) -> Iterator[Record]:
    for number, line in text.filled_lines():
        marked, *after = _LABELS.split(line, maxsplit=1)
        pieces = _BRACKET.split(marked.rstrip())
        starts, aspects = list(accumulate(map(len, pieces)))[::2], pieces[1::2]
        labels = after[0].split(",") if after else [""] * len(aspects)
        record = Record(number, "".join(pieces))
        if len(pieces) % 2 == 0 or len(labels) != len(aspects):
            record.problem = "each aspect needs its two brackets and one label"
        else:
            record.opinions = [
                Annotation(aspect, label.strip() or None, start, start + len(aspect))
                for aspect, label, start in zip(aspects, labels, starts, strict=False)
            ]
        yield record
