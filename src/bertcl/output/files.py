"""Files and folders that appear whole or not at all."""

import errno
import json
import os
import pickle
import secrets
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import date, datetime
from pathlib import Path
from typing import IO, Any

from bertcl.errors import DataError, require
from bertcl.output.protected import require_no_input, require_no_labels, require_no_model
from bertcl.output.writers import INFINITIES, WRITERS, Columns, Long, Zoned, check_fits_sheet, storable, to_json
from bertcl.paths import expanded

FilePath = str | os.PathLike[str]

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Writer:
    """Takes dict rows, and holds them on disk until the last has shown what columns and types there are."""

    def __init__(self, spool: IO[bytes], columns: Iterable[str], suffix: str) -> None:
        self.columns: Columns = {name: set() for name in columns}
        self.count, self.is_json = 0, suffix in (".json", ".jsonl")
        self._spool, self._is_sheet, self._is_typed = spool, suffix == ".xlsx", suffix == ".parquet"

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
        self._spool.write(pickle.dumps(storable(row)) if self._is_typed else to_json(row).encode() + b"\n")

    def rows(self) -> Iterator[dict[str, Any]]:
        self._spool.seek(0)
        if self._is_typed:
            yield from (pickle.load(self._spool) for _ in range(self.count))
            return
        dates = {name: types for name, types in self.columns.items() if types and types <= {date, datetime}}
        numbers = [name for name, types in self.columns.items() if float in types and str not in types]
        for line in self._spool:
            row = json.loads(line)
            for name, types in dates.items():
                if row.get(name):
                    row[name] = (datetime if datetime in types else date).fromisoformat(row[name])
            yield row | {name: float(row[name]) for name in numbers if row.get(name) in INFINITIES}


def _kind(value: Any) -> type:
    """The type that a cell can be stored as. A huge number survives only as text."""
    if isinstance(value, datetime):
        return Zoned if value.tzinfo else datetime
    if isinstance(value, int) and abs(value) >= 2**53:
        return str if abs(value) >= 2**63 else Long
    return float if isinstance(value, float) else type(value)


@contextmanager
def open_output(
    path: FilePath, *, inputs: Iterable[FilePath | None] = (), columns: Iterable[str] = ()
) -> Iterator[Writer]:
    """A writer of CSV, TSV, xlsx, JSON, JSON Lines or Parquet, by extension. `columns` come first, rows or no rows.

    A path that cannot be written, one of `inputs`, a model's file or a sheet with labels is refused before any work.
    """
    path = expanded(path)
    suffix = path.suffix.lower()
    if suffix not in WRITERS:
        raise DataError(f"Cannot tell the format of {path}. End its name with one of {', '.join(WRITERS)}.")
    if suffix == ".parquet":
        require("parquet", "pyarrow")
    with replacing(path, inputs=inputs) as partial, tempfile.TemporaryFile(dir=partial.parent) as spool:
        writer = Writer(spool, columns, suffix)
        yield writer
        with _writing(path):
            WRITERS[suffix](partial, writer.columns, writer.rows)


@contextmanager
def replacing(path: Path, *, inputs: Iterable[FilePath | None] = (), own_labels: bool = False) -> Iterator[Path]:
    """A new file beside `path`, which takes its place if the block succeeds and is deleted if not.

    `own_labels` is for the one who keeps labels in `path`.
    """
    target, partial = _beside(path := expanded(path))
    with _writing(path):
        if not target.parent.is_dir():
            raise DataError(f"Cannot write {path}: the folder {path.parent} does not exist.")
        require_no_model(path)
        if target.exists():
            require_no_input(path, inputs)
            if not target.is_file():
                raise DataError(f"Cannot write {path}: it is a folder or a device. Name a file.")
            target.open("ab").close()  # fails if it is read-only, or open in Excel
            if not own_labels:
                require_no_labels(path)
        partial.touch(mode=target.stat().st_mode if target.exists() else 0o666)
        checked = _changed_at(target)
    try:
        yield partial
        with _writing(path):
            if not own_labels and _changed_at(target) != checked:  # Someone saved it during the work.
                require_no_labels(path)
            _sync(partial)
            partial.replace(target)
    except OSError as error:  # The rows that wait beside it can fill the disk, long before it is written.
        if error.errno not in _NO_ROOM:
            raise
        raise DataError(f"Cannot write {path}: {error.strerror}. Make room, or use another drive.") from error
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """A hidden folder beside `path`, which takes its place if the block succeeds and is deleted if not."""
    target, partial = _beside(path := expanded(path))
    require_no_model(path)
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


def _changed_at(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_mtime_ns, path.stat().st_size) if path.exists() else None


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DataError(f"Cannot write {path}: {error.strerror or error}.") from error
