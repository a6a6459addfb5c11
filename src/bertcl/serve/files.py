"""The page's file, through the library's readers. Nothing is kept."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

from bertcl.core.errors import DataError
from bertcl.data import InputRow, ReadOptions, describe_reviews, stream, stream_texts
from bertcl.data.spans import tidy
from bertcl.output.files import open_output
from bertcl.output.writers import to_json
from bertcl.serve.limits import Limits
from bertcl.serve.schemas import FileOptions, FileRow, FileRows, Item, Kind, Sheet

_ROOM_FOR_SETTINGS = 0.9  # the share of a request's body that one row may take
_CELLS_PER_ROW = 100
_USE_THE_COMMAND = "Split it. `bertcl predict` and `bertcl analyze` take files of any size."
_SUFFIX = re.compile(r"\.[a-z0-9]{1,16}\Z", re.IGNORECASE | re.ASCII)


def read_file(contents: Sequence[bytes], options: FileOptions, limits: Limits) -> FileRows:
    """`contents` is the file, and after a brat .ann file its text."""
    given, kind = _read_options(options), options.kind
    with _saved(contents, options.name) as path:
        rows, notes = _rows(path, kind or "reviews", given, limits)  # This comes first, since it stops at the limits.
        info = describe_reviews(path, **given)
        if kind is None and (info.has_aspects or options.aspect):
            rows, notes = _rows(path, kind := "aspects", given, limits)
    columns = dict.fromkeys(name for row in rows for name in row.columns)
    roles = info.roles if kind == "aspects" else {}
    return FileRows(
        kind=kind or "reviews",
        columns=list(columns),
        rows=[_row(row, columns, limits) for row in rows],
        notes=notes,
        names=info.columns,
        text_columns=(roles["text"],) if roles.get("text") in info.columns else info.text_columns,
        aspect_column=roles.get("aspect") or roles.get("category"),
    )


def input_rows(contents: Sequence[bytes], options: FileOptions, kind: Kind, limits: Limits) -> list[InputRow]:
    with _saved(contents, options.name) as path:
        return _rows(path, kind, _read_options(options), limits)[0]


def write_file(sheet: Sheet) -> bytes:
    if len(set(sheet.columns)) < len(sheet.columns) or any(len(row) != len(sheet.columns) for row in sheet.rows):
        raise DataError("Each column needs a name of its own, and each row a cell for every column.")
    with TemporaryDirectory(prefix="bertcl-") as folder:
        path = Path(folder, f"answers.{sheet.format}")
        with open_output(path, columns=sheet.columns) as writer:
            for row in sheet.rows:
                writer.write(dict(zip(sheet.columns, map(_cell, row), strict=True)))
        return path.read_bytes()


def _read_options(options: FileOptions) -> ReadOptions:
    return cast(ReadOptions, options.model_dump(include=set(ReadOptions.__annotations__), exclude_defaults=True))


@contextmanager
def _saved(contents: Sequence[bytes], name: str) -> Iterator[Path]:
    """The upload as a file. Of its name only the suffix reaches the disk, and errors get the rest back."""
    suffix = match[0] if (match := _SUFFIX.search(name)) else ""
    with TemporaryDirectory(prefix="bertcl-") as folder:
        stem = Path(folder, "upload")
        for ending, content in reversed(list(zip((suffix, ".txt"), contents, strict=False))):
            stem.with_suffix(ending).write_bytes(content)
        try:
            yield stem.with_suffix(suffix)
        except DataError as error:
            error.args = (str(error).replace(str(stem), name.removesuffix(suffix)),)
            raise


def _rows(path: Path, kind: Kind, given: ReadOptions, limits: Limits) -> tuple[list[InputRow], list[str]]:
    notes: list[str] = []
    rows: list[InputRow] = []
    columns: set[str] = set()
    characters = 0
    for row in (stream if kind == "aspects" else stream_texts)(path, notes=notes, **given):
        rows.append(row)
        columns.update(row.columns)
        # A small file can unpack to a huge table: a workbook stores a repeated text once, and JSON omits empty cells.
        characters += len(row.text) + len(row.aspect) + sum(len(str(cell)) for cell in row.columns.values())
        if len(rows) > limits.file_rows:
            raise DataError(f"{path} has more than {limits.file_rows:,} rows. {_USE_THE_COMMAND}")
        if characters > limits.file_bytes or len(rows) * len(columns) > _CELLS_PER_ROW * limits.file_rows:
            raise DataError(f"{path} holds too large a table for the page. {_USE_THE_COMMAND}")
    if kind == "aspects" and not any(row.example for row in rows):
        raise DataError(f"{path} has no row with both a text and an aspect. Read it as whole reviews.")
    if not rows:
        raise DataError(f"{path} has no review in it, only a heading at most.")
    return rows, [note.replace(str(path), "the file") for note in dict.fromkeys(notes)]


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
