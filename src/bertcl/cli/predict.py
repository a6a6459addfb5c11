"""`bertcl predict` and `bertcl eval`."""

import heapq
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import asdict
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bertcl.cli import options
from bertcl.cli.options import say_chosen, tell_reading, with_reading_options
from bertcl.cli.terminal import progress_bar, say, say_json, shorten, tell
from bertcl.cluster import connected, find_tables, predict_files
from bertcl.data import ReadOptions, Row, open_output, read, stream
from bertcl.data.folders import new_folder
from bertcl.errors import BertclError, DataError
from bertcl.inference.rows import answer, batches

if TYPE_CHECKING:
    from bertcl import Model, Prediction

_COLUMNS = ("text", "aspect", "domain", "label", "confidence")
_REVIEW_COLUMNS = ("text", "aspect", "label", "suggested", "confidence", "domain")
_RESERVED = frozenset({*_COLUMNS, *_REVIEW_COLUMNS, "scores", "revision", "flags", "blended_with", "error"})


@with_reading_options
def predict(
    model_path: options.ModelPath,
    file: options.OptionalFile = None,
    text: Annotated[str | None, typer.Option(help="One text, in place of a file.")] = None,
    aspect: Annotated[str | None, typer.Option(help="The aspect of --text to judge.")] = None,
    domain: options.Domain = None,
    out: options.Out = None,
    as_json: options.Json = False,
    min_confidence: options.MinConfidence = 0.0,
    review: Annotated[Path | None, typer.Option(help="Write the least certain rows here, ready to label.")] = None,
    review_rows: Annotated[int, typer.Option(min=1, help="How many rows --review takes.")] = 100,
    int8: options.Int8 = False,
    revision: options.Revision = None,
    device: options.Device = None,
    ray: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Score a folder on a Ray cluster, into the folder --out.")
    ] = None,
    *,
    reading: ReadOptions,
) -> None:
    """Give the sentiment of each row's aspect: one row out for each row in."""
    if ray is not None:
        if not (file and out) or text or aspect or as_json or review or device not in (None, "cpu"):
            raise BertclError(
                "--ray takes a FOLDER and --out FOLDER, and runs on CPUs. "
                "Leave out --text, --aspect, --json, --review and --device."
            )
        asked = {"domain": domain, "revision": revision, "int8": int8, "min_confidence": min_confidence}
        _predict_on_ray(ray, model_path, Path(file), out, asked, reading)
        return
    if out and review and out.resolve() == review.resolve():
        raise BertclError("--out and --review name the same file. Give each its own.")
    with ExitStack() as stack:
        results = out and stack.enter_context(open_output(out, inputs=[file], columns=_COLUMNS))
        sheet = review and stack.enter_context(open_output(review, inputs=[file], columns=_REVIEW_COLUMNS))
        rows, total = _input_rows(file, text, aspect, reading)

        from bertcl import Model

        model = Model.open(model_path, revision=revision, device=device)
        labels = _labels(model, domain)
        is_flat = out is not None and out.suffix.lower() not in (".json", ".jsonl")
        ask = partial(model.predict, domain=domain, int8=int8, min_confidence=min_confidence)
        answers = (each for batch in batches(rows) for each in answer(batch, ask))

        doubts, done, failed = _LeastCertain(review_rows), 0, 0
        with progress_bar("Predicting") as progress:
            for done, (row, prediction) in enumerate(answers, 1):
                failed += prediction is None
                if results:
                    results.write(_table_row(row, prediction, labels) if is_flat else _json_row(row, prediction))
                if as_json:
                    say_json(_json_row(row, prediction))
                elif not out:
                    say(_readable(row, prediction))
                if sheet and prediction:
                    doubts.offer(row, prediction)
                progress("", done, total)
        if sheet:
            for cells in doubts.rows():
                sheet.write(cells)

    if out:
        tell(f"Wrote {done:,} rows to {out}.")
    _tell_failures(failed, done)
    if sheet:
        tell(f"Wrote the {sheet.count:,} least certain rows to {review}. Label them for `learn --update`.")


@with_reading_options
def evaluate(
    model_path: options.ModelPath,
    file: options.File,
    domain: options.Domain = None,
    as_json: options.Json = False,
    int8: options.Int8 = False,
    revision: options.Revision = None,
    device: options.Device = None,
    *,
    reading: ReadOptions,
) -> None:
    """Score the model on a labelled file."""
    table = read(file, **reading)
    table.labelled()  # a file that cannot be scored is refused before the model is loaded
    tell_reading(table)

    from bertcl import Model

    score = Model.open(model_path, revision=revision, device=device).evaluate(table, domain=domain, int8=int8)
    if as_json:
        say_json(asdict(score) | {"set_aside": len(table.set_aside)})
    else:
        say(f"Rows:      {score.rows:,}")
        say(f"Accuracy:  {score.accuracy:.1%} (always giving the commonest label scores {score.commonest:.1%})")
        say(f"Macro-F1:  {score.macro_f1:.1%}")
        if domain is None:
            say_chosen(score.domains, score.unfamiliar)


