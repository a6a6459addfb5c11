"""The rows of a file on their way through a model. Some of them cannot be used."""

import logging
import os
import pickle
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any, TypeAlias, TypeVar

import bertcl
from bertcl import ready
from bertcl.core import arguments
from bertcl.core.example import POLARITIES
from bertcl.core.results import OnProgress
from bertcl.data import InputRow, ReadOptions

log = logging.getLogger("bertcl")

Answer = TypeVar("Answer")
Opener: TypeAlias = "bertcl.Model | str | os.PathLike[str] | Callable[[], bertcl.Model]"
"""A model, its folder, or a function that opens one. It is opened once the files are known to be usable."""

# Enough for the model to batch texts of like length, and little to lose to an interruption.
_ROWS_AT_ONCE, _CHARACTERS_AT_ONCE = 512, 200_000


def open_rows(
    stream: Callable[..., Iterator[InputRow]],
    source: Any,
    reading: ReadOptions,
    check: Callable[[Iterable[InputRow]], None] | None = None,
) -> tuple[Iterator[InputRow], int | None]:
    """The rows, and their number if it can be known. A refusal, also by `check`, and any notes come before any work."""
    if not file_of(source):
        rows = stream(source, **reading)
        held = list(islice(rows, None if check else 1))
        if check:
            check(held)
        return chain(held, rows), len(held) if check else None
    notes: list[str] = []
    spool = _Spool(stream(source, notes=notes, **reading))
    for note in dict.fromkeys(notes):
        log.info("Note: %s", note)
    if check:
        check(spool)
    return iter(spool), spool.count


class _Spool:
    """Rows that were parsed once, and wait on the disk to be gone through again."""

    def __init__(self, rows: Iterable[InputRow]) -> None:
        self._file, self.count = tempfile.TemporaryFile(), 0  # noqa: SIM115 (It lives as long as this object.)
        weakref.finalize(self, self._file.close)
        for batch in batches(rows):
            pickle.dump(batch, self._file)
            self.count += len(batch)

    def __iter__(self) -> Iterator[InputRow]:
        self._file.seek(0)
        while self._file.peek(1):
            yield from pickle.load(self._file)


def opened(model: Opener) -> "bertcl.Model":
    if isinstance(model, str | os.PathLike):
        return bertcl.Model.open(model)
    return model() if callable(model) else model


def file_of(source: Any) -> str | None:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else None


def labels_of(model: "bertcl.Model", domain: str | None) -> list[str]:
    """Those that an answer may have. A model with no shared domain answers as the ready one does."""
    if domain is None or (domain == ready.DOMAIN and domain not in model.names):
        domains = [info for info in model.domains.values() if not info.private]
    else:
        domains = [model.domain(domain)]
    return list(dict.fromkeys(label for info in domains for label in info.labels)) or list(POLARITIES)


def batches(rows: Iterable[InputRow]) -> Iterator[list[InputRow]]:
    batch, characters = [], 0
    for row in rows:
        batch.append(row)
        characters += len(row.text)
        if len(batch) == _ROWS_AT_ONCE or characters >= _CHARACTERS_AT_ONCE:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def answer(
    batch: list[InputRow], ask: Callable[[list[InputRow]], list[Answer]]
) -> list[tuple[InputRow, Answer | None]]:
    """Each row with its answer, or with None if it has an error."""
    usable = [row for row in batch if row.example]
    answers = iter(ask(usable) if usable else ())
    return [(row, next(answers) if row.example else None) for row in batch]


def watched(
    answers: Iterable[tuple[InputRow, Answer]], total: int | None, progress: OnProgress | None
) -> Iterator[tuple[InputRow, Answer]]:
    """Report progress, and say at the end how many rows had none."""
    done, failed, progress = 0, 0, arguments.progress(progress)
    if progress:
        progress("", done, total)
    for done, (row, result) in enumerate(answers, 1):
        failed += result is None
        if progress:
            progress("", done, total)
        yield row, result
    if failed:
        log.info(f"{failed:,} of {done:,} rows have no answer. In JSON and in tables, each one's error says why.")


def shown(answers: Iterable[tuple[InputRow, Answer]], *watchers: Any) -> Iterator[tuple[InputRow, Answer]]:
    """Show each answer, as it passes, to the watchers that are not None."""
    for row, result in answers:
        for watcher in filter(None, watchers):
            watcher(row, result)
        yield row, result
