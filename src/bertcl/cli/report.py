"""`bertcl report`"""

from pathlib import Path
from typing import Annotated

import typer

from bertcl.cli import options
from bertcl.cli.terminal import tell
from bertcl.core.errors import BertclError
from bertcl.core.paths import is_model


def report(
    place: Annotated[Path, typer.Argument(metavar="RUNS_OR_MODEL", help="What `bench` wrote, or a model's folder.")],
    out: Annotated[Path, typer.Option(help="An .html page, its first picture (.svg, .png) or table (.csv, .tex).")],
    against: Annotated[str | None, typer.Option(metavar="METHOD", help="Compare with this in place of bcl.")] = None,
    revision: options.Revision = None,
) -> None:
    """Draw benchmark runs, or the inside of a model, on one self-contained page."""
    if not place.exists():
        raise BertclError(f"There is nothing at {place}. Name a model's folder, or the --out of `bertcl bench`.")
    if out.suffix.lower() == ".json" and out.exists() and out.resolve().is_relative_to(place.resolve()):
        raise BertclError(f"{out} may be part of the input, and is never written over. Choose another name.")
    if is_model(place):
        if against is not None:
            raise BertclError(f"--against compares runs, and {place} is a model. Leave it out.")
        from bertcl.report.model import report_model

        report_model(place, out, revision)
    else:
        if revision is not None:
            raise BertclError(f"--revision is for a model, and {place} is not one. Leave it out.")
        from bertcl.bench.report import report_runs

        report_runs(place, out, against)
    tell(f"Wrote {out}.")
