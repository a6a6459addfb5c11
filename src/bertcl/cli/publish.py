"""`bertcl export`, `bundle` and `serve`."""

from pathlib import Path
from typing import Annotated

import typer

from bertcl import pipelines
from bertcl.cli import options
from bertcl.cli.terminal import say


def export(
    model: options.ModelPath,
    domain: Annotated[str, typer.Option(help="The domain to export.", show_default=False)],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder.", show_default=False)],
    revision: options.Revision = None,
    int8: Annotated[bool, typer.Option("--int8", help="Round the weights of its products to 8 bits.")] = False,
) -> None:
    """Write one domain as ONNX, with its tokenizer, its labels and an example that needs no torch."""
    options.opener(model, revision, "cpu")().export(domain, out, int8=int8)
    say(f'Exported {domain!r} to {out}. Try it with:\n  python "{out / "predict.py"}" "The lens is sharp." lens')


def bundle(
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder.", show_default=False)],
    model: Annotated[Path | None, typer.Argument(metavar="[MODEL]", help="Without it, the ready model.")] = None,
    revision: options.Revision = None,
    private: Annotated[
        list[str] | None, typer.Option(metavar="DOMAIN", help="Put this private domain in. It can be repeated.")
    ] = None,
) -> None:
    """Write a model with its encoder as one folder, for a machine with no network."""
    pipelines.bundle(model, out, revision=revision, private=private or ())
    say(f"Wrote {out}. Copy it anywhere, and give it as MODEL to any command. It needs no network.")


def serve(
    model: options.OptionalModel = None,
    port: options.Port = 8000,
    host: options.Host = "127.0.0.1",
    token: options.Token = None,
    workers: Annotated[int, typer.Option(min=1, help="Batches that run at once. They share the cores.")] = 2,
    max_body_bytes: Annotated[int | None, typer.Option(min=1, help="Answer 413 to a larger request.")] = None,
    max_items: Annotated[int | None, typer.Option(min=1, help="Answer 422 to a request with more items.")] = None,
    max_queue: Annotated[int | None, typer.Option(min=1, help="Answer 429 while this many requests wait.")] = None,
    int8: options.Int8 = False,
    preset: options.ReadyPreset = None,
    revision: options.Revision = None,
    device: options.Device = None,
) -> None:
    """Answer for every domain over HTTP, with a web page. New revisions are taken up as they are saved."""
    from bertcl import serve as server

    given = {"body_bytes": max_body_bytes, "items": max_items, "queue": max_queue}
    limits = server.Limits(**{name: value for name, value in given.items() if value is not None})
    opened = options.opener(options.model_or_ready(model, preset), revision, device)()
    server.serve(opened, host, port, token=token, limits=limits, workers=workers, int8=int8)
