"""A sentence and its tuples: a list such as `[([1], [3], 'POS')]` after `####`, or ACOS's quads after tabs."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from bertcl.core.example import POLARITIES
from bertcl.data import limits
from bertcl.data.cells import python_list
from bertcl.data.record import Annotation, Reading, Record
from bertcl.data.source import Text
from bertcl.data.spans import clean
from bertcl.data.tuples import Tuples

_SEPARATOR = re.compile(r"####\s{0,9}(?=\[)")
_END = re.compile(r"\]\s{0,9}(?:####([^\[\]]{0,200}))?$")  # A third field names the text's domain.
_WORDS = r"(-1|\d{1,6}),(-1|\d{1,6})"  # end exclusive
_QUAD = re.compile(rf"{_WORDS} +(\S+) +([012]) +{_WORDS}")


def recognises(lines: Sequence[str]) -> bool:
    return sum(bool(_SEPARATOR.search(line) and _END.search(line.rstrip())) for line in lines) > len(lines) / 2


def records(text: Text, reading: Reading) -> Iterator[Record]:
    sample = (_parse(*line) for line in islice(text.filled_lines(), 200))
    tuples = Tuples.judging([(record.text, items) for record, items in sample])
    for line in text.filled_lines():
        record, items = _parse(*line)
        record.opinions = tuples.opinions(record.text, items)
        yield record


def _parse(number: int, line: str) -> tuple[Record, list[Any]]:
    separator = _SEPARATOR.search(line)
    if not separator:
        return Record(number, line, problem="no #### with a list after it"), []
    record, literal = Record(number, line[: separator.start()]), clean(line[separator.end() :])
    if len(literal) > limits.LIST:
        record.problem = f"the list is longer than the limit of {limits.LIST:,} characters"
        return record, []
    if (end := _END.search(literal)) and end[1] is not None:
        literal, record.columns = literal[: end.start() + 1], {"group": end[1].strip()}
    if (items := python_list(literal)) is None:
        record.problem = "not a list of tuples after ####"
    return record, items or []


def is_acos(lines: Sequence[str]) -> bool:
    return sum(bool(_QUAD.fullmatch(_cells(line)[-1])) for line in lines if "\t" in line) > len(lines) / 2


def acos_records(text: Text, reading: Reading) -> Iterator[Record]:
    tuples = Tuples(has_categories=True)
    for number, line in text.filled_lines():
        sentence, *cells = _cells(line)
        quads = [found.groups() for cell in cells if (found := _QUAD.fullmatch(cell))]
        items = [(_indexes(*q[:2]), q[2], POLARITIES[int(q[3])], _indexes(*q[4:])) for q in quads]
        broken = [Annotation(problem="not a quad such as `1,2 FOOD#QUALITY 2 3,4`")] * (len(cells) - len(quads))
        yield Record(number, sentence, tuples.opinions(sentence, items) + broken)


def _cells(line: str) -> list[str]:
    return [" ".join(cell.split()) for cell in line.rstrip().split("\t")]


def _indexes(start: str, end: str) -> list[int]:
    return [-1] if start == "-1" or start == end else [int(start), int(end) - 1]
