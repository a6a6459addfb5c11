"""One writer at a time in a folder, on any file system."""

import sys
import tempfile
from pathlib import Path

from filelock import BaseFileLock, FileLock, SoftFileLock

LOCK, MARKER = ".lock", ".writer"


def lock_of(folder: Path) -> BaseFileLock:
    """The system lets go of it if the process dies. Where it cannot lock, the lock is the presence of another file.

    filelock's own fallback would take the `LOCK` that stays in every folder for a writer.
    """
    kind, name = (FileLock, LOCK) if _can_lock(folder) else (SoftFileLock, MARKER)
    return kind(folder / name, blocking=False, thread_local=False)


def if_stale(folder: Path) -> str:
    """What to add when a lock is refused."""
    return f" If there is none, delete {folder / MARKER}." if (folder / MARKER).exists() else ""


def _can_lock(folder: Path) -> bool:
    if sys.platform != "win32":
        import fcntl

        with tempfile.TemporaryFile(dir=folder) as probe:
            try:
                fcntl.flock(probe.fileno(), fcntl.LOCK_EX | fcntl.LOCK_NB)
            except OSError:
                return False
    return True
