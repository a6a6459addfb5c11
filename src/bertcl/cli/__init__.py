"""The `bertcl` command. Each command imports torch inside its function, so that `check` and `--help` start at once."""

import io
import sys
import warnings
from importlib.metadata import version
from typing import Annotated

import typer

from bertcl.cli import analyze, bench, check, demo, export, learn, manage, predict, report, serve
from bertcl.cli.terminal import say, tell
from bertcl.errors import BertclError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

app.command()(demo.demo)
app.command()(check.check)
app.command()(learn.learn)
app.command()(predict.predict)
app.command("eval")(predict.evaluate)
app.command()(analyze.analyze)
app.command()(manage.info)
app.command()(manage.pin)
app.command()(manage.unpin)
app.command()(manage.remove)
app.command()(manage.rollback)
app.command()(export.export)
app.command()(serve.serve)
app.command()(bench.bench)
app.command()(report.report)


def _print_version(wanted: bool) -> None:
    if wanted:
        say(f"bertcl {version('bertcl')}")
        raise typer.Exit


@app.callback()
def _bertcl(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Aspect sentiment that learns one review domain after another."""


def main() -> None:
    """Run the command line. Typer itself ends quietly on Ctrl-C, with status 130, and on a closed pipe."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a pipe on Windows would take the system's code page
            stream.reconfigure(encoding="utf-8", errors="replace")
    warnings.showwarning = lambda message, *_, **__: tell(f"Warning: {message}")
    try:
        app(prog_name="bertcl")
    except (BertclError, OSError) as error:
        tell(f"Error: {error}")
        sys.exit(2)
