"""The tables in a folder, and their reviews as one long table."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from bertcl.core.errors import BertclError, DataError, log
from bertcl.core.review import Review
from bertcl.data.reading import stream_texts

_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".xlsm", ".ods", ".jsonl", ".parquet")
_HIDDEN = (".", "_", "~$")  # as in _SUCCESS, and in the lock of a workbook that is open


def find_tables(folder: Path) -> tuple[list[Path], list[Path]]:
    """The tables under a folder, and its other files. A file that a link also leads to is listed once."""
    if not folder.is_dir():
        raise DataError(f"{folder} is not a folder. Name one that holds tables.")

    def refuse(error: OSError) -> None:
        raise DataError(f"Cannot read {error.filename}: {error.strerror}.") from error

    files: list[Path] = []
    for place, subfolders, names in os.walk(folder, onerror=refuse, followlinks=True):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith(_HIDDEN))
        files += [Path(place, name) for name in sorted(names) if not name.startswith(_HIDDEN)]
    # Of a file's names, the one with no link in it comes last, and is kept.
    by_links = sorted(files, key=lambda file: file.resolve() == folder.resolve() / file.relative_to(folder))
    kept = set({file.resolve(): file for file in by_links}.values())
    files = [file for file in files if file in kept]
    for suffixes in _SUFFIXES, (".json",):  # Beside other tables, a JSON file is likelier to describe them.
        if tables := [file for file in files if file.suffix.lower() in suffixes]:
            return tables, [file for file in files if file.suffix.lower() not in suffixes]
    raise DataError(f"{folder} holds no file whose name ends in {', '.join(_SUFFIXES)} or .json. Name another folder.")


def tables_in(folder: Path, outputs: Sequence[Path]) -> list[Path]:
    """A folder's tables, with a note on its other files. It must hold none of the `outputs`."""
    files, others = find_tables(folder)
    for out in outputs:
        if out.resolve().is_relative_to(folder.resolve()):
            raise BertclError(f"{out} is inside {folder}, where the next run would read it. Name a place outside.")
    if others:
        log.info(f"Note: {len(others):,} files are not tables and are left out, such as {others[0]}.")
    return files


def stream_folder(files: Sequence[Path], folder: Path, **reading: Any) -> Iterator[Review]:
    """Each review gets a column "file", and the rows of each file are numbered on from the last."""
    row = 0
    for file in files:
        above = row
        for review in stream_texts(file, **reading):
            cells = {"input_file" if name == "file" else name: cell for name, cell in review.columns.items()}
            row = above + review.row
            yield replace(review, row=row, columns={"file": file.relative_to(folder).as_posix()} | cells)
