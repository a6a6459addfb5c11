"""The report of a folder, whether it holds a model or benchmark runs."""

from bertcl.core.errors import BertclError
from bertcl.core.paths import expanded, is_model
from bertcl.output.files import FilePath


def report(place: FilePath, out: FilePath, *, against: str | None = None, revision: int | None = None) -> None:
    """Write a page, a picture or a table, by the suffix of `out`. `against` is for runs, and `revision` for a model."""
    place, out = expanded(place), expanded(out)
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
