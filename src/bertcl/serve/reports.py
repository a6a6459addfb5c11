"""A file and its answers, through the writers that the commands use."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import BaseModel, TypeAdapter

from bertcl.core.errors import DataError
from bertcl.core.review import Prediction, Review, Row
from bertcl.model import Model
from bertcl.output.files import open_output
from bertcl.output.schema import write_predictions, write_reviews
from bertcl.report import Findings, findings_file
from bertcl.report.files import sheet_file, summary_file
from bertcl.report.vectors import with_vectors
from bertcl.serve.schemas import ReportOptions

_REVIEW: TypeAdapter[Review | None] = TypeAdapter(Review | None)
_PREDICTION: TypeAdapter[Prediction | None] = TypeAdapter(Prediction | None)
_FINDINGS: dict[str, Callable[..., Any]] = {"findings": findings_file, "summary": summary_file, "topics": sheet_file}
_SUFFIXES = {"findings": "html", "summary": "json", "topics": "csv"}
# What Excel can hold with nothing lost. A leading zero or a sixteenth digit marks an id, version 4.10 is not 4.1,
# and a time zone is not kept.
_KINDS_OF_CELL: dict[str, Callable[[str], Any]] = {
    r"(?!(\D*\d){16})-?(0|[1-9]\d*)(\.(0|\d*[1-9]))?": float,
    r"\d{4}-\d\d-\d\d": date.fromisoformat,
    r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?)?": datetime.fromisoformat,
}


class _Vectors(BaseModel):
    vectors: str = ""


def write_report(
    model: Model, rows: Sequence[Any], lines: Iterable[bytes], options: ReportOptions, **given: Any
) -> bytes:
    """`given` are the `topics` and the `baseline` of `Findings`."""
    rows = _answered(_typed(rows) if options.form == "xlsx" else rows, lines, options.kind)
    with TemporaryDirectory(prefix="bertcl-") as folder:
        path = Path(folder, f"report.{_SUFFIXES.get(options.form, options.form)}")
        if options.kind == "reviews":
            _write_reviews(model, rows, path, options, given)
        elif options.form in _FINDINGS:
            raise DataError("Findings are made from whole reviews.")
        else:
            with open_output(path) as writer:
                write_predictions(writer, rows, _labels(row.prediction for row in rows if row.prediction))
        return path.read_bytes()


def _write_reviews(model: Model, reviews: Sequence[Review], path: Path, options: ReportOptions, given: Any) -> None:
    columns = options.model_dump(include={"by", "date", "date_order", "as_of", "stars", "keep_personal", "quotes"})
    findings = Findings(options.name, **columns, **given)
    named = list(dict.fromkeys(it.aspect for review in reviews for it in review.aspects if it.start is None))
    if named and given.get("topics"):
        raise DataError("The answers are for categories, and the sheet names topics too. Add those names to the sheet.")
    findings.use(model, named)
    findings.check(reviews)
    for review in reviews:
        findings.add(review)
    if options.form in _FINDINGS:
        with _FINDINGS[options.form](path, findings):
            return
    labels = _labels(each for review in reviews for each in (*review.aspects, *review.opinions))
    with open_output(path) as writer:
        write_reviews(writer, findings.with_topics(reviews), labels)


def _answered(rows: Sequence[Row], lines: Iterable[bytes], kind: str) -> list[Row]:
    parse: Callable[[bytes], Any] = _review if kind == "reviews" else _PREDICTION.validate_json
    try:
        answers = zip(rows, map(parse, lines), strict=True)
        return [row.answered(its) if its else replace(row, error=row.error or "not answered") for row, its in answers]
    except ValueError as error:
        raise DataError("`answers` needs one line for each row of the file: its answer as JSON, or null.") from error


def _review(line: bytes) -> Any:
    review = _REVIEW.validate_json(line)
    return review and with_vectors(review, _Vectors.model_validate_json(line).vectors)


def _labels(answers: Iterable[Any]) -> list[str]:
    return list(dict.fromkeys(label for each in answers for label in each.scores))


def _typed(rows: Sequence[Row]) -> list[Row]:
    """A CSV file holds only text. A column of nothing but numbers, or dates, becomes those."""
    columns = [dict(row.columns) for row in rows]
    for name in {name for cells in columns for name in cells}:
        filled = [cells for cells in columns if cells.get(name) not in (None, "")]
        for pattern, convert in _KINDS_OF_CELL.items():
            if all(isinstance(cells[name], str) and re.fullmatch(pattern, cells[name], re.ASCII) for cells in filled):
                with suppress(ValueError):  # such as a thirteenth month
                    for cells, value in [(cells, convert(cells[name])) for cells in filled]:
                        cells[name] = value
    return [replace(row, columns=cells) for row, cells in zip(rows, columns, strict=True)]
