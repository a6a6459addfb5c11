"""Paths as people type them."""

import os
from pathlib import Path

FilePath = str | os.PathLike[str]


def expanded(path: FilePath) -> Path:
    """With a leading ~ as the home folder, unless something exists under the name as it stands."""
    path = Path(path)
    return path.expanduser() if path.parts[:1] == ("~",) and not os.path.lexists(path) else path


def cache_folder() -> Path:
    root = os.environ.get("BERTCL_CACHE") or Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "bertcl")
    return Path(os.path.expanduser(root))  # noqa: PTH111  Path.expanduser fails for a user with no home.


def is_model(place: Path) -> bool:
    """Whether it is a model's folder, even a damaged one."""
    return (place / "bertcl.json").exists() or (place / "revisions").is_dir()
