"""Files that hold a person's labels, which no output replaces."""

import logging
import os
from contextlib import suppress
from itertools import count
from pathlib import Path

from bertcl.data.cells import cell_text
from bertcl.data.reading import stream_texts
from bertcl.errors import DataError
from bertcl.paths import expanded

_OUR_COLUMNS = {"suggested", "decided"}  # of a sheet to label, and of the labelling page's files
_ANSWER_COLUMNS = {"revision", "flags"}


def free_name(path: str | os.PathLike[str]) -> Path:
    """Where a new sheet to label goes: the first of NAME, NAME-2, NAME-3... that has no labels in it."""
    free = path = expanded(path)
    numbers = count(2)
    while has_labels(free):
        free = path.with_stem(f"{path.stem}-{next(numbers)}")
    if free != path:
        logging.getLogger("bertcl").warning("%s has labels in it, and is kept. The new sheet is %s.", path, free)
    return free


def has_labels(path: Path, *, ours_only: bool = False) -> bool:
    """Whether someone has put a label in a table. With `ours_only`, it must be a table that we made."""
    with suppress(DataError):
        for row in stream_texts(path, text="text") if path.is_file() else ():
            cells = {name.casefold(): cell for name, cell in row.columns.items()}
            if cells.keys() >= _ANSWER_COLUMNS or (ours_only and not cells.keys() & _OUR_COLUMNS):
                return False
            if "decided" in cells or cell_text(cells.get("label")).strip() not in ("", cell_text(cells.get("was"))):
                return True
    return False
