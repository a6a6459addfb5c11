"""Files and folders that appear whole or not at all."""

import json
import os
import secrets
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import date, datetime
from pathlib import Path
from typing import IO, Any

from bertcl.errors import DataError, require
from bertcl.output.writers import WRITERS, Columns, Long, check_fits_sheet, to_json

FilePath = str | os.PathLike[str]


class Writer:
    """Takes dict rows, and holds them on disk until the last has shown what columns and types there are."""

    def __init__(self, spool: IO[bytes], columns: Iterable[str], suffix: str) -> None:
        self.columns: Columns = {name: set() for name in columns}
        self.count, self.is_json = 0, suffix in (".json", ".jsonl")
        self._spool, self._is_sheet = spool, suffix == ".xlsx"

    def write_all(self, rows: Iterable[Mapping[str, Any]], columns: Iterable[str] = ()) -> None:
        """`columns` come next, rows or no rows."""
        for name in columns:
            self.columns.setdefault(name, set())
        for row in rows:
            self.write(row)

    def write(self, row: Mapping[str, Any]) -> None:
        self.count += 1
        if self._is_sheet:
            check_fits_sheet(self.count, row)
        for name, value in row.items():
            types = self.columns.setdefault(name, set())
            if value is not None and value != "":
                types.add(_kind(value))
        self._spool.write(to_json(row).encode() + b"\n")

    def rows(self) -> Iterator[dict[str, Any]]:
        dates = {name: types for name, types in self.columns.items() if types and types <= {date, datetime}}
        self._spool.seek(0)
        for line in self._spool:
            row = json.loads(line)
            for name, types in dates.items():
                if row.get(name):
                    row[name] = (datetime if datetime in types else date).fromisoformat(row[name])
            yield row


def _kind(value: Any) -> type:
    """The type that a cell can be stored as. A time zone or a huge number survives only as text."""
    if isinstance(value, datetime):
        return str if value.tzinfo else datetime
    if isinstance(value, int) and abs(value) >= 2**53:
        return str if abs(value) >= 2**63 else Long
    return float if isinstance(value, float) else type(value)


@contextmanager
def open_output(
    path: FilePath, *, inputs: Iterable[FilePath | None] = (), columns: Iterable[str] = ()
) -> Iterator[Writer]:
    """A writer of CSV, TSV, xlsx, JSON, JSON Lines or Parquet, by extension. `columns` come first, rows or no rows.

    A path that cannot be written, or that is one of `inputs`, is refused on entry, before any work is done.
    """
    path = Path(path)
    suffix = path.suffix.lower()
    if suffix not in WRITERS:
        raise DataError(f"Cannot tell the format of {path}. End its name with one of {', '.join(WRITERS)}.")
    if suffix == ".parquet":
        require("parquet", "pyarrow")
    with replacing(path, inputs=inputs) as partial, tempfile.TemporaryFile(dir=partial.parent) as spool:
        writer = Writer(spool, columns, suffix)
        yield writer
        with _writing(path):
            WRITERS[suffix](partial, writer.columns, writer.rows())


@contextmanager
def replacing(path: Path, *, inputs: Iterable[FilePath | None] = ()) -> Iterator[Path]:
    """A new file beside `path`, which takes its place if the block succeeds and is deleted if not."""
    target, partial = _beside(path)
    with _writing(path):
        if not target.parent.is_dir():
            raise DataError(f"Cannot write {path}: the folder {path.parent} does not exist.")
        if target.exists():
            if any(_is_same(target, source) for source in inputs if source):
                raise DataError(f"{path} is also the input, and is never written over. Choose another name.")
            if not target.is_file():
                raise DataError(f"Cannot write {path}: it is a folder or a device. Name a file.")
            target.open("ab").close()  # fails if it is read-only, or open in Excel
        partial.touch(mode=target.stat().st_mode if target.exists() else 0o666)
    try:
        yield partial
        with _writing(path):
            _sync(partial)
            partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """A hidden folder beside `path`, which takes its place if the block succeeds and is deleted if not."""
    target, partial = _beside(path)
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise DataError(f"{path} already exists, and is never written over. Name a new or empty folder.")
    if target == Path.cwd() or os.path.ismount(target):
        raise DataError(f"{path} is in use as the current folder or a drive. Name a new folder inside it.")
    try:
        with _writing(path):
            partial.mkdir(parents=True)
            yield partial
            _sync(*filter(Path.is_file, partial.rglob("*")))
            if target.exists():
                target.rmdir()  # This fails if a file has appeared in it meanwhile.
            partial.rename(target)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _beside(path: Path) -> tuple[Path, Path]:
    target = Path(os.path.realpath(path))
    return target, target.parent / f".bertcl-{secrets.token_hex(6)}.partial"


def _sync(*files: Path) -> None:
    for path in files:
        with path.open("ab") as file:
            os.fsync(file.fileno())


def _is_same(target: Path, source: FilePath) -> bool:
    try:
        return os.path.samestat(target.stat(), os.fstat(sys.stdin.fileno()) if source == "-" else Path(source).stat())
    except (OSError, ValueError):
        return False


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DataError(f"Cannot write {path}: {error.strerror or error}.") from error
