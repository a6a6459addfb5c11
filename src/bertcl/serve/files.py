"""The page's file, in through the library's readers and out through its writers. Nothing is kept."""

import math
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

from bertcl.data import InputRow, ReadOptions, open_output, stream, stream_texts
from bertcl.data.spans import tidy
from bertcl.errors import DataError
from bertcl.output.writers import to_json
from bertcl.serve.limits import Limits
from bertcl.serve.schemas import FileOptions, FileRow, FileRows, Item, Kind, Sheet

_ROOM_FOR_SETTINGS = 0.9  # the share of a request's body that one row may take
_CELLS_PER_ROW = 100
_USE_THE_COMMAND = "Split it, or use `bertcl predict` or `bertcl analyze`, which take files of any size."


class _TooLarge(DataError):
    pass


def read_file(content: bytes, options: FileOptions, limits: Limits) -> FileRows:
    given = cast(ReadOptions, options.model_dump(exclude={"name", "kind"}, exclude_none=True))
    with TemporaryDirectory(prefix="bertcl-") as folder:
        # The readers go by content, and take no other hint from a name than this.
        path = Path(folder, "upload.json" if options.name.lower().endswith((".json", ".jsonl")) else "upload")
        path.write_bytes(content)
        try:
            try:
                return _rows(path, options.kind or "aspects", given, limits)
            except DataError as error:
                if options.kind or options.aspect or isinstance(error, _TooLarge):
                    raise
                return _rows(path, "reviews", given, limits)
        except DataError as error:
            raise DataError(str(error).replace(str(path), options.name)) from error


def write_file(sheet: Sheet) -> bytes:
    if len(set(sheet.columns)) < len(sheet.columns) or any(len(row) != len(sheet.columns) for row in sheet.rows):
        raise DataError("Each column needs a name of its own, and each row a cell for every column.")
    with TemporaryDirectory(prefix="bertcl-") as folder:
        path = Path(folder, f"answers.{sheet.format}")
        with open_output(path, columns=sheet.columns) as writer:
            for row in sheet.rows:
                writer.write(dict(zip(sheet.columns, map(_cell, row), strict=True)))
        return path.read_bytes()


def _rows(path: Path, kind: Kind, given: ReadOptions, limits: Limits) -> FileRows:
    notes: list[str] = []
    rows: list[InputRow] = []
    columns: dict[str, None] = {}
    characters = 0
    for row in (stream if kind == "aspects" else stream_texts)(path, notes=notes, **given):
        rows.append(row)
        columns.update(dict.fromkeys(row.columns))
        # A small file can unpack to a huge table: a workbook stores a repeated text once, and JSON omits empty cells.
        characters += len(row.text) + len(row.aspect) + sum(len(str(cell)) for cell in row.columns.values())
        if len(rows) > limits.file_rows:
            raise _TooLarge(f"{path} has more than {limits.file_rows:,} rows. {_USE_THE_COMMAND}")
        if characters > limits.file_bytes or len(rows) * len(columns) > _CELLS_PER_ROW * limits.file_rows:
            raise _TooLarge(f"{path} holds too large a table for the page. {_USE_THE_COMMAND}")
    if kind == "aspects" and not any(row.example for row in rows):
        raise DataError(f"{path} has no row with both a text and an aspect. Read it as whole reviews.")
    return FileRows(kind=kind, columns=list(columns), rows=[_row(row, columns, limits) for row in rows], notes=notes)


def _row(row: InputRow, columns: dict[str, None], limits: Limits) -> FileRow:
    item, error = None, row.error
    if row.example:
        example = tidy(row.example) if row.example.aspect else row.example  # A review's offsets count its own spaces.
        item = Item(text=example.text, aspect=example.aspect, start=example.start, end=example.end)
        if len(item.model_dump_json().encode()) > _ROOM_FOR_SETTINGS * limits.body_bytes:
            item, error = None, f"too long for the server's limit of {limits.body_bytes:,} bytes a request"
    cells = [_cell(row.columns.get(name)) for name in columns]
    return FileRow(text=row.text, aspect=row.aspect, cells=cells, item=item, error=error)


def _cell(value: Any) -> Any:
    """A value that JavaScript and every file format keep unchanged. They would round a long number, such as an id."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or (isinstance(value, int) and abs(value) < 2**53):
        return value
    return to_json(value) if isinstance(value, list | dict) else str(value)
