"""A report goes to a page, a picture or a table, by its file's suffix."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bertcl.core.errors import DataError, require
from bertcl.core.pages import PAGE_SUFFIXES
from bertcl.output.files import open_output, replacing
from bertcl.output.writers import WRITERS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PICTURE_SUFFIXES = (".svg", ".png")


def write_report(
    out: Path,
    *,
    page: Callable[[Path], None],
    picture: Callable[[], "Figure"],
    rows: Callable[[], Iterable[Mapping[str, Any]]],
) -> None:
    """Only what `out` needs is made, so a table needs no matplotlib."""
    suffix = out.suffix.lower()
    if suffix in WRITERS:
        with open_output(out) as table:
            table.write_all(rows())
        return
    if suffix not in PAGE_SUFFIXES + _PICTURE_SUFFIXES:
        raise DataError(
            f"Cannot write {out}. End its name with .html for the page, .svg or .png for its first picture, or .csv "
            "or .xlsx for its table. A table of runs can also be .tex."
        )
    require("report", "matplotlib")
    from bertcl.report import figures

    with replacing(out) as partial, figures.style():
        if suffix in PAGE_SUFFIXES:
            page(partial)
        else:
            partial.write_bytes(figures.encode(picture(), suffix[1:]))
