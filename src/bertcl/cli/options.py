"""The arguments and options that several commands share."""

import functools
import inspect
from collections.abc import Callable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import Annotated, Any

import typer

from bertcl.cli.terminal import say, tell
from bertcl.data import ReadOptions, Row, Table, stream
from bertcl.data.formats import FORMATS
from bertcl.errors import DataError

ModelPath = Annotated[Path, typer.Argument(metavar="MODEL", help="The model's folder.", show_default=False)]
File = Annotated[str, typer.Argument(metavar="FILE", help="A table or an annotated file, or - for standard input.")]
OptionalFile = Annotated[str | None, typer.Argument(metavar="FILE", help="A file, or - for standard input.")]
Domain = Annotated[
    str | None, typer.Option("--domain", help="The domain to answer with. Without it, the model chooses.")
]
Out = Annotated[Path | None, typer.Option("--out", help="Write a .csv, .tsv, .xlsx, .jsonl, .json or .parquet file.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Int8 = Annotated[bool, typer.Option("--int8", help="Use 8-bit weights: faster on a CPU, with slightly other scores.")]
Revision = Annotated[int | None, typer.Option("--revision", help="Use this earlier revision of the model.")]
Device = Annotated[str | None, typer.Option("--device", help="cpu, cuda or mps.")]
MinConfidence = Annotated[
    float, typer.Option("--min-confidence", min=0.0, max=1.0, help="Answer 'unsure' below this probability.")
]

# A key of ReadOptions -> its flag, the name of its value, and its help.
_READING = {
    "text": ("--text-column", "COLUMN", "The column of texts, by name or by number from 1."),
    "aspect": ("--aspect-column", "COLUMN", "The column of aspects."),
    "label": ("--label-column", "COLUMN", "The column of labels."),
    "start": ("--start-column", "COLUMN", "The column of start offsets, or of ranges such as 4:8."),
    "end": ("--end-column", "COLUMN", "The column of end offsets."),
    "category": ("--category-column", "COLUMN", "The column of aspect categories."),
    "categories": ("--category-columns", "A,B", "The columns of a sheet that has one for each category."),
    "labels": ("--labels", "OLD=NEW,...", "Rename labels, as in 0=neg,1=neu,2=pos."),
    "header": ("--header/--no-header", None, "Whether a row names the columns."),
    "delimiter": ("--delimiter", "CHAR", "What separates the cells: a character, or tab."),
    "sheet": ("--sheet", "NAME", "The sheet of a workbook."),
    "encoding": ("--encoding", "NAME", "The text encoding, such as cp1252 or gb18030."),
    "format": ("--format", "NAME", f"One of {', '.join(FORMATS)}."),
}


def with_reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command every reading option. They reach it as one keyword argument, for `read(file, **reading)`:

    @with_reading_options
    def check(file: File, *, reading: ReadOptions) -> None: ...
    """
    signature = inspect.signature(command, eval_str=True)
    parameters = [parameter for parameter in signature.parameters.values() if parameter.name != "reading"]
    for key, (flag, metavar, text) in _READING.items():
        option = typer.Option(flag, metavar=metavar, help=text, show_default=False, rich_help_panel="Reading the file")
        kind: Any = Annotated[str | None, option] if metavar else Annotated[bool | None, option]
        parameters.append(
            inspect.Parameter(f"read_{key}", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        )

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        reading = {key: value for key in _READING if (value := arguments.pop(f"read_{key}", None)) is not None}
        if "labels" in reading:
            reading["labels"] = _label_mapping(reading["labels"])
        if "categories" in reading:
            reading["categories"] = [name.strip() for name in reading["categories"].split(",")]
        command(**arguments, reading=reading)

    run.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def tell_reading(table: Table) -> None:
    """Say on standard error what was set aside, and anything else that the reader noted."""
    for remark in table.remarks():
        tell(remark)


def stream_rows(file: str | Path, reading: ReadOptions) -> Iterator[Row]:
    """The file's rows. It is opened at once, so that a refusal or the reader's notes come before any work."""
    notes: list[str] = []
    rows = stream(file, notes=notes, **reading)
    first = list(islice(rows, 1))
    for note in notes:
        tell(f"Note: {note}")
    return chain(first, rows)


def say_chosen(domains: Mapping[str, int], unfamiliar: int) -> None:
    """Which domains the model chose, when none was named."""
    say(f"Chosen:    {', '.join(f'{name} ({count:,})' for name, count in domains.items())}")
    if unfamiliar:
        say(f"Unlike every known domain: {unfamiliar:,} of them")


def _label_mapping(text: str) -> dict[str, str]:
    pairs = [pair.partition("=") for pair in text.split(",")]
    if not all(old.strip() and new.strip() for old, _, new in pairs):
        raise DataError(f"--labels takes pairs such as 0=negative,1=neutral,2=positive, not {text!r}.")
    return {old: new for old, _, new in pairs}
