"""Three lines to an example: the sentence with `$T$` in the aspect's place, the aspect, and the label."""

from collections.abc import Iterator, Sequence

from bertcl.data import limits
from bertcl.data.record import Opinion, Reading, Record
from bertcl.data.source import Text

MARK = "$T$"


def recognises(lines: Sequence[str]) -> bool:
    marked = "".join("T" if MARK in line else "." for line in lines)
    return 3 * marked.count("T..") > len(lines) / 2 or marked.startswith("T..T")


def records(text: Text, reading: Reading) -> Iterator[Record]:
    """Each `$T$` starts a new example, so that a missing line costs one example and does not shift all the rest."""
    group: list[str] = []
    first = 0
    for number, line in text.filled_lines():
        if group and (MARK in line or len(group) == 3):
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
    if MARK not in sentence:
        return Record(number, sentence, [Opinion(aspect, label, problem="the sentence has no $T$")])
    if sentence.count(MARK) * len(aspect) > limits.TEXT:
        return Record(number, "", problem=f"text is longer than the limit of {limits.TEXT:,} characters")
    start = sentence.index(MARK)
    return Record(number, sentence.replace(MARK, aspect), [Opinion(aspect, label, start, start + len(aspect))])
