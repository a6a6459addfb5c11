"""The page's file, through the library's readers. Nothing is kept."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

from bertcl.core.errors import DataError
from bertcl.core.example import Example
from bertcl.core.review import InputRow, Review
from bertcl.data import ReadOptions
from bertcl.data.overview import aspect_roles
from bertcl.data.reading import aspect_rows, reviews
from bertcl.data.record import Reading
from bertcl.data.spans import tidy
from bertcl.output.files import open_output
from bertcl.output.writers import to_json
from bertcl.report.baseline import read_baseline
from bertcl.report.sheet import Given, read_sheet
from bertcl.serve.limits import Limits
from bertcl.serve.schemas import FileOptions, FileRow, FileRows, Item, Sheet

_ROOM_FOR_SETTINGS = 0.9  # the share of a request's body that one row may take
_CELLS_PER_ROW = 100
_ROWS_THAT_TELL = 500  # as many as the readers judge a table's columns by
_USE_THE_COMMAND = "Split it. `bertcl predict` and `bertcl analyze` take files of any size."
_SUFFIX = re.compile(r"\.[a-z0-9]{1,16}\Z", re.IGNORECASE | re.ASCII)


def read_file(contents: Sequence[bytes], options: FileOptions, limits: Limits) -> FileRows:
    rows, reading = read_rows(contents, options, limits)
    columns, roles = dict.fromkeys(name for row in rows for name in row.columns), reading.columns
    return FileRows(
        kind="reviews" if reading.texts_only else "aspects",
        columns=list(columns),
        rows=[_row(row, columns, limits) for row in rows],
        notes=[note.replace(reading.name, "the file") for note in dict.fromkeys(reading.notes)],
        names=tuple(reading.names),
        text_columns=tuple(reading.text_columns),
        aspect_column=roles.get("aspect") or roles.get("category"),
    )


def read_rows(contents: Sequence[bytes], options: FileOptions, limits: Limits) -> tuple[list[Any], Reading]:
    """`contents` is the file, and after a brat .ann file its text. Its first rows say whether it marks aspects."""
    given = cast(ReadOptions, options.model_dump(include=set(ReadOptions.__annotations__), exclude_defaults=True))
    kind = options.kind or ("aspects" if options.aspect else None)
    with _saved(contents, options.name) as path:
        if kind != "aspects":
            with closing(reviews(path, reading := Reading(given, texts_only=True))) as found:
                first = _within_limits(islice(found, _ROWS_THAT_TELL), path, limits)
                if kind or not (reading.has_aspects or aspect_roles(reading)):
                    if not first:
                        raise DataError(f"{path} has no review in it, only a heading at most.")
                    return _within_limits(chain(first, found), path, limits), reading
        rows = _within_limits(aspect_rows(path, reading := Reading(given)), path, limits)
        if all(row.error for row in rows):
            raise DataError(f"{path} has no row with both a text and an aspect. Read it as whole reviews.")
        return rows, reading


def topic_sheet(content: bytes, name: str) -> dict[str, Given]:
    with _saved([content], name) as path:
        return read_sheet(path)


def earlier_summary(content: bytes, name: str) -> dict[str, Any]:
    with _saved([content], name) as path:
        return read_baseline(path).model_dump()


def write_file(sheet: Sheet) -> bytes:
    if len(set(sheet.columns)) < len(sheet.columns) or any(len(row) != len(sheet.columns) for row in sheet.rows):
        raise DataError("Each column needs a name of its own, and each row a cell for every column.")
    with TemporaryDirectory(prefix="bertcl-") as folder:
        path = Path(folder, f"answers.{sheet.format}")
        with open_output(path, columns=sheet.columns) as writer:
            for row in sheet.rows:
                writer.write(dict(zip(sheet.columns, map(_cell, row), strict=True)))
        return path.read_bytes()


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


def _within_limits(found: Iterable[InputRow | Review], path: Path, limits: Limits) -> list[InputRow | Review]:
    rows = []
    columns: set[str] = set()
    characters = 0
    for row in found:
        rows.append(row)
        columns.update(row.columns)
        # A small file can unpack to a huge table: a workbook stores a repeated text once, and JSON omits empty cells.
        cells = [row.text, getattr(row, "aspect", ""), *row.columns.values()]
        characters += sum(len(str(cell)) for cell in cells)
        if len(rows) > limits.file_rows:
            raise DataError(f"{path} has more than {limits.file_rows:,} rows. {_USE_THE_COMMAND}")
        if characters > limits.file_bytes or len(rows) * len(columns) > _CELLS_PER_ROW * limits.file_rows:
            raise DataError(f"{path} holds too large a table for the page. {_USE_THE_COMMAND}")
    return rows


def _row(row: InputRow | Review, columns: dict[str, None], limits: Limits) -> FileRow:
    item, error = None, row.error
    if not error:
        # A review is not tidied, since its offsets count its own spaces.
        example = tidy(row.example) if isinstance(row, InputRow) and row.example else Example(row.text, "")
        item = Item(text=example.text, aspect=example.aspect, start=example.start, end=example.end)
        if len(item.model_dump_json().encode()) > _ROOM_FOR_SETTINGS * limits.body_bytes:
            item, error = None, f"too long for the server's limit of {limits.body_bytes:,} bytes a request"
    cells = [_cell(row.columns.get(name)) for name in columns]
    return FileRow(text=row.text, aspect=getattr(row, "aspect", ""), cells=cells, item=item, error=error)


def _cell(value: Any) -> Any:
    """A value that JavaScript and every file format keep unchanged. They would round a long number, such as an id."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or (isinstance(value, int) and abs(value) < 2**53):
        return value
    return to_json(value) if isinstance(value, list | dict) else str(value)
