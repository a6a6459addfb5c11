"""Paths as people type them."""

import os
from pathlib import Path


def expanded(path: str | os.PathLike[str]) -> Path:
    """With a leading ~ as the home folder, unless something exists under the name as it stands."""
    path = Path(path)
    return path.expanduser() if path.parts[:1] == ("~",) and not os.path.lexists(path) else path
