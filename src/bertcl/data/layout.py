"""Turn the rows of any table, given as dicts, into records."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

from bertcl.data.columns import find_roles, label_column, listed, named_column
from bertcl.data.labels import SIGNED, Labels, is_polarity
from bertcl.data.record import Opinion, Reading, Record, category_words, is_null
from bertcl.data.spans import occurrence
from bertcl.errors import DataError

Cells = Mapping[str, Any]
TableRow = tuple[int, Cells, str | None]  # line, cells, and what is wrong with the row as a whole

_SAMPLE = 500
_PREDICTED = {"label", "domain", "revision", "flags"}
_OFFSET = re.compile(r"\+?(\d{1,9})(?:[.,]0+)?")
_RANGE = re.compile(r"(\d{1,9}):(\d{1,9})")
_NOT_MENTIONED = frozenset({"", "not mentioned", "none", "n/a", "na", "未提及"})


def table_records(rows: Iterable[TableRow], reading: Reading, names: Sequence[str] = ()) -> Iterator[Record]:
    rows = iter(rows)
    sample = list(islice(rows, _SAMPLE))
    names = names or list(dict.fromkeys(name for _, cells, _ in sample for name in cells))
    if names:
        layout = Layout(names, [cells for _, cells, _ in sample], reading)
        for line, cells, problem in chain(sample, rows):
            yield layout.record(line, cells, problem)
    else:
        yield from (Record(line, "", problem=problem) for line, _, problem in chain(sample, rows))


class Layout:
    """The meaning of one table's columns."""

    def __init__(self, names: Sequence[str], sample: Sequence[Cells], reading: Reading) -> None:
        self.texts_only = reading.texts_only
        self.labels = Labels(reading.options)
        self.names = set(names)
        self.roles = (
            find_roles(names, reading.options, ["text"]) if self.texts_only else find_roles(names, reading.options)
        )
        if reading.is_strict:
            self.roles = {"text": "text"} | self.roles
        if "text" not in self.roles:
            raise DataError(f"no column is known to hold the text: found {listed(names)}. Name it with --text-column.")

        self.categories = [
            named_column(names, name, "--category-columns") for name in reading.options.get("categories") or ()
        ]
        if not (self.texts_only or reading.is_strict or self.categories or self.roles.keys() & {"aspect", "category"}):
            self.categories = self._category_columns(names, sample)
            if not self.categories:
                raise DataError(
                    f"no column is known to hold the aspect: found {listed(names)}. Name it with --aspect-column, "
                    "or a column per category with --category-columns. "
                    "For whole reviews with no aspects marked, use `bertcl analyze`."
                )
        others = [name for name in names if name not in self.roles.values()]
        if reading.options.get("label") is None and self.names >= _PREDICTED:
            reading.has_answers = True
        if "label" in self.roles and reading.options.get("label") is None and (rival := label_column(others)):
            reading.notes.append(
                f"The labels are read from {self.roles['label']!r}, not {rival!r}. See --label-column."
            )
        reading.columns = dict(self.roles)
        if self.categories:
            reading.columns = {"text": self.roles["text"], "categories": ", ".join(self.categories)}

    def record(self, line: int, cells: Cells, problem: str | None = None) -> Record:
        if not self.texts_only and not self.names.issuperset(cells):  # a JSON row may bring a key of its own
            self.roles = find_roles(list(cells), {}) | self.roles
        text, used = cells.get(self.roles["text"]), (self.roles["text"], self.roles.get("aspect"))
        if isinstance(text, list | dict):
            text, problem = "", problem or "text is a list or an object"
        others = {name: value for name, value in cells.items() if name not in used}
        record = Record(line, cell_text(text), columns=others, problem=problem)
        if self.texts_only:
            return record
        if self.categories:
            filled = ((name, cell_text(cells.get(name))) for name in self.categories)
            record.opinions = [Opinion.implicit(name, cell) for name, cell in filled if _is_mentioned(cell)]
        elif isinstance(nested := cells.get(self.roles.get("aspect", "")), list | dict):
            record.opinions = [
                _nested_opinion(record.text, item) for item in (nested if isinstance(nested, list) else [nested])
            ]
        elif opinion := _opinion(record.text, cells, self.roles):
            record.opinions = [opinion]
        return record

    def _category_columns(self, names: Sequence[str], sample: Sequence[Cells]) -> list[str]:
        """The columns of polarities, if there are several. A single one may just as well be an oddly named label."""
        values = {
            name: [self.labels(cell) for cells in sample if _is_mentioned(cell := cell_text(cells.get(name)))]
            for name in names
            if name not in self.roles.values()
        }
        signed = any("-1" in labels for labels in values.values())
        polar = [
            name
            for name, labels in values.items()
            if sum(is_polarity(label) or (signed and label in SIGNED) for label in labels) >= 0.8 * len(labels)
        ]
        return polar if sum(bool(values[name]) for name in polar) > 1 else []


def cell_text(value: Any) -> str:
    """A cell as a person would type it: a spreadsheet's 1.0 is 1, and a frame's NaN is empty."""
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        return "" if math.isnan(value) else str(int(value) if value.is_integer() else value)
    if isinstance(value, bytes):
        return value.decode("utf-8", "replace")
    return "" if value is None else str(value)


def offsets(start: str, end: str) -> tuple[int, int] | tuple[None, None]:
    """Two cells as offsets, or one cell such as `4:8`. Exports write 0 and 0, or -1, where there are none."""
    first, last = _OFFSET.fullmatch(start.strip()), _OFFSET.fullmatch(end.strip())
    if first and last:
        span = int(first[1]), int(last[1])
    elif both := _RANGE.fullmatch(start.strip()):
        span = int(both[1]), int(both[2])
    else:
        return None, None
    return span if span[1] else (None, None)


def _opinion(text: str, cells: Cells, roles: Mapping[str, str]) -> Opinion | None:
    cell = {role: cell_text(cells.get(name)) for role, name in roles.items()}
    aspect, label = cell.get("aspect", ""), cell.get("label", "").strip() or None
    category = category_words(cell["category"]) if "category" in cell else None
    if not aspect.strip():
        # Beside an aspect column, an unlabelled "category" is as likely to be the product's.
        if category and (label or "aspect" not in cell):
            return Opinion.implicit(category, label)
        return Opinion(aspect, label) if label else None
    if is_null(aspect) and (category or aspect not in text):
        return Opinion.implicit(category, label)
    start, end = offsets(cell["start"], cell.get("end", "")) if "start" in cell else (None, None)
    if "end" not in cell and (alone := _OFFSET.fullmatch(cell.get("start", "").strip())):
        start, end = int(alone[1]), int(alone[1]) + len(aspect.strip())
    for role, first in ("ordinal", 0), ("occurrence", 1):
        if start is None and role in cell and (count := _OFFSET.fullmatch(cell[role].strip())):
            start, end = occurrence(text, aspect, int(count[1]) - first) or (None, None)
    return Opinion(aspect, label, start, end, category)


def _nested_opinion(text: str, item: Any) -> Opinion:
    """One of a row's list of aspects, such as `{"term": "lens", "polarity": "positive"}`."""
    opinion = _opinion(text, item, find_roles(list(map(str, item)), {})) if isinstance(item, dict) else None
    return opinion or Opinion(problem="a list of aspects must hold objects, each with an aspect")


def _is_mentioned(cell: str) -> bool:
    return cell.strip().casefold() not in _NOT_MENTIONED