def _input_rows(
    file: str | None, text: str | None, aspect: str | None, reading: ReadOptions
) -> tuple[Iterator[Row], int | None]:
    """The rows, and their number if it can be known. A file that cannot be read is refused here, before the work."""
    if file is None:
        if text is None or aspect is None:
            raise BertclError("Give a FILE, or both --text and --aspect.")
        (row,) = stream([(text, aspect)])
        if row.error:
            raise BertclError(f"There is nothing to answer: {row.error}.")
        return iter([row]), 1
    if text is not None or aspect is not None:
        raise BertclError(
            "Give a FILE or --text, not both. A file's columns are named with --text-column and --aspect-column."
        )
    total = sum(1 for _ in stream(file, **reading)) if Path(file).is_file() and file != "-" else None
    notes: list[str] = []
    rows = stream(file, notes=notes, **reading)
    first = list(islice(rows, 1))
    for note in notes:
        tell(f"Note: {note}")
    return chain(first, rows), total


def _predict_on_ray(
    address: str, model_path: Path, folder: Path, out: Path, asked: dict[str, Any], reading: ReadOptions
) -> None:
    """A file in `out` for each in `folder`, with the same name, format and order of rows."""
    files, others = find_tables(folder)
    if out.resolve().is_relative_to(folder.resolve()):
        raise BertclError(f"{out} is inside {folder}, where the next run would read it. Name a folder outside.")
    if others:
        tell(f"Note: {len(others):,} files are not CSV, TSV or Parquet and are left out, such as {others[0]}.")
    with connected(address), new_folder(out) as results:
        counts = {file: _input_rows(str(file), None, None, reading)[1] or 0 for file in files}

        from bertcl import Model

        model = Model.open(model_path, revision=asked["revision"])
        labels, total, done, failed = _labels(model, asked["domain"]), sum(counts.values()), 0, 0
        asked = asked | {"revision": model.revision}
        answers = predict_files(model_path, files, **asked, **reading)
        changed = f"A file in {folder} changed while it was being read. Run this again once the files are complete."
        with closing(answers), progress_bar("Predicting") as progress:
            for file, count in counts.items():
                target = results / file.relative_to(folder)
                target.parent.mkdir(parents=True, exist_ok=True)
                with open_output(target, columns=_COLUMNS) as table:
                    for source, (row, prediction) in islice(answers, count):
                        if source != file:
                            raise DataError(changed)
                        table.write(_table_row(row, prediction, labels))
                        done, failed = done + 1, failed + (prediction is None)
                        progress("", done, total)
            if done < total or next(answers, None):
                raise DataError(changed)
    tell(f"Wrote {done:,} rows to {len(files):,} files in {out}, with revision {model.revision}.")
    _tell_failures(failed, done)


def _labels(model: "Model", domain: str | None) -> list[str]:
    domains = model.domains.values() if domain is None else [model.domain(domain)]
    return list(dict.fromkeys(label for info in domains for label in info.labels))


def _tell_failures(failed: int, done: int) -> None:
    if failed:
        tell(f"{failed:,} of {done:,} rows have no answer. Each one's error says why.")


def _json_row(row: Row, prediction: "Prediction | None") -> dict[str, Any]:
    names = ("domain", "label", "scores", "revision", "flags", "blended_with")
    cells = {"text": row.text, "aspect": row.aspect} | {name: getattr(prediction, name, None) for name in names}
    return _with_columns(cells if prediction else cells | {"error": row.error}, row.columns)


def _table_row(row: Row, prediction: "Prediction | None", labels: list[str]) -> dict[str, Any]:
    """The same as `_json_row`, with a column for each label's score."""
    scores = prediction.scores if prediction else {}
    cells = {
        "text": row.text,
        "aspect": row.aspect,
        "domain": prediction and prediction.domain,
        "label": prediction and prediction.label,
        "confidence": max(scores.values(), default=None),
        **{f"score_{label}": scores.get(label) for label in labels},
        "revision": prediction and prediction.revision,
        "flags": prediction and "; ".join(prediction.flags),
        "error": row.error,
    }
    return _with_columns(cells, row.columns)


def _with_columns(cells: dict[str, Any], columns: Mapping[str, Any]) -> dict[str, Any]:
    """Add the input's own columns. One that has an output column's name, such as a gold label, becomes `input_...`."""
    for name, value in columns.items():
        if name.casefold() in _RESERVED or name.startswith("score_"):
            name = f"input_{name}"
            while name in columns or name in cells:
                name = f"input_{name}"
        cells[name] = value
    return cells


def _readable(row: Row, prediction: "Prediction | None") -> str:
    about = f"{shorten(row.aspect, 40)}  |  {shorten(row.text, 100)}"
    if prediction is None:
        return f"error on line {row.line}: {row.error}  |  {about}"
    remarks = ", ".join((" + ".join((prediction.domain, *prediction.blended_with)), *prediction.flags))
    return f"{prediction.label:<8} {max(prediction.scores.values()):4.0%}  {about}  ({remarks})"


class _LeastCertain:
    """The `size` distinct rows whose best label has the lowest probability."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._heap: list[tuple[float, tuple[str, str, int]]] = []  # the most certain on top, to be dropped first
        self._rows: dict[tuple[str, str, int], dict[str, Any]] = {}

    def offer(self, row: Row, prediction: "Prediction") -> None:
        key = (row.text, row.aspect, (row.example and row.example.start) or 0)
        if key in self._rows:
            return
        label, confidence = max(prediction.scores.items(), key=lambda item: item[1])
        values = (row.text, row.aspect, None, label, confidence, prediction.domain)
        self._rows[key] = _with_columns(dict(zip(_REVIEW_COLUMNS, values, strict=True)), row.columns)
        heapq.heappush(self._heap, (-confidence, key))
        if len(self._heap) > self._size:
            del self._rows[heapq.heappop(self._heap)[1]]

    def rows(self) -> list[dict[str, Any]]:
        return sorted(self._rows.values(), key=lambda cells: cells["confidence"])
