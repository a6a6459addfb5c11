"""PyABSA's marked lines: `The [B-ASP]lens[E-ASP] is sharp . $LABEL$ Positive`."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate

from bertcl.data.record import Opinion, Reading, Record
from bertcl.data.source import Text

_BRACKET = re.compile(r"\[(?:[BE]-)?ASP\]")
_LABELS = re.compile(r"\$LABEL\$|!sent!")


def recognises(lines: Sequence[str]) -> bool:
    return sum(bool(_BRACKET.search(line)) for line in lines) > len(lines) / 2


def records(text: Text, reading: Reading) -> Iterator[Record]:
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
                Opinion(aspect, label.strip() or None, start, start + len(aspect))
                for aspect, label, start in zip(aspects, labels, starts, strict=False)
            ]
        yield record
