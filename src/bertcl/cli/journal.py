"""The answers of an unfinished `analyze`, kept beside its output so that the next run need not work them out again."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict
from pathlib import Path

from bertcl.errors import DataError
from bertcl.results import Analysis, Aspect


class Journal:
    """Each batch is filed under a hash of its texts and of `context`, which is all else that its answers depend on.

    So an edited file, another option or another revision never meets an old answer. SQLite saves a batch whole or not
    at all, however the process ends, and its lock keeps a second run out.
    """

    def __init__(self, db: sqlite3.Connection, context: object) -> None:
        self._db, self._context = db, context

    def __len__(self) -> int:
        return self._db.execute("SELECT count(*) FROM batches").fetchone()[0]

    def recall(self, texts: Sequence[str]) -> list[Analysis] | None:
        row = self._db.execute("SELECT answers FROM batches WHERE key = ?", [self._key(texts)]).fetchone()
        return row and [
            Analysis(text, domain, tuple(Aspect(**aspect) for aspect in aspects), revision, tuple(flags))
            for text, (domain, aspects, revision, flags) in zip(texts, json.loads(row[0]), strict=True)
        ]

    def record(self, analyses: Sequence[Analysis]) -> None:
        answers = [(each.domain, list(map(asdict, each.aspects)), each.revision, each.flags) for each in analyses]
        key = self._key([each.text for each in analyses])
        self._db.execute("INSERT INTO batches VALUES (?, ?)", [key, json.dumps(answers)])

    def _key(self, texts: Sequence[str]) -> bytes:
        return hashlib.sha256(json.dumps([self._context, texts]).encode()).digest()


def journal_path(output: Path) -> Path:
    return output.with_name(f"{output.name}.bertcl-journal")


@contextmanager
def open_journal(path: Path, context: object) -> Iterator[Journal]:
    """The file stays if it holds anything. Delete it once the output is in place."""
    is_empty = False
    try:
        with closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as db:
            db.executescript("""
                PRAGMA locking_mode = EXCLUSIVE;
                BEGIN EXCLUSIVE;
                CREATE TABLE IF NOT EXISTS batches (key PRIMARY KEY, answers);
                COMMIT;
            """)
            journal = Journal(db, context)
            try:
                yield journal
            finally:
                is_empty = not journal
    except sqlite3.Error as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise DataError(f"Another run is using {path}. Wait for it to finish, or name another output.") from None
        raise DataError(
            f"Cannot keep this run's progress in {path}: {error}. Check that the disk has room, or move that file "
            "away to start afresh."
        ) from error
    finally:
        if is_empty:
            path.unlink(missing_ok=True)
