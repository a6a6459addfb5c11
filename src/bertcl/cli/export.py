"""`bertcl export`."""

from pathlib import Path
from typing import Annotated

import typer

from bertcl.cli import options
from bertcl.cli.terminal import say


def export(
    model: options.ModelPath,
    domain: Annotated[str, typer.Option(help="The domain to export.", show_default=False)],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder.", show_default=False)],
    revision: options.Revision = None,
) -> None:
    """Write one domain as ONNX, with its tokenizer, its labels and an example that needs no torch."""
    from bertcl import Model

    Model.open(model, revision=revision, device="cpu").export(domain, out)
    say(f'Exported {domain!r} to {out}. Try it with:\n  python "{out / "predict.py"}" "The lens is sharp." lens')
