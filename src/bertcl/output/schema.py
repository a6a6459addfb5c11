"""The one way from an answer to its JSON and its rows of a table."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import Any

from bertcl.core.review import InputRow, Prediction, Review
from bertcl.output.files import Writer

Cells = dict[str, Any]

DOUBT_COLUMNS = ("text", "aspect", "label", "suggested", "confidence", "domain")
_PREDICTION_COLUMNS = ("text", "aspect", "domain", "label", "confidence")
_ANALYSIS_COLUMNS = ("review_number", "text", "domain", "aspect", "start", "end", "label", "confidence")
_OPINION_COLUMNS = ("opinion", "opinion_start", "opinion_end", "topic", "request", "harm")
_SOURCE_COLUMNS = ("revision", "flags", "error")
_LONGEST_REPEATED = 10_000  # characters. Repeating any cell would make a table grow with the square of a review.


def prediction_json(row: InputRow) -> Cells:
    names = ("domain", "label", "scores", "revision", "flags", "blended_with")
    cells = {"text": row.text, "aspect": row.aspect} | {name: getattr(row.prediction, name, None) for name in names}
    return _with_own_cells(row, cells, _PREDICTION_COLUMNS)


def review_json(review: Review) -> Cells:
    return _with_own_cells(review, review.to_json(), _ANALYSIS_COLUMNS)


def doubt_row(row: InputRow, prediction: Prediction) -> Cells:
    """A row for a person to label."""
    suggested = max(prediction.scores, key=prediction.scores.__getitem__)
    values = (row.text, row.aspect, None, suggested, prediction.confidence, prediction.domain)
    return dict(zip(DOUBT_COLUMNS, values, strict=True)) | _passed_through(row, DOUBT_COLUMNS + _SOURCE_COLUMNS)


def write_predictions(writer: Writer, rows: Iterable[InputRow], labels: Sequence[str]) -> None:
    """A row for each answer. A table has a column for the score of each of `labels`."""
    first = list(islice(rows := iter(rows), 1))
    ours = _start_table(writer, first, _PREDICTION_COLUMNS, labels, _SOURCE_COLUMNS)
    for row in chain(first, rows):
        if writer.is_json:
            writer.write(prediction_json(row))
            continue
        cells = {"aspect": row.aspect} | _verdict(row.prediction, labels) | _source(row, row.prediction)
        writer.write(cells | _passed_through(row, ours))


def write_reviews(writer: Writer, reviews: Iterable[Review], labels: Sequence[str]) -> None:
    """JSON has an object for each review. A table has a row for each opinion or aspect, and at least one a review."""
    first = list(islice(reviews := iter(reviews), 256))
    added = _OPINION_COLUMNS if any(review.opinions for review in first) else ()
    ours = _start_table(writer, first, _ANALYSIS_COLUMNS + added, labels, (*_SOURCE_COLUMNS, "language"))
    for review in chain(first, reviews):
        if writer.is_json:
            writer.write(review_json(review))
            continue
        shared = _source(review, None if review.error else review) | {"language": review.language}
        shared |= _passed_through(review, ours)
        brief = {name: None if len(str(cell)) > _LONGEST_REPEATED else cell for name, cell in shared.items()}
        for index, cells in enumerate(_judged(review, labels) or [_verdict(None, labels)]):
            writer.write({"review_number": review.row} | cells | (brief if index else shared))


def _start_table(
    writer: Writer, first: Sequence[InputRow | Review], main: Sequence[str], labels: Sequence[str], last: Sequence[str]
) -> list[str]:
    """Put the input's own columns before ours, and return the names of ours."""
    ours = [*main, *_verdict(None, labels), *last]
    writer.write_all([], [*(name for row in first for name in _passed_through(row, ours)), *main])
    return ours


def _judged(review: Review, labels: Sequence[str]) -> list[Cells]:
    """Each opinion, and each term that has none. If topics were asked for by name, each name with its opinions."""
    rows, is_named = [], any(each.start is None for each in review.aspects)
    for each in () if is_named else review.opinions:
        said = each.opinion, each.start, each.end, each.topic, each.request, each.harm
        cells = dict(zip(_OPINION_COLUMNS, said, strict=True))
        cells |= {"aspect": each.aspect, "start": each.aspect_start, "end": each.aspect_end}
        rows.append(cells | _verdict(each, labels))
    covered = {(cells["start"], cells["end"]) for cells in rows}
    for aspect in review.aspects:
        if (aspect.start, aspect.end) not in covered:
            rows.append({"aspect": aspect.aspect, "start": aspect.start, "end": aspect.end} | _verdict(aspect, labels))
            if is_named and (words := [each.opinion for each in review.opinions if each.topic == aspect.aspect]):
                rows[-1] |= {"opinion": "; ".join(words), "topic": aspect.aspect}
    return rows


def _verdict(answer: Any, labels: Sequence[str]) -> Cells:
    scores = {f"score_{label}": answer and answer.scores.get(label) for label in labels}
    return {"label": answer and answer.label, "confidence": answer and answer.confidence} | scores


def _source(row: InputRow | Review, answer: Prediction | Review | None) -> Cells:
    cells = {"text": row.text, "domain": answer and answer.domain, "revision": answer and answer.revision}
    return cells | {"flags": answer and "; ".join(answer.flags), "error": row.error}


def _with_own_cells(row: InputRow | Review, cells: Cells, columns: Sequence[str]) -> Cells:
    error = {"error": row.error} if row.error else {}
    return cells | error | _passed_through(row, [*cells, *columns, "error"])


def _passed_through(row: InputRow | Review, own_names: Iterable[str]) -> Cells:
    """The input's own cells. A name that the output uses too gets `input_` before it, until it is free."""
    names, ours = {name: name for name in row.columns}, {name.casefold() for name in own_names}
    for name in row.columns:
        if name.casefold() in ours:
            taken = set(names.values())
            while names[name] in taken:
                names[name] = f"input_{names[name]}"
    return {names[name]: value for name, value in row.columns.items()}
