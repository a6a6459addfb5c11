"""`bertcl predict` and `bertcl eval`."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from bertcl.cli import options
from bertcl.cli.options import say_chosen, stream_rows, tell_reading, with_reading_options
from bertcl.cli.predict_on_ray import predict_on_ray
from bertcl.cli.prediction_output import (
    COLUMNS,
    REVIEW_COLUMNS,
    LeastCertain,
    json_row,
    labels_of,
    readable,
    table_row,
    tell_failures,
)
from bertcl.cli.terminal import progress_bar, say, say_json, tell
from bertcl.data import ReadOptions, Row, open_output, read, stream
from bertcl.errors import BertclError
from bertcl.inference.rows import answer, batches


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
        predict_on_ray(ray, model_path, Path(file), out, asked, reading)
        return
    if out and review and out.resolve() == review.resolve():
        raise BertclError("--out and --review name the same file. Give each its own.")
    with ExitStack() as stack:
        results = out and stack.enter_context(open_output(out, inputs=[file], columns=COLUMNS))
        sheet = review and stack.enter_context(open_output(review, inputs=[file], columns=REVIEW_COLUMNS))
        rows, total = _input_rows(file, text, aspect, reading)

        from bertcl import Model

        model = Model.open(model_path, revision=revision, device=device)
        labels = labels_of(model, domain)
        is_flat = out is not None and out.suffix.lower() not in (".json", ".jsonl")
        ask = partial(model.predict, domain=domain, int8=int8, min_confidence=min_confidence)
        answers = (each for batch in batches(rows) for each in answer(batch, ask))

        doubts, done, failed = LeastCertain(review_rows), 0, 0
        with progress_bar("Predicting") as progress:
            for done, (row, prediction) in enumerate(answers, 1):
                failed += prediction is None
                if results:
                    results.write(table_row(row, prediction, labels) if is_flat else json_row(row, prediction))
                if as_json:
                    say_json(json_row(row, prediction))
                elif not out:
                    say(readable(row, prediction))
                if sheet and prediction:
                    doubts.offer(row, prediction)
                progress("", done, total)
        if sheet:
            for cells in doubts.rows():
                sheet.write(cells)

    if out:
        tell(f"Wrote {done:,} rows to {out}.")
    tell_failures(failed, done)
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
    return stream_rows(file, reading), total
