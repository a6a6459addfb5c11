"""`bertcl predict`"""

from pathlib import Path
from typing import Annotated

import typer

from bertcl.cli import options
from bertcl.cli.terminal import progress_bar, say, say_json, shorten
from bertcl.cluster import predict_folder
from bertcl.core.errors import BertclError
from bertcl.core.review import Prediction
from bertcl.data import InputRow, ReadOptions, stream
from bertcl.output.schema import prediction_json
from bertcl.pipelines import predict_file


@options.with_reading_options
def predict(
    first: options.OptionalModel = None,
    file: options.OptionalFile = None,
    text: Annotated[str | None, typer.Option(help="One text, in place of a file.")] = None,
    aspect: Annotated[str | None, typer.Option(help="The aspect of --text to judge.")] = None,
    domain: options.Domain = None,
    out: options.Out = None,
    as_json: options.Json = False,
    min_confidence: options.MinConfidence = 0.0,
    review: Annotated[Path | None, typer.Option(help="Write the least certain rows here, ready to label.")] = None,
    review_rows: Annotated[int, typer.Option(min=1, help="How many rows --review takes.")] = 100,
    label_studio: options.LabelStudio = None,
    int8: options.Int8 = False,
    preset: options.ReadyPreset = None,
    revision: options.Revision = None,
    device: options.Device = None,
    ray: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Score a folder on Ray, into --out.")] = None,
    *,
    reading: ReadOptions,
) -> None:
    """Give the sentiment of each row's aspect: one row out for each row in."""
    model, file = options.model_and_file(first, file, preset, is_typed=text is not None or aspect is not None)
    with progress_bar("Predicting") as progress:
        asked: dict = {"domain": domain, "int8": int8, "min_confidence": min_confidence, "progress": progress}
        if ray is None:
            source = options.source(file, stream, text=text, aspect=aspect)
            asked |= {
                "on_answer": _say_json if as_json else None if out or label_studio else _say,
                **(reading if file else {}),
            }
            opener = options.opener(model, revision, device)
            predict_file(
                opener, source, out=out, review=review, review_rows=review_rows, label_studio=label_studio, **asked
            )
        elif file and out and not (text or aspect or as_json or review or label_studio) and device in (None, "cpu"):
            predict_folder(ray, model, Path(file), out, revision=revision, **asked, **reading)
        else:
            raise BertclError(
                "--ray takes a FOLDER and --out FOLDER, and runs on CPUs. "
                "Leave out --text, --aspect, --json, --review, --label-studio and --device."
            )


def _say_json(row: InputRow, _: Prediction | None) -> None:
    say_json(prediction_json(row))


def _say(row: InputRow, prediction: Prediction | None) -> None:
    about = f"{shorten(row.aspect, 40)}  |  {shorten(row.text, 100)}"
    if prediction is None:
        say(f"error on line {row.line}: {row.error}  |  {about}")
    else:
        remarks = ", ".join((" + ".join((prediction.domain, *prediction.blended_with)), *prediction.flags))
        say(f"{prediction.label:<8} {prediction.confidence:4.0%}  {about}  ({remarks})")
