"""ACOS: a sentence, and after each tab an aspect's words, a category, a polarity and an opinion's words."""

import re
from collections.abc import Iterator, Sequence

from bertcl.data.example import POLARITIES
from bertcl.data.record import Opinion, Reading, Record
from bertcl.data.source import Text
from bertcl.data.tuples import Tuples

_WORDS = r"(-1|\d{1,6}),(-1|\d{1,6})"  # end exclusive
_QUAD = re.compile(rf"{_WORDS} +(\S+) +([012]) +{_WORDS}")


def recognises(lines: Sequence[str]) -> bool:
    return sum(bool(_QUAD.fullmatch(_cells(line)[-1])) for line in lines if "\t" in line) > len(lines) / 2


def records(text: Text, reading: Reading) -> Iterator[Record]:
    tuples = Tuples(has_categories=True)
    for number, line in text.filled_lines():
        sentence, *cells = _cells(line)
        quads = [found.groups() for cell in cells if (found := _QUAD.fullmatch(cell))]
        items = [(_indexes(*q[:2]), q[2], POLARITIES[int(q[3])], _indexes(*q[4:])) for q in quads]
        broken = [Opinion(problem="not a quad such as `1,2 FOOD#QUALITY 2 3,4`")] * (len(cells) - len(quads))
        yield Record(number, sentence, tuples.opinions(sentence, items) + broken)


def _cells(line: str) -> list[str]:
    return [" ".join(cell.split()) for cell in line.rstrip().split("\t")]


def _indexes(start: str, end: str) -> list[int]:
    return [-1] if start == "-1" or start == end else [int(start), int(end) - 1]
