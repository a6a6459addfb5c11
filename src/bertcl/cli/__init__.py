"""The `bertcl` command. What is slow to import is imported where it is used, so that every command starts at once."""

import io
import logging
import sys
import traceback
import warnings
from typing import Annotated

import typer

from bertcl.cli import analyze, bench, check, demo, evaluate, label, learn, manage, predict, publish, report
from bertcl.cli.mistakes import forgiving
from bertcl.cli.terminal import TELLER, say, tell
from bertcl.core.errors import BertclError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

_ANSWERING = (demo.demo, check.check, label.label, learn.learn, predict.predict, evaluate.evaluate, analyze.analyze)
_MANAGING = (manage.info, manage.pin, manage.unpin, manage.remove, manage.rollback, manage.prune)
for _command in (*_ANSWERING, *_MANAGING, publish.bundle, publish.export, publish.serve, bench.bench, report.report):
    app.command("eval" if _command is evaluate.evaluate else None)(forgiving(_command))


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        say(f"bertcl {version('bertcl')}")
        raise typer.Exit


_VERSION = typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")


@app.callback()
def _bertcl(_: Annotated[bool, _VERSION] = False) -> None:
    """Aspect sentiment that learns one review domain after another."""
    logging.getLogger("bertcl").addHandler(TELLER)
    logging.getLogger("uvicorn").addHandler(TELLER)
    logging.getLogger("bertcl").setLevel(logging.INFO)


def main() -> None:
    """Run the command line. Typer itself ends quietly on Ctrl-C, with status 130, and on a closed pipe."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a pipe on Windows would take the system's code page
            stream.reconfigure(encoding="utf-8", errors="replace")
    warnings.showwarning = lambda message, *_, **__: tell(f"Warning: {message}")
    try:
        app(prog_name="bertcl", windows_expand_args=False)  # It would expand $$, %VAR% and * inside --text.
    except (BertclError, OSError) as error:
        tell(f"Error: {error}")
        sys.exit(2)
    except Exception:  # Python would exit with 1, which a script takes for an alert.
        traceback.print_exc()
        sys.exit(2)
