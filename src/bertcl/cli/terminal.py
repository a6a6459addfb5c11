"""Results to standard output, everything else to standard error, and nothing from a user's text ever interpreted."""

import logging
import os
import re
import sys
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any, TextIO

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from rich.table import Table
from rich.text import Text

from bertcl.core.pages import CONTROL
from bertcl.core.results import OnProgress
from bertcl.output.writers import to_json

_CONTROL = re.compile(rf"\t|{CONTROL}")
_FIGURES = re.compile(r"(to|[\d\W])*")  # such as 1,200 or 5% to 9%
_SECONDS_BETWEEN_LOG_LINES = 15
_OUTLASTING = threading.Event()


def safe(text: object) -> str:
    """The text with each control character spelled out, as in `\\x1b`."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], str(text))


def shorten(text: str, width: int = 80) -> str:
    text = " ".join(text.split())
    return text if len(text) <= width else text[: width - 1] + "…"


def say(text: object = "") -> None:
    _print(safe(text), sys.stdout)


def say_json(value: Any) -> None:
    say(to_json(value))  # What is left to spell out, JSON spells in the same way.


def tell(text: object = "") -> None:
    _print(safe(text), sys.stderr)


@contextmanager
def outlasting_the_reader() -> Iterator[None]:
    """Go on working if standard output is closed, as by `head`. A closed standard error never stops the work."""
    _OUTLASTING.set()
    try:
        yield
    finally:
        _OUTLASTING.clear()


def _print(line: str, stream: TextIO) -> None:
    try:
        print(line, file=stream, flush=True)
    except BrokenPipeError:
        if stream is sys.stdout and not _OUTLASTING.is_set():
            raise
        with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), stream.fileno())


class _Teller(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(self.format(record))


TELLER = _Teller()


def say_chosen(domains: Mapping[str, int], unfamiliar: int) -> None:
    """Which domains the model chose, when none was named."""
    say(f"Chosen:    {', '.join(f'{name} ({count:,})' for name, count in domains.items())}")
    if unfamiliar:
        say(f"Unlike every known domain: {unfamiliar:,} of them")


def say_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a table, with each column of figures aligned to the right."""
    table, cells = Table(box=None, pad_edge=False), [["" if it is None else safe(it) for it in row] for row in rows]
    for name, *column in zip(header, *cells, strict=True):
        is_figures = all(map(_FIGURES.fullmatch, column))
        table.add_column(Text(safe(name)), justify="right" if is_figures else "left", overflow="fold")
    for row in cells:
        table.add_row(*map(Text, row))
    with (console := Console(width=None if sys.stdout.isatty() else 200)).capture() as drawn:
        console.print(table)
    _print("\n".join(map(str.rstrip, drawn.get().splitlines())), sys.stdout)


@contextmanager
def progress_bar(description: str) -> Iterator[OnProgress]:
    """A terminal gets a bar with the rate and time left, and a log some lines."""
    is_live = sys.stderr.isatty()
    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TextColumn("{task.fields[rate]}"),
        TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    )
    task, current, logged = bar.add_task(safe(description), total=None, rate=""), None, time.monotonic()
    began, first = logged, 0

    def update(stage: str, done: int, total: int | None) -> None:
        nonlocal task, current, logged, began, first
        title, now = safe(f"{description}: {stage}" if stage else description), time.monotonic()
        if stage != current:
            bar.remove_task(task)
            task, current, began, first = bar.add_task(title, total=total, completed=done, rate=""), stage, now, done
        speed = (done - first) / (now - began) if now > began + 1 and done > first + 1 else 0
        rate = f"{speed:,.{1 if speed < 10 else 0}f} a second" if speed else ""
        bar.update(task, completed=done, total=total, rate=rate)
        if not is_live and now - logged > _SECONDS_BETWEEN_LOG_LINES:
            left, logged = f"{(total - done) / speed:,.0f} s left" if total and speed else "", now
            count = f" {done:,} of {total:,}" if total else f" {done:,}" * (done > 0)
            tell(", ".join(filter(None, (title + count, rate, left))))

    with bar if is_live else nullcontext():
        yield update
