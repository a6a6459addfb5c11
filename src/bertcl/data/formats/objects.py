"""Rows that are already Python objects: lists, data frames, datasets, and the items of a JSON file."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass
from itertools import chain
from typing import Any

from bertcl.core.errors import DataError
from bertcl.core.example import Example
from bertcl.core.review import TRAITS
from bertcl.data.cells import cell_text, whole_number
from bertcl.data.columns import header_score
from bertcl.data.formats import labelstudio, tagged
from bertcl.data.layout import TableRow, layout_of, table_records
from bertcl.data.record import Annotation, Reading, Record


@dataclass(frozen=True)
class Unreadable:
    """Stands in for an item that could not be parsed, so that it keeps its place."""

    reason: str


def records(source: Any, reading: Reading) -> Iterator[Record]:
    items = enumerate(_items(source), 1)
    try:
        yield from item_records(items, reading)
    except DataError as error:
        raise DataError(
            f"In these rows, {error} (In Python, --text-column is read(rows, text=...), and so on.)"
        ) from error


def item_records(items: Iterator[tuple[int, Any]], reading: Reading) -> Iterator[Record]:
    """Numbered items as records. The first one that could be parsed says whether they form a table."""
    for number, first in items:
        if isinstance(first, Unreadable):
            yield Record(number, "", problem=first.reason)
            continue
        if _is_header(first, reading):
            rows = (
                (n, dict(zip(first, row, strict=False)) if isinstance(row, list | tuple) else row) for n, row in items
            )
            yield from table_records((_table_row(*row) for row in rows), reading)
            return
        items = chain([(number, first)], items)
        if not isinstance(first, Mapping):
            yield from (_record(number, item, reading) for number, item in items)
        elif tagged.is_item(first):
            reading.format, reading.is_annotated = "bio", True
            yield from (tagged.item_record(number, item) for number, item in items)
        else:
            reading.format = "label-studio" if labelstudio.is_task(first) else reading.format
            yield from table_records((_table_row(number, item) for number, item in items), reading)
        return


def _is_header(item: Any, reading: Reading) -> bool:
    """Whether the first of some arrays names their columns."""
    is_names = isinstance(item, list) and all(isinstance(cell, str) for cell in item)
    return is_names and not reading.is_strict and header_score(item, reading.options) > 1


def _items(source: Any) -> Iterable[Any]:
    """Frames are known by their methods, so that none of their libraries has to be imported."""
    if hasattr(source, "itertuples"):  # pandas
        # A named index is a column that was set apart.
        if any(name is not None and name not in source.columns for name in source.index.names):
            source = source.reset_index(allow_duplicates=True)
        names, cells = list(map(str, source.columns)), source.astype(object).where(source.notna(), None)
        return (dict(zip(names, row, strict=True)) for row in cells.itertuples(index=False, name=None))
    if hasattr(source, "iter_rows"):  # polars
        return source.iter_rows(named=True)
    if hasattr(source, "features"):  # datasets, where a ClassLabel column holds indexes into its own list of names
        classes = {
            name: dict(enumerate(kind.names))
            for name, kind in (source.features or {}).items()
            if hasattr(kind, "names")
        }
        return (
            row | {name: names.get(row[name]) for name, names in classes.items()} for row in source.with_format(None)
        )
    if isinstance(source, Mapping):
        if source and all(isinstance(column, list | tuple) for column in source.values()):
            return rows_of_columns(source)
        raise DataError(f"Expected rows, but got one {type(source).__name__}. Put it in a list, or pass one split.")
    if isinstance(source, str | bytes) or not isinstance(source, Iterable):
        raise DataError(f"Expected a list of rows, a data frame or a dataset, but got {type(source).__name__}.")
    return source


def rows_of_columns(columns: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    if len({len(column) for column in columns.values()}) > 1:
        raise DataError("the columns are of different lengths.")
    return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))


def _table_row(number: int, item: Any) -> TableRow:
    if labelstudio.is_task(item):
        return number, *labelstudio.as_row(item)
    if isinstance(item, Mapping):
        return number, {str(name): value for name, value in item.items()}, None
    if isinstance(item, Example):
        return number, asdict(item), None
    if isinstance(item, tuple) and len(item) in (2, 3) and all(isinstance(cell, str) for cell in item[:2]):
        return number, dict(zip(("text", "aspect", "label"), item, strict=False)), None
    return number, {}, item.reason if isinstance(item, Unreadable) else "not an object with a text and an aspect"


def _record(number: int, item: Any, reading: Reading) -> Record:
    if isinstance(item, str) and reading.texts_only:
        return Record(number, item)
    if isinstance(item, Mapping):
        alone = Reading(reading.options, reading.texts_only, is_strict=True)
        return layout_of(list(map(str, item)), [], alone).record(*_table_row(number, item))
    if isinstance(item, tuple | list) and len(item) in (2, 3):
        item = Example(item[0], item[1], item[2] if len(item) == 3 else None)
    if not isinstance(item, Example):
        reason = item.reason if isinstance(item, Unreadable) else "not a (text, aspect) or (text, aspect, label) row"
        return Record(number, "", problem=reason)
    if not all(isinstance(value, str) or not cell_text(value) for value in (item.text, item.aspect)):
        return Record(number, "", problem="the text and the aspect must be strings")
    label = cell_text(item.label) or None
    opinion = Annotation(cell_text(item.aspect), label, _offset(item.start), _offset(item.end), item.category)
    if item.opinion:
        opinion = opinion.said(item.opinion, _offset(item.opinion_start), _offset(item.opinion_end))
        opinion.trait = item.trait if item.trait in TRAITS else None
    return Record(number, cell_text(item.text), [opinion] if opinion.aspect or opinion.label else [])


def _offset(value: Any) -> int | None:
    """pandas turns a column of whole numbers with a gap into floats."""
    return value if value is None or type(value) is int else whole_number(cell_text(value))
