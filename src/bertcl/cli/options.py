"""The arguments and options that several commands share."""

import functools
import inspect
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

import bertcl
from bertcl import ready
from bertcl.cli.terminal import tell
from bertcl.core.errors import BertclError, DataError
from bertcl.core.paths import is_model
from bertcl.data import ReadOptions, Table, read
from bertcl.data.formats import FORMATS

ModelPath = Annotated[Path, typer.Argument(metavar="MODEL", help="The model's folder.", show_default=False)]
_OR_READY = "The model's folder. Without it, the ready model answers."
OptionalModel = Annotated[str | None, typer.Argument(metavar="[MODEL]", help=_OR_READY, show_default=False)]
File = Annotated[str, typer.Argument(metavar="FILE", help="A table or an annotated file, or - for standard input.")]
OptionalFile = Annotated[str | None, typer.Argument(metavar="FILE", help="A file, or - for standard input.")]
Domain = Annotated[str | None, typer.Option(help="The domain to answer with. Without it, the model chooses.")]
Out = Annotated[Path | None, typer.Option(help="Write a .csv, .tsv, .xlsx, .jsonl, .json or .parquet file.")]
LabelStudio = Annotated[Path | None, typer.Option(help="Write a .json file of pre-annotations for Label Studio.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Int8 = Annotated[bool, typer.Option("--int8", help="Use 8-bit weights: faster on a CPU, with slightly other scores.")]
Revision = Annotated[int | None, typer.Option(help="Use this earlier revision of the model.")]
Device = Annotated[str | None, typer.Option(help="cpu, cuda or mps.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")]
Host = Annotated[str, typer.Option(help="The address to listen on. Any but loopback needs a token.")]
Token = Annotated[
    str | None, typer.Option(envvar="BERTCL_TOKEN", help="What clients must send. The variable is the safer way.")
]
MinConfidence = Annotated[float, typer.Option(min=0.0, max=1.0, help="Answer 'unsure' below this probability.")]
Preset = Annotated[str | None, typer.Option(help="fast (the default), base, accurate, multilingual or paper.")]
ReadyPreset = Annotated[str | None, typer.Option(help="With no MODEL: fast (the default), or accurate for English.")]
Encoder = Annotated[str | None, typer.Option(metavar="NAME_OR_DIR", help="An encoder in place of the preset's.")]
Epochs = Annotated[int | None, typer.Option(min=1, help="Passes over the rows. Protecting a domain adds one.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same model on one machine.")]
Changes = Annotated[list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Change a setting. May repeat.")]

# A key of ReadOptions -> its flag, the name of its value, and its help.
_READING = {
    "text": ("--text-column", "COLUMN", "The column of texts, by name or by number from 1. May repeat."),
    "aspect": ("--aspect-column", "COLUMN", "The column of aspects."),
    "label": ("--label-column", "COLUMN", "The column of labels."),
    "start": ("--start-column", "COLUMN", "The column of start offsets, or of ranges such as 4:8."),
    "end": ("--end-column", "COLUMN", "The column of end offsets."),
    "category": ("--category-column", "COLUMN", "The column of aspect categories."),
    "categories": ("--category-columns", "A,B", "The columns of a sheet that has one for each category."),
    "labels": ("--labels", "OLD=NEW,...", "Rename labels, as in 0=neg,1=neu,2=pos."),
    "every_row": ("--every-row", None, "Also read second copies of a review, and rows that the company wrote."),
    "header": ("--header/--no-header", None, "Whether a row names the columns."),
    "delimiter": ("--delimiter", "CHAR", "What separates the cells: a character, or tab."),
    "sheet": ("--sheet", "NAME", "The sheet of a workbook."),
    "encoding": ("--encoding", "NAME", "The text encoding, such as cp1252 or gb18030."),
    "format": ("--format", "NAME", f"One of {', '.join(FORMATS)}."),
}


def with_reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command every reading option. They reach it as one keyword argument, `reading: ReadOptions`."""
    signature = inspect.signature(command, eval_str=True)
    parameters = [parameter for parameter in signature.parameters.values() if parameter.name != "reading"]
    for key, (flag, metavar, text) in _READING.items():
        option = typer.Option(flag, metavar=metavar, help=text, show_default=False, rich_help_panel="Reading the file")
        kind: Any = Annotated[(list[str] if key == "text" else str if metavar else bool) | None, option]
        parameters.append(
            inspect.Parameter(f"read_{key}", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        )

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        reading = {key: value for key in _READING if (value := arguments.pop(f"read_{key}", None)) is not None}
        if len(reading.get("text", ())) == 1:
            (reading["text"],) = reading["text"]
        if "labels" in reading:
            reading["labels"] = _label_mapping(reading["labels"])
        if "categories" in reading:
            reading["categories"] = names(reading["categories"])
        command(**arguments, reading=reading)

    run.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def model_or_ready(model: str | None, preset: str | None) -> Path:
    if model is not None and preset:
        raise BertclError(f"--preset chooses a ready model, and {model} has a preset of its own. Give one of the two.")
    return ready.folder(preset or "fast") if model is None else Path(model)


def model_and_file(
    first: str | None, second: str | None, preset: str | None, *, is_typed: bool = False
) -> tuple[Path, str | None]:
    """MODEL and FILE. One name alone is the model if it is one, or if a text was typed in place of a file."""
    if first is None:
        return model_or_ready(None, preset), None
    place = Path(first)
    if second is not None or is_model(place) or (is_typed and not place.is_file()):
        return model_or_ready(first, preset), second
    if first != "-" and not place.exists():
        raise BertclError(f"Cannot read {first}: there is no such file or model. Give a FILE of reviews.")
    return model_or_ready(None, preset), first


def opener(model: Path, revision: int | None = None, device: str | None = None) -> Callable[[], "bertcl.Model"]:
    return lambda: bertcl.Model.open(model, revision=revision, device=device)


def source(file: str | None, stream: Callable[..., Iterator[Any]], **typed: str | None) -> Any:
    """FILE, or the one row that was typed in its place."""
    flags = " and ".join(f"--{name}" for name in typed)
    if file is not None and set(typed.values()) == {None}:
        return file
    if file is not None:
        raise BertclError(f"Give a FILE or {flags}, not both. A file's column of texts is named with --text-column.")
    if None in typed.values():
        raise BertclError(f"Give a FILE, or {'both ' * (len(typed) > 1)}{flags}.")
    row = tuple(typed.values()) if "aspect" in typed else typed  # In a table, the aspect NULL would mean none.
    if error := next(stream([row])).error:
        raise BertclError(f"There is nothing to answer: {error}.")
    return [row]


def read_labelled(file: str, reading: ReadOptions) -> Table:
    """A bad file is refused here, before the seconds that loading an encoder takes."""
    table = read(file, **reading)
    table.labelled()
    for remark in table.remarks():
        tell(remark)
    return table


def names(text: str) -> list[str]:
    return [name for name in dict.fromkeys(map(str.strip, text.split(","))) if name]


def settings(changes: list[str] | None, epochs: int | None = None) -> dict[str, Any]:
    from bertcl.core.settings import Settings

    chosen: dict[str, Any] = {}
    for change in changes or ():
        name, equals, value = (part.strip() for part in change.partition("="))
        if not equals:
            raise BertclError(f"--set takes NAME=VALUE, as in --set batch_size=32, not {change!r}.")
        if name in ("preset", "encoder"):
            raise BertclError(f"Choose the {name} with --{name}, not with --set.")
        chosen[name] = None if value.lower() == "none" else value
    checked = Settings().change(**chosen)
    return {name: getattr(checked, name) for name in chosen} | ({"epochs": epochs} if epochs else {})


def _label_mapping(text: str) -> dict[str, str]:
    pairs = [pair.partition("=") for pair in text.split(",")]
    if not all(old.strip() and new.strip() for old, _, new in pairs):
        raise DataError(f"--labels takes pairs such as 0=negative,1=neutral,2=positive, not {text!r}.")
    return {old: new for old, _, new in pairs}
