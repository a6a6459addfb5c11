"""Files and folders that appear whole or not at all."""

import errno
import json
import os
import pickle
import secrets
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from datetime import date, datetime
from pathlib import Path
from typing import IO, Any

from bertcl.core.errors import DataError, require
from bertcl.core.locks import lock_of
from bertcl.core.paths import expanded
from bertcl.output.protected import FilePath, mark, require_no_model, require_replaceable
from bertcl.output.writers import INFINITIES, WRITERS, Columns, Long, Zoned, require_fits_sheet, storable, to_json

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_DRAFT = "draft"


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
        if self._is_sheet and not row.keys() <= self.columns.keys():
            require_fits_sheet({*self.columns, *row})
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
def open_output(path: FilePath, *, columns: Iterable[str] = ()) -> Iterator[Writer]:
    """A writer of CSV, TSV, xlsx, JSON, JSON Lines or Parquet, by extension. `columns` come first, rows or no rows.

    A path that cannot be written or may not be replaced is refused before any work.
    """
    path = expanded(path)
    suffix = path.suffix.lower()
    if suffix not in WRITERS:
        raise DataError(f"Cannot tell the format of {path}. End its name with one of {', '.join(WRITERS)}.")
    if suffix == ".parquet":
        require("parquet", "pyarrow")
    with replacing(path) as draft, tempfile.TemporaryFile(dir=draft.parent) as spool:
        writer = Writer(spool, columns, suffix)
        yield writer
        with _writing(path):
            WRITERS[suffix](draft, writer.columns, writer.rows)


class Outputs(ExitStack):
    """Outputs that are written as the block ends. If one of them cannot be, the others still are."""

    def enter_context(self, output: AbstractContextManager[Any, Any]) -> Any:
        entered = output.__enter__()
        self.callback(lambda: output.__exit__(*self._outcome))
        return entered

    def __exit__(self, *outcome: Any) -> Any:
        self._outcome = outcome
        return super().__exit__(*outcome)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """`atomic` for an output. It replaces only an earlier output that nobody has edited."""
    require_replaceable(path := expanded(path))
    with atomic(path) as draft:
        yield draft
        require_replaceable(path)  # Someone may have saved it during the work.
        with _writing(path):
            mark(draft, path.resolve())


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """A new file, which takes the place and the permissions of `path` if the block succeeds, and is deleted if not."""
    target = Path(os.path.realpath(path))
    with ExitStack() as stack:
        with _writing(path):
            if not target.parent.is_dir():
                raise DataError(f"Cannot write {path}: the folder {path.parent} does not exist.")
            if target.exists():
                if not target.is_file():
                    raise DataError(f"Cannot write {path}: it is a folder or a device. Name a file.")
                target.open("ab").close()  # fails if it is read-only, or open in Excel
            draft = stack.enter_context(_draft(target, Path.touch))
        try:
            yield draft
        except OSError as error:  # The rows that wait beside it can fill the disk, long before it is written.
            if error.errno not in _NO_ROOM:
                raise
            raise DataError(f"Cannot write {path}: {error.strerror}. Make room, or use another drive.") from error
        with _writing(path):
            _sync(draft)
            draft.replace(target)


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """The same for a folder, which must be new or empty."""
    require_no_model(path := expanded(path))
    target = Path(os.path.realpath(path))
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise DataError(f"{path} already exists, and is never written over. Name a new or empty folder.")
    if target == Path.cwd() or os.path.ismount(target):
        raise DataError(f"{path} is in use as the current folder or a drive. Name a new folder inside it.")
    with _writing(path), _draft(target, Path.mkdir) as draft:
        yield draft
        _sync(*filter(Path.is_file, draft.rglob("*")))
        if target.exists():
            target.rmdir()  # This fails if a file has appeared in it meanwhile.
        draft.rename(target)


@contextmanager
def _draft(target: Path, make: Callable[[Path], None]) -> Iterator[Path]:
    """It lies in a hidden folder that is locked while its run lives. A draft with no lock is a killed run's."""
    for other in list(target.parent.glob(f".bertcl-*.partial/{_DRAFT}")):
        with suppress(OSError):
            with lock_of(other.parent):
                pass
            shutil.rmtree(other.parent)
    folder = target.parent / f".bertcl-{secrets.token_hex(6)}.partial"
    try:
        folder.mkdir(parents=True)
        with lock_of(folder):
            make(draft := folder / _DRAFT)
            if target.exists():
                _copy_permissions(target, draft)
            yield draft
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _copy_permissions(old: Path, new: Path) -> None:
    with suppress(AttributeError, OSError):  # Windows has no groups, and only its members may give a group a file.
        os.chown(new, -1, old.stat().st_gid)
    with suppress(OSError):  # Some drives have no modes.
        shutil.copystat(old, new)  # with its access lists
    os.utime(new)


def _sync(*files: Path) -> None:
    for path in files:
        with path.open("ab") as file:
            os.fsync(file.fileno())


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DataError(f"Cannot write {path}: {error.strerror or error}.") from error
