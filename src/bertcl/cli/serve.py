"""`bertcl serve`."""

import logging
from typing import Annotated

import typer

from bertcl.cli import options
from bertcl.cli.terminal import tell


def serve(
    model_path: options.ModelPath,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    host: Annotated[str, typer.Option(help="The address to listen on. Any but loopback needs a token.")] = "127.0.0.1",
    token: Annotated[
        str | None, typer.Option(envvar="BERTCL_TOKEN", help="What clients must send. The variable is the safer way.")
    ] = None,
    workers: Annotated[int, typer.Option(min=1, help="Batches that run at once. They share the cores.")] = 2,
    max_body_bytes: Annotated[int | None, typer.Option(min=1, help="Answer 413 to a larger request.")] = None,
    max_items: Annotated[int | None, typer.Option(min=1, help="Answer 422 to a request with more items.")] = None,
    max_queue: Annotated[int | None, typer.Option(min=1, help="Answer 429 while this many requests wait.")] = None,
    int8: options.Int8 = False,
    revision: options.Revision = None,
    device: options.Device = None,
) -> None:
    """Answer for every domain over HTTP, with a web page. New revisions are taken up as they are saved."""
    from bertcl import Model
    from bertcl import serve as server

    model = Model.open(model_path, revision=revision, device=device)
    given = {"body_bytes": max_body_bytes, "items": max_items, "queue": max_queue}
    limits = server.Limits(**{name: value for name, value in given.items() if value is not None})
    logging.getLogger().addHandler(_Teller())
    logging.getLogger("bertcl").setLevel(logging.INFO)
    server.serve(model, host, port, token=token, limits=limits, workers=workers, int8=int8)


class _Teller(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(self.format(record))
