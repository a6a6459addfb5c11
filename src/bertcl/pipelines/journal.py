"""The answers of an unfinished `analyze`, kept beside its output so that no later run need work them out again."""

import hashlib
import json
import sqlite3
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from importlib.metadata import version
from pathlib import Path

from bertcl.core.errors import DataError, log
from bertcl.core.pages import counted
from bertcl.core.review import Review
from bertcl.report.vectors import vectors_of, with_vectors

Ask = Callable[[list[Review]], list[Review]]

_SUFFIX = ".bertcl-journal"
_OPENING = (
    "PRAGMA locking_mode = EXCLUSIVE",
    "BEGIN EXCLUSIVE",
    "CREATE TABLE IF NOT EXISTS batches (key PRIMARY KEY, answers)",
    "COMMIT",
)


class Journal:
    """Each batch is filed under a hash of its texts and of `context`, which is all else that its answers depend on.

    So an edited file, another option or another revision never meets an old answer. SQLite saves a batch whole or not
    at all, however the process ends, and its lock keeps a second run out. A batch that fails zlib's checksum
    is worked out again.
    """

    def __init__(self, db: sqlite3.Connection, ask: Ask, context: object, others: list[Path]) -> None:
        self._db, self._ask, self._context, self._others = db, ask, (context, version("bertcl")), others
        self._is_resuming, self._recalled = len(self) > 0, 0

    def __len__(self) -> int:
        return _execute(self._db, "SELECT count(*) FROM batches").fetchone()[0]

    def answer(self, reviews: list[Review]) -> list[Review]:
        texts = [review.text for review in reviews]
        key = hashlib.sha256(json.dumps([self._context, texts]).encode()).digest()
        while self._others:
            self._take_over(self._others.pop(), key)
        if kept := _execute(self._db, "SELECT answers FROM batches WHERE key = ?", [key]).fetchone():
            with suppress(zlib.error, TypeError):
                filed_under, *answers = json.loads(zlib.decompress(kept[0]))
                if filed_under == key.hex():  # A damaged index can lead to another batch.
                    self._recalled += len(texts)
                    return [with_vectors(Review.from_json(cells), vectors) for cells, vectors in answers]
        if self._is_resuming and self._recalled:
            log.info(f"Resuming an unfinished run after {counted(self._recalled, 'review')}.")
        elif self._is_resuming:
            log.info("An unfinished run had other reviews, options or weights, so this one starts from the top.")
        self._is_resuming, analyses = False, self._ask(reviews)
        packed = [(each.to_json(), vectors_of(each)) for each in analyses]
        content = zlib.compress(json.dumps([key.hex(), *packed]).encode(), 1)
        _execute(self._db, "INSERT OR REPLACE INTO batches VALUES (?, ?)", [key, content])
        return analyses

    def _take_over(self, path: Path, first_key: bytes) -> None:
        """A stopped run with the same first batch was this run under another output's name."""
        with suppress(sqlite3.Error, OSError):  # It is in use, damaged or someone else's.
            if not path.stat().st_size:  # Its run is starting, and must find it unlocked.
                return
            with closing(sqlite3.connect(path, timeout=0)) as other:
                if not _execute(other, "SELECT 1 FROM batches WHERE key = ?", [first_key]).fetchone():
                    return
                for batch in _execute(other, "SELECT key, answers FROM batches"):
                    _execute(self._db, "INSERT OR IGNORE INTO batches VALUES (?, ?)", batch)
            self._is_resuming = True
            path.unlink()


@contextmanager
def open_journal(output: Path, ask: Ask, context: object) -> Iterator[Journal]:
    """Its file stays only if the block fails after something was saved."""
    path, is_needless = output.with_name(output.name + _SUFFIX), False
    others = [other for other in path.parent.glob(f"*{_SUFFIX}") if other != path]
    path.touch(0o600)  # It holds the reviews.
    try:
        with closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as db:
            for statement in _OPENING:
                _execute(db, statement)
            journal = Journal(db, ask, context, others)
            try:
                yield journal
                is_needless = True
            finally:
                is_needless |= not journal
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
            raise DataError(f"Another run is using {path}. Wait for it to finish, or name another output.") from None
        raise DataError(
            f"Cannot keep this run's progress in {path}: {error}. Check that the disk has room, or move that file "
            "away to start afresh."
        ) from error
    finally:
        if is_needless:
            path.unlink(missing_ok=True)


def _execute(db: sqlite3.Connection, statement: str, values: Sequence[bytes] = ()) -> sqlite3.Cursor:
    try:
        return db.execute(statement, values)
    except UnicodeDecodeError as error:  # SQLite's message quotes the damaged bytes.
        raise sqlite3.DatabaseError("the file is damaged") from error
