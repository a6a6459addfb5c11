"""Write a folder that appears whole or not at all, and never in place of someone's files."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bertcl.errors import DataError


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """A hidden folder beside `path`, which takes its place if the block succeeds and is deleted if not."""
    target = Path(os.path.realpath(path))
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise DataError(f"{path} already exists, and is never written over. Name a new or empty folder.")
    if target == Path.cwd() or os.path.ismount(target):
        raise DataError(f"{path} is in use as the current folder or a drive. Name a new folder inside it.")
    partial = target.with_name(f".bertcl-{secrets.token_hex(6)}.partial")
    try:
        partial.mkdir(parents=True)
        yield partial
        for file in filter(Path.is_file, partial.rglob("*")):
            with file.open("ab") as written:
                os.fsync(written.fileno())
        if target.exists():
            target.rmdir()  # This fails if a file has appeared in it meanwhile.
        partial.rename(target)
    except OSError as error:
        raise DataError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        shutil.rmtree(partial, ignore_errors=True)
