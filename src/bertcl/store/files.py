"""Writes that a crash cannot leave half done."""

import os
import time
from contextlib import suppress
from pathlib import Path

TEMPORARY = ".partial"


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
    """Make the renames in a folder survive a power cut. Windows cannot open a folder for this."""
    if os.name == "posix":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _replace(source: Path, target: Path) -> None:
    # Windows refuses to replace a file while a reader has it open, which is only ever for a moment.
    for _ in range(20 if os.name == "nt" else 0):
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(0.05)
    source.replace(target)
