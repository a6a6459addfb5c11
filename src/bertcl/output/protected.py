"""What an output never replaces."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path

from bertcl.errors import DataError
from bertcl.output.writers import WRITERS
from bertcl.paths import expanded

_MODEL_FILES, _MODEL_FOLDERS = {"bertcl.json", "readme.md"}, {"parts", "revisions", "bundled-encoder"}
_ENCODER_FILES = {"config", "tokenizer", "tokenizer_config", "vocab", "special_tokens_map", "added_tokens"}


def require_own_names(outputs: Iterable[str | os.PathLike[str] | None], source: str | None) -> list[Path]:
    """The outputs that are given. No two may be one file, and none may be anyone's labelled table."""
    paths = [expanded(path) for path in outputs if path]
    if len({path.resolve() for path in paths}) < len(paths):
        raise DataError("Two of the outputs name the same file. Give each its own.")
    for path in paths:
        require_no_input(path, [source])
        require_no_labels(path, ours_only=False)
    return paths


def require_no_model(path: Path) -> None:
    """In a model that is a tree of links, as in a hub's cache, only the path as given shows whose file it is."""
    for place in (path.absolute(), Path(os.path.realpath(path))):
        if _is_a_models(place) or _is_an_encoders(place):
            raise DataError(f"{path} is one of a model's own files, and is never written over. Choose another name.")


def require_no_input(path: Path, inputs: Iterable[str | os.PathLike[str] | None]) -> None:
    if any(_is_same(path, source) for source in inputs if source):
        raise DataError(f"{path} is also the input, and is never written over. Choose another name.")


def require_no_labels(path: Path, *, ours_only: bool = True) -> None:
    from bertcl.output.sheets import has_labels  # The readers import this module.

    if path.suffix.lower() in WRITERS and has_labels(path, ours_only=ours_only):
        raise DataError(f"{path} holds labels, and is never written over. Choose another name, or delete it first.")


def _is_a_models(path: Path) -> bool:
    name, folder = path.name.casefold(), path.parent
    if folder.name.casefold() in _MODEL_FOLDERS:
        folder = folder.parent
    elif name not in _MODEL_FILES | _MODEL_FOLDERS:
        return False
    return (folder / "revisions").is_dir() and ((folder / "bertcl.json").exists() or (folder / "parts").is_dir())


def _is_an_encoders(path: Path) -> bool:
    is_named = path.suffix.lower() == ".json" and path.stem.casefold() in _ENCODER_FILES
    return is_named and any((path.parent / name).exists() for name in ("model.safetensors", "pytorch_model.bin"))


def _is_same(path: Path, source: str | os.PathLike[str]) -> bool:
    try:
        return os.path.samestat(path.stat(), os.fstat(sys.stdin.fileno()) if source == "-" else expanded(source).stat())
    except (OSError, ValueError):
        return False
