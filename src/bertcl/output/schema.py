"""The one way from an answer to its JSON and its rows of a table. A row that has an error has None for an answer."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

from bertcl.core.review import Analysis, Prediction
from bertcl.output.files import Writer

if TYPE_CHECKING:
    from bertcl.data import InputRow

Cells = dict[str, Any]
Predicted = tuple["InputRow", Prediction | None]
Analysed = tuple["InputRow", Analysis | None]

DOUBT_COLUMNS = ("text", "aspect", "label", "suggested", "confidence", "domain")
_PREDICTION_COLUMNS = ("text", "aspect", "domain", "label", "confidence")
_ANALYSIS_COLUMNS = ("review_number", "text", "domain", "aspect", "start", "end", "label", "confidence")
_OPINION_COLUMNS = ("opinion", "opinion_start", "opinion_end", "topic")
_SOURCE_COLUMNS = ("revision", "flags", "error")
_LONGEST_REPEATED = 10_000  # characters. Repeating any cell would make a table grow with the square of a review.


def prediction_json(row: InputRow, prediction: Prediction | None) -> Cells:
    names = ("domain", "label", "scores", "revision", "flags", "blended_with")
    cells = {"text": row.text, "aspect": row.aspect} | {name: getattr(prediction, name, None) for name in names}
    return (
        cells
        | ({} if prediction else {"error": row.error})
        | _passed_through(row, [*cells, *_PREDICTION_COLUMNS, "error"])
    )


def analysis_json(row: InputRow, analysis: Analysis | None) -> Cells:
    failure: Cells = {"text": row.text, "domain": None, "aspects": [], "revision": None, "flags": [], "opinions": []}
    failure |= {"language": None, "error": row.error}
    return (asdict(analysis) if analysis else failure) | _passed_through(row, [*failure, *_ANALYSIS_COLUMNS])


def doubt_row(row: InputRow, prediction: Prediction) -> Cells:
    """A row for a person to label."""
    suggested = max(prediction.scores, key=prediction.scores.__getitem__)
    values = (row.text, row.aspect, None, suggested, prediction.confidence, prediction.domain)
    return dict(zip(DOUBT_COLUMNS, values, strict=True)) | _passed_through(row, DOUBT_COLUMNS + _SOURCE_COLUMNS)


def write_predictions(writer: Writer, answers: Iterable[Predicted], labels: Sequence[str]) -> None:
    """A row for each answer. A table has a column for the score of each of `labels`."""
    first = list(islice(answers := iter(answers), 1))
    ours = _start_table(writer, first, _PREDICTION_COLUMNS, labels, _SOURCE_COLUMNS)
    for row, prediction in chain(first, answers):
        if writer.is_json:
            writer.write(prediction_json(row, prediction))
            continue
        cells = {"aspect": row.aspect} | _verdict(prediction, labels) | _source(row, prediction)
        writer.write(cells | _passed_through(row, ours))


def write_analyses(writer: Writer, answers: Iterable[Analysed], labels: Sequence[str]) -> None:
    """JSON has an object for each review. A table has a row for each opinion or aspect, and at least one a review."""
    first = list(islice(answers := iter(answers), 256))
    added = _OPINION_COLUMNS if any(analysis and analysis.opinions for _, analysis in first) else ()
    ours = _start_table(writer, first, _ANALYSIS_COLUMNS + added, labels, (*_SOURCE_COLUMNS, "language"))
    for number, row, analysis in numbered(chain(first, answers)):
        if writer.is_json:
            writer.write(analysis_json(row, analysis))
            continue
        review = _source(row, analysis) | {"language": analysis and analysis.language}
        review |= _passed_through(row, ours)
        brief = {name: None if len(str(cell)) > _LONGEST_REPEATED else cell for name, cell in review.items()}
        for index, cells in enumerate((analysis and _judged(analysis, labels)) or [_verdict(None, labels)]):
            writer.write({"review_number": number} | cells | (brief if index else review))


def numbered(answers: Iterable[Analysed]) -> Iterator[tuple[int, InputRow, Analysis | None]]:
    """Rows count from 1 under the header as in a spreadsheet, so empty rows and repeated headers count too."""
    number = 0
    for row, analysis in answers:
        number += 1 + row.gap
        yield number, row, analysis


def _start_table(
    writer: Writer,
    first: Sequence[Predicted | Analysed],
    main: Sequence[str],
    labels: Sequence[str],
    last: Sequence[str],
) -> list[str]:
    """Put the input's own columns before ours, and return the names of ours."""
    ours = [*main, *_verdict(None, labels), *last]
    writer.write_all([], [*(name for row, _ in first for name in _passed_through(row, ours)), *main])
    return ours


def _judged(analysis: Analysis, labels: Sequence[str]) -> list[Cells]:
    """Each opinion, and each term that has none. If topics were asked for by name, each name with its opinions."""
    rows, is_named = [], any(each.start is None for each in analysis.aspects)
    for each in () if is_named else analysis.opinions:
        cells = dict(zip(_OPINION_COLUMNS, (each.opinion, each.start, each.end, each.topic), strict=True))
        cells |= {"aspect": each.aspect, "start": each.aspect_start, "end": each.aspect_end}
        rows.append(cells | _verdict(each, labels))
    covered = {(cells["start"], cells["end"]) for cells in rows}
    for aspect in analysis.aspects:
        if (aspect.start, aspect.end) not in covered:
            rows.append({"aspect": aspect.aspect, "start": aspect.start, "end": aspect.end} | _verdict(aspect, labels))
            if is_named and (words := [each.opinion for each in analysis.opinions if each.topic == aspect.aspect]):
                rows[-1] |= {"opinion": "; ".join(words), "topic": aspect.aspect}
    return rows


def _verdict(answer: Any, labels: Sequence[str]) -> Cells:
    scores = {f"score_{label}": answer and answer.scores.get(label) for label in labels}
    return {"label": answer and answer.label, "confidence": answer and answer.confidence} | scores


def _source(row: InputRow, answer: Prediction | Analysis | None) -> Cells:
    cells = {"text": row.text, "domain": answer and answer.domain, "revision": answer and answer.revision}
    return cells | {"flags": answer and "; ".join(answer.flags), "error": row.error}


def _passed_through(row: InputRow, own_names: Iterable[str]) -> Cells:
    """The input's own cells. A name that the output uses too gets `input_` before it, until it is free."""
    names, ours = {name: name for name in row.columns}, {name.casefold() for name in own_names}
    for name in row.columns:
        if name.casefold() in ours:
            taken = set(names.values())
            while names[name] in taken:
                names[name] = f"input_{names[name]}"
    return {names[name]: value for name, value in row.columns.items()}
