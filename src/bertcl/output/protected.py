"""The one rule for outputs: replace only what bertcl wrote and nobody has edited.

Each output is marked with its SHA-256 sum, in an extended attribute, or where the system has none, in a hidden file
beside it. So the mark goes wherever the folder is mounted, whoever runs the next command.
"""

import hashlib
import os
import sys
from collections.abc import Iterable
from itertools import count
from pathlib import Path

from bertcl.core.errors import DataError, log
from bertcl.core.paths import FilePath, expanded

_ATTRIBUTE = "user.bertcl.sha256"
_MODEL_FILES = {"bertcl.json", "readme.md"}
_MODEL_FOLDERS = {"parts", "revisions", "bundled-encoder"}


def mark(new: Path, target: Path) -> None:
    """Record that bertcl wrote `new`, which is about to take the place of `target`."""
    try:
        os.setxattr(new, _ATTRIBUTE, _sum(new))
    except (AttributeError, OSError):  # The old sum stays too, in case the old file does.
        _mark_beside(target).write_bytes(b" ".join(_sum(path) for path in (target, new) if path.exists()))


def free_name(path: FilePath) -> Path:
    """Where a new sheet to label goes: the first of NAME, NAME-2, NAME-3... that holds nobody's work."""
    require_no_model(free := (path := expanded(path)))
    numbers = count(2)
    while _holds_work(free):
        free = path.with_stem(f"{path.stem}-{next(numbers)}")
    if free != path:
        log.warning("%s holds someone's work, and is kept. The new sheet is %s.", path, free)
    return free


def require_own_names(outputs: Iterable[FilePath | None], *inputs: FilePath | None) -> list[Path]:
    """The outputs that are given. Each must be replaceable, and no two may be one file."""
    paths = [expanded(path) for path in outputs if path]
    if len({path.resolve() for path in paths}) < len(paths):
        raise DataError("Two of the outputs name the same file. Give each its own.")
    for path in paths:
        require_replaceable(path, inputs)
    return paths


def require_replaceable(path: Path, inputs: Iterable[FilePath | None] = ()) -> None:
    require_no_model(path)
    if any(_is_same(path, source) for source in inputs if source):
        raise DataError(f"{path} is also the input, and is never written over. Choose another name.")
    if _holds_work(path):
        raise DataError(
            f"{path} has been edited, or bertcl did not write it, so it is never written over. "
            "Choose another name, or delete it first."
        )


def require_no_model(path: Path) -> None:
    """In a model that is a tree of links, as in a hub's cache, only the path as given shows whose file it is."""
    if _is_a_models(path.absolute()) or _is_a_models(Path(os.path.realpath(path))):
        raise DataError(f"{path} is one of a model's own files, and is never written over. Choose another name.")


def _holds_work(path: Path) -> bool:
    try:
        return path.is_file() and path.stat().st_size > 0 and _sum(path) not in _marks(path.resolve())
    except OSError as error:
        raise DataError(f"Cannot write {path}: {error.strerror}.") from error


def _marks(path: Path) -> list[bytes]:
    try:
        return [os.getxattr(path, _ATTRIBUTE)]
    except (AttributeError, OSError):
        return _mark_beside(path).read_bytes().split() if _mark_beside(path).exists() else []


def _mark_beside(path: Path) -> Path:
    return path.with_name(f".{path.name}.bertcl")


def _sum(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest().encode()


def _is_a_models(path: Path) -> bool:
    name, folder = path.name.casefold(), path.parent
    if folder.name.casefold() in _MODEL_FOLDERS:
        folder = folder.parent
    elif name not in _MODEL_FILES | _MODEL_FOLDERS:
        return False
    return (folder / "revisions").is_dir() and ((folder / "bertcl.json").exists() or (folder / "parts").is_dir())


def _is_same(path: Path, source: FilePath) -> bool:
    try:
        return os.path.samestat(path.stat(), os.fstat(sys.stdin.fileno()) if source == "-" else expanded(source).stat())
    except (OSError, ValueError):
        return False
