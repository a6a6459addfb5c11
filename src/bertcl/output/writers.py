"""One function for each output format. In all of them, a user's text stays text."""

import base64
import io
import json
import math
import re
import tempfile
import traceback
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import partial
from itertools import chain, count, islice
from pathlib import Path
from typing import Any

from bertcl.core.errors import DataError
from bertcl.core.formulas import DELIMITERS, defuse

Columns = dict[str, set[type]]  # name -> the types of its filled cells
Rows = Callable[[], Iterator[Mapping[str, Any]]]  # Each call starts from the top.
Sheets = Mapping[str, tuple[Iterable[str], Iterable[Mapping[str, Any]]]]

INFINITIES = ("Infinity", "-Infinity")

# Excel's own limits
_SHEET_ROWS = 1_048_575
_SHEET_COLUMNS = 16_384
_SHEET_DIGITS = 15
_SHEET_CELL = 32_767  # in UTF-16, where an emoji is two
_FIRST_SHEET_DAY = date(1900, 3, 1).toordinal()  # Excel counts a 29 February 1900, and takes 1 January for a time.
_NEEDS_QUOTES = re.compile(f'["{DELIMITERS}]')
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")


class Zoned(datetime):
    """The kind of a moment with a time zone, which only Parquet can hold."""


class Long(int):
    """The kind of a whole number that a float cannot hold exactly."""


def to_json(value: Any) -> str:
    """One line of strict JSON that is safe to show in a terminal."""
    try:
        line = json.dumps(value, ensure_ascii=False, allow_nan=False, default=_plain)
    except ValueError:  # JSON has no NaN or infinity.
        loose = json.dumps(value, default=_plain)
        return to_json(json.loads(loose, parse_constant=lambda word: word if word in INFINITIES else None))
    return _UNPRINTABLE.sub(lambda match: "\ufffd" if match[0] >= "\ud800" else f"\\u{ord(match[0]):04x}", line)


def storable(value: Any) -> Any:
    """The value in the types that Parquet holds."""
    if isinstance(value, str):
        return _HALF_CHARACTER.sub("\ufffd", value)
    if isinstance(value, Mapping):
        return {storable(name): storable(cell) for name, cell in value.items()}
    if isinstance(value, list | tuple):
        return list(map(storable, value))
    is_held = value is None or isinstance(value, int | float | bytes | Decimal | date | time | timedelta)
    return value if is_held else storable(_plain(value))


def require_fits_sheet(columns: Collection[str]) -> None:
    if len(columns) > _SHEET_COLUMNS or any(len(_pieces(name)) > 1 for name in columns):
        raise DataError(
            f"The heading does not fit in a workbook, which holds {_SHEET_COLUMNS:,} columns and {_SHEET_CELL:,} "
            "characters a cell. Write .csv, .jsonl or .parquet instead."
        )


def _plain(value: Any) -> Any:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _text(value: Any) -> str:
    if isinstance(value, dict | list):
        return to_json(value)
    return "" if value is None else str(value)


def _delimited(delimiter: str, path: Path, columns: Columns, rows: Rows) -> None:
    # Without the byte-order mark, Excel reads the file in the system's own encoding.
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        for cells in chain([columns], (map(row.get, columns) for row in rows())):
            file.write((delimiter.join(map(_field, cells)) or '""') + "\r\n")


def _field(value: Any) -> str:
    """The csv module would quote only the file's own delimiter."""
    text = str(value) if isinstance(value, float) else defuse(_text(value))
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _json_lines(path: Path, columns: Columns, rows: Rows) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(to_json(row) + "\n" for row in rows())


def _json_array(path: Path, columns: Columns, rows: Rows) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write("[")
        file.writelines((",\n" if index else "\n") + to_json(row) for index, row in enumerate(rows()))
        file.write("\n]\n")


def write_workbook(path: Path, sheets: Sheets) -> None:
    """`sheets` has the columns and the rows of each, by its name."""
    _workbook(path, {title: (columns, list(rows).__iter__) for title, (columns, rows) in sheets.items()})


def _workbook(path: Path, sheets: Mapping[str, tuple[Iterable[str], Rows]]) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    packed = io.BytesIO()
    with tempfile.TemporaryDirectory(dir=path.parent, ignore_cleanup_errors=True) as scratch:
        try:
            with Workbook(packed, {"constant_memory": True, "use_zip64": True, "tmpdir": scratch}) as book:
                for title, (columns, rows) in sheets.items():
                    _add_sheets(book, title, columns, rows)
        except FileCreateError as error:
            # xlsxwriter has left its archive open. Let go of it now, while it can still close without an error.
            traceback.clear_frames(error.args[0].__traceback__)
            raise error.args[0] from None
    path.write_bytes(packed.getbuffer())


