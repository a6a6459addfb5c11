"""`bertcl label`"""

from pathlib import Path
from typing import Annotated

import typer

from bertcl.cli import options
from bertcl.data import ReadOptions


@options.with_reading_options
def label(
    model: options.ModelPath,
    file: options.File,
    domain: Annotated[str, typer.Option(help="The domain to teach, new or known.", show_default=False)],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep the decisions here, not in DOMAIN-labels beside FILE.")
    ] = None,
    private: Annotated[bool, typer.Option("--private", help="It teaches no other, and answers only by name.")] = False,
    port: options.Port = 8001,
    host: options.Host = "127.0.0.1",
    token: options.Token = None,
    device: options.Device = None,
    *,
    reading: ReadOptions,
) -> None:
    """Correct the model's suggestions for a file of reviews on a web page, and teach it what you decide."""
    from bertcl.pipelines.labelling import label_file
    from bertcl.serve import serve_labelling

    with label_file(model, file, domain, out=out, private=private, device=device, **reading) as labelling:
        serve_labelling(labelling, host, port, token=token)
