"""The user's own topics: a table of names and examples."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice, product
from typing import Any

from bertcl.core.errors import DataError
from bertcl.data import stream_texts
from bertcl.data.cells import cell_text
from bertcl.data.columns import listed
from bertcl.report.reviews import COMPLAINT, PRAISE, REQUEST

COLUMNS = ("topic", "example", "kind")

_KINDS = (COMPLAINT, REQUEST, PRAISE)
_EXAMPLE = re.compile(r"examples?[\W_]*\d*\W*")  # A wide sheet has "example 1" and "example 2".
_MOST_ROWS = 20_000  # Each is a centre that every opinion is compared with.
_REMEDY = "A topic sheet has the columns topic and example, as --save-topics writes it."


@dataclass
class Given:
    examples: list[str] = field(default_factory=list)
    kinds: list[str] = field(default_factory=list)
    """Those that it takes. With none, it takes all."""


Sheet = dict[str, Given]


def read_sheet(source: Any) -> Sheet:
    """From a file, from rows or a frame, or from a mapping of each name to its examples."""
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else "The topic sheet"
    sheet: Sheet = {}
    spellings: dict[str, str] = {}
    for number, topic, example, kind in _rows(source, name):
        if example and not topic:
            raise DataError(f"{name}: row {number} has an example and no topic. Name its topic, or delete the row.")
        if kind not in ("", *_KINDS):
            raise DataError(f"{name}: row {number} has the kind {kind!r:.40}. Use {', '.join(_KINDS)}, or none.")
        if topic:
            given = sheet.setdefault(spellings.setdefault(topic.casefold(), topic), Given())
            given.examples += [example] if example and example not in given.examples else []
            given.kinds += [kind] if kind and kind not in given.kinds else []
    if not sheet:
        raise DataError(f"{name} names no topic. {_REMEDY}")
    return sheet


def sheet_rows(topics: Mapping[str, Given | Iterable[str] | None]) -> Iterator[dict[str, str]]:
    for name, its in topics.items():
        given = its if isinstance(its, Given) else Given([its] if isinstance(its, str) else list(its or ()))
        for example, kind in product(given.examples or [""], given.kinds or [""]):
            yield {"topic": name, "example": example, "kind": kind}


def _rows(source: Any, name: str) -> Iterator[tuple[int, str, str, str]]:
    source = list(sheet_rows(source)) if isinstance(source, Mapping) else source
    try:
        rows = list(islice(stream_texts(source, text="topic", header=True, every_row=True), _MOST_ROWS + 1))
    except DataError as error:
        if error.columns and "topic" not in map(str.casefold, error.columns):
            raise DataError(f"{name} has the columns {listed(error.columns)}. {_REMEDY}") from error
        raise
    if len(rows) > _MOST_ROWS:
        raise DataError(f"{name} has more than {_MOST_ROWS:,} rows. A few examples of each topic are enough.")
    headings = list(dict.fromkeys(["topic", *(column.strip().casefold() for row in rows for column in row.columns)]))
    if not any(map(_EXAMPLE.fullmatch, headings)) and {*headings} - {*COLUMNS}:  # Its examples may be under another.
        raise DataError(f"{name} has the columns {listed(headings)}. {_REMEDY}")
    for row in rows:
        if row.error and row.error.startswith("more cells"):
            raise DataError(f"{name}: row {row.row} has {row.error}.")
        cells = {column.strip().casefold(): " ".join(cell_text(cell).split()) for column, cell in row.columns.items()}
        examples = [cell for column, cell in cells.items() if _EXAMPLE.fullmatch(column)]
        for example in examples or [""]:
            yield row.row, row.text.strip(), example, cells.get("kind", "").casefold()
