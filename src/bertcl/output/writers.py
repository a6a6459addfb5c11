"""One function for each output format. In all of them, a user's text stays text."""

import csv
import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import date, datetime
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from bertcl.errors import DataError

Columns = dict[str, set[type]]  # name -> the types of its filled cells
Rows = Iterator[dict[str, Any]]

_SHEET_ROWS, _SHEET_CELL, _SHEET_DIGITS = 1_048_575, 32_767, 15  # Excel's own limits
_FORMULA = re.compile(r"'*\s*[=+\-@]")
_HARMLESS = re.compile(r"[+-]?[0-9.,]*")
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff]")


class Long(int):
    """The kind of a whole number that a float cannot hold exactly."""


def to_json(value: Any) -> str:
    """One line of strict JSON that is safe to show in a terminal."""
    try:
        line = json.dumps(value, ensure_ascii=False, allow_nan=False, default=_plain)
    except ValueError:  # JSON has no NaN
        return to_json(json.loads(json.dumps(value, default=_plain), parse_constant=lambda _: None))
    return _UNPRINTABLE.sub(lambda match: "\ufffd" if match[0] >= "\ud800" else f"\\u{ord(match[0]):04x}", line)


def defuse(cell: str) -> str:
    """Put an apostrophe before a CSV cell that a spreadsheet would run as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) and not _HARMLESS.fullmatch(cell) else cell


def restore(cell: str) -> str:
    """Undo `defuse`, so that a file that was written here reads back the same."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def check_fits_sheet(number: int, row: Mapping[str, Any]) -> None:
    if number > _SHEET_ROWS or any(len(_text(value)) > _SHEET_CELL for value in row.values()):
        raise DataError(
            f"Row {number:,} does not fit in a workbook, which holds {_SHEET_ROWS:,} rows and {_SHEET_CELL:,} "
            "characters a cell. Write .csv, .jsonl or .parquet instead."
        )


def _plain(value: Any) -> Any:
    if isinstance(value, date):
        return value.isoformat()
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _text(value: Any) -> str:
    if isinstance(value, dict | list):
        return to_json(value)
    return "" if value is None else str(value)


def _delimited(delimiter: str, path: Path, columns: Columns, rows: Rows) -> None:
    # Without the byte-order mark, Excel reads the file in the system's own encoding.
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        writer = csv.writer(file, delimiter=delimiter)
        writer.writerow(map(defuse, columns))
        for row in rows:
            cells = (row.get(name) for name in columns)
            writer.writerow(cell if isinstance(cell, float) else defuse(_text(cell)) for cell in cells)


def _json_lines(path: Path, columns: Columns, rows: Rows) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(to_json(row) + "\n" for row in rows)


def _json_array(path: Path, columns: Columns, rows: Rows) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write("[")
        file.writelines((",\n" if index else "\n") + to_json(row) for index, row in enumerate(rows))
        file.write("\n]\n")


def write_workbook(path: Path, sheets: Mapping[str, tuple[Iterable[str], Iterable[Mapping[str, Any]]]]) -> None:
    """`sheets` has the columns and the rows of each, by its name."""
    from xlsxwriter import Workbook

    with path.open("wb") as file, Workbook(file, {"constant_memory": True, "use_zip64": True}) as book:
        shown = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss"}
        formats = {kind: book.add_format({"num_format": pattern}) for kind, pattern in shown.items()}
        bold = book.add_format({"bold": True})
        for title, (columns, rows) in sheets.items():
            sheet = book.add_worksheet(title)
            sheet.freeze_panes(1, 0)
            for index, name in enumerate(columns):
                sheet.set_column(index, index, 70 if name == "text" else 18)
                _write_text(sheet, 0, index, name, bold)
            for number, row in enumerate(rows, 1):
                for index, value in enumerate(map(row.get, columns)):
                    if isinstance(value, bool):
                        sheet.write_boolean(number, index, value)
                    elif isinstance(value, int | float) and math.log10(abs(value) + 1) < _SHEET_DIGITS:
                        sheet.write_number(number, index, value)
                    elif isinstance(value, date) and value.year >= 1900:
                        sheet.write_datetime(number, index, value, formats[type(value)])
                    elif text := _text(value):
                        _write_text(sheet, number, index, text)


def _write_text(sheet: Any, number: int, index: int, text: str, style: Any = None) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):  # xlsxwriter would copy this in as its own markup
        sheet.write_rich_string(number, index, text[0], text[1], text[2:])
    else:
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
    schema = pa.schema(
        (name, next((kind for allowed, kind in known if types and types <= allowed), pa.string()))
        for name, types in columns.items()
    )

    def column(cells: list[Any], kind: Any) -> Any:
        if kind == pa.string():
            return pa.array([None if cell is None else _text(cell) for cell in cells], kind)
        return pa.array([None if cell == "" else cell for cell in cells], kind)

    with pq.ParquetWriter(path, schema) as writer:
        while batch := list(islice(rows, 8192)):
            arrays = [column([row.get(field.name) for row in batch], field.type) for field in schema]
            writer.write_table(pa.Table.from_arrays(arrays, schema=schema))


WRITERS: dict[str, Callable[[Path, Columns, Rows], None]] = {
    ".csv": partial(_delimited, ","),
    ".tsv": partial(_delimited, "\t"),
    ".xlsx": lambda path, columns, rows: write_workbook(path, {"Sheet1": (columns, rows)}),
    ".jsonl": _json_lines,
    ".json": _json_array,
    ".parquet": _parquet,
}