def _add_sheets(book: Any, title: str, columns: Iterable[str], rows: Rows) -> None:
    """Nothing is cut. A long text goes on in columns at the right, and a long table on further sheets."""
    heading = dict.fromkeys((name, 0) for name in columns)
    for row in rows():
        heading |= dict.fromkeys((name, n) for name, cell in row.items() for n in range(1, len(_pieces(cell))))
    names = [f"{name} (part {n + 1})" if n else name for name, n in heading]
    require_fits_sheet(names)
    shown = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss"}
    formats: dict[type, Any] = {kind: book.add_format({"num_format": pattern}) for kind, pattern in shown.items()}
    bold, sheet_numbers = book.add_format({"bold": True}), count(1)

    def add_sheet() -> Any:
        sheet = book.add_worksheet(f"{title} ({number})" if (number := next(sheet_numbers)) > 1 else title)
        sheet.freeze_panes(1, 0)
        for index, name in enumerate(names):
            _write_cell(sheet, 0, index, name, bold)
            sheet.set_column(index, index, 70 if name == "text" else 18)
        return sheet

    sheet = add_sheet()
    for number, row in enumerate(rows()):
        if number and number % _SHEET_ROWS == 0:
            sheet = add_sheet()
        for index, (name, n) in enumerate(heading):
            for piece in _pieces(row.get(name))[n : n + 1]:
                _write_cell(sheet, number % _SHEET_ROWS + 1, index, piece, formats.get(type(piece)))


def _pieces(value: Any) -> list[Any]:
    """The cells that it takes. A piece has half as many characters as fit, since each may count as two."""
    text, step = _text(value), _SHEET_CELL // 2
    if len(text) <= step or len(text.encode("utf-16-le", "surrogatepass")) <= 2 * _SHEET_CELL:
        return [value]
    return [text[start : start + step] for start in range(0, len(text), step)]


def _write_cell(sheet: Any, number: int, index: int, value: Any, style: Any) -> None:
    if isinstance(value, bool):
        sheet.write_boolean(number, index, value)
    elif isinstance(value, int | float) and math.log10(abs(value) + 1) < _SHEET_DIGITS:
        sheet.write_number(number, index, value)
    elif isinstance(value, date) and value.toordinal() >= _FIRST_SHEET_DAY:
        sheet.write_datetime(number, index, value, style)
    elif (text := _text(value)).startswith("<r>") and text.endswith("</r>"):  # xlsxwriter would take this for markup.
        sheet.write_rich_string(number, index, text[0], text[1], text[2:])
    elif text:
        sheet.write_string(number, index, text, style)


def _parquet(path: Path, columns: Columns, rows: Rows) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    known: list[tuple[set[type], Any]] = [
        ({bool}, pa.bool_()),
        ({int, Long}, pa.int64()),
        ({int, float}, pa.float64()),
        ({date}, pa.date32()),
        ({date, datetime}, pa.timestamp("us")),
    ]

    def batches() -> Iterator[list[Mapping[str, Any]]]:
        each = rows()
        return iter(lambda: list(islice(each, 8192)), [])

    def column(name: str, batch: list[Mapping[str, Any]], kind: Any = None) -> Any:
        cells = (row.get(name) for row in batch)
        if kind == pa.string():
            return pa.array([cell if cell is None else _as_text(cell) for cell in cells], kind)
        if kind == pa.timestamp("us"):
            cells = (datetime.combine(cell, time()) if type(cell) is date else cell for cell in cells)
        return pa.array([None if cell == "" else cell for cell in cells], kind)

    def kind_of(name: str, types: set[type]) -> Any:
        if kind := next((kind for allowed, kind in known if types and types <= allowed), None):
            return kind
        if len(types) == 1 and types <= {Decimal, bytes, Zoned, time, timedelta, list, dict}:
            with suppress(pa.ArrowException, OverflowError, TypeError):  # The cells have no one type.
                seen = [pa.schema({name: column(name, batch).type}) for batch in batches()]
                kind = pa.unify_schemas(seen, promote_options="permissive").field(0).type
                return pa.string() if "struct<>" in str(kind) else kind  # Parquet has no empty object.
        return pa.string()

    schema = pa.schema((name, kind_of(name, types)) for name, types in columns.items())
    with pq.ParquetWriter(path, schema) as writer:
        for batch in batches():
            arrays = [column(field.name, batch, field.type) for field in schema]
            writer.write_table(pa.Table.from_arrays(arrays, schema=schema))


def _as_text(cell: Any) -> str:
    return _plain(cell) if isinstance(cell, date | bytes) else _text(cell)


WRITERS: dict[str, Callable[[Path, Columns, Rows], None]] = {
    ".csv": partial(_delimited, ","),
    ".tsv": partial(_delimited, "\t"),
    ".xlsx": lambda path, columns, rows: _workbook(path, {"Sheet1": (columns, rows)}),
    ".jsonl": _json_lines,
    ".json": _json_array,
    ".parquet": _parquet,
}
