"""Writes that a crash cannot leave half done."""

import errno
import os
import time
from contextlib import suppress
from pathlib import Path

TEMPORARY = ".partial"
# How network and other unusual file systems say that they do not sync folders.
_NOT_OFFERED = {errno.EINVAL, errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOSYS, errno.EBADF, errno.EACCES, errno.EPERM}


def write_atomically(path: Path, content: bytes) -> None:
    """Afterwards `path` has all of the content, on the disk itself, or is as it was."""
    partial = path.with_name(path.name + TEMPORARY)
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        _replace(partial, path)
    finally:
        with suppress(OSError):
            partial.unlink(missing_ok=True)


def sync_folder(path: Path) -> None:
    """Make the renames in a folder survive a power cut, where the system offers that. Windows does not."""
    if os.name != "posix":
        return
    try:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:
        if error.errno not in _NOT_OFFERED:
            raise


def _replace(source: Path, target: Path) -> None:
    # Windows refuses to replace a file while a reader has it open, which is only ever for a moment.
    for _ in range(20 if os.name == "nt" else 0):
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(0.05)
    source.replace(target)
