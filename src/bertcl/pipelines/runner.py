"""The one way through a whole file: it is read once, before any work, and then answered a batch at a time."""

import os
import pickle
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Generic, TypeAlias

import bertcl
from bertcl import ready
from bertcl.core import arguments
from bertcl.core.errors import log
from bertcl.core.example import POLARITIES
from bertcl.core.results import OnProgress
from bertcl.core.review import NOT_MENTIONED, Row, fill
from bertcl.data import ReadOptions
from bertcl.data.reading import tell_notes

Opener: TypeAlias = "bertcl.Model | str | os.PathLike[str] | Callable[[], bertcl.Model]"
"""A model, its folder, or a function that opens one. It is opened once the files are known to be usable."""

_ROWS_AT_ONCE = 512  # Enough for the model to batch texts of like length, and little to lose to an interruption.
_CHARACTERS_AT_ONCE = 200_000  # The same, for long reviews.
_BYTES_IN_MEMORY = 1_000_000  # A few rows need no temporary folder.


class Spool(Generic[Row]):
    """Rows that wait on the disk, to be gone through as often as needed."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115 (It lives as long as this object.)
        self._batches = self.count = self.usable = 0
        weakref.finalize(self, self._file.close)

    def read(self, stream: Callable[..., Iterable[Row]], source: Any, reading: ReadOptions) -> int:
        """Add a source's rows, and count them. The notes on a file are told, and a bad one is refused, at once."""
        before, notes = self.count, list[str]()
        self.extend(stream(source, notes=notes, **reading))
        tell_notes(notes if file_of(source) else ())
        return self.count - before

    def extend(self, rows: Iterable[Row]) -> None:
        for batch in batches(rows):
            pickle.dump(batch, self._file)
            self._batches += 1
            self.count += len(batch)
            self.usable += sum(not row.error for row in batch)

    def batches(self) -> Iterator[list[Row]]:
        self._file.seek(0)
        return (pickle.load(self._file) for _ in range(self._batches))

    def __iter__(self) -> Iterator[Row]:
        return (row for batch in self.batches() for row in batch)


def run(
    rows: Spool[Row], ask: Callable[[list[Row]], Sequence[Any]], progress: OnProgress | None = None
) -> Iterator[Row]:
    """Each row with its answer, in order."""
    return watched((fill(ask, batch) for batch in rows.batches()), rows.count, progress)


def watched(answered: Iterable[list[Row]], total: int, progress: OnProgress | None) -> Iterator[Row]:
    """The rows of batches that are being answered. It reports progress, and at the end how many had no answer."""
    done, failed, report = 0, 0, arguments.progress(progress) or (lambda *_: None)
    report("", done, total)
    for batch in answered:
        done += len(batch)
        failed += sum(bool(row.error) for row in batch)
        report("", done, total)
        yield from batch
    if failed:
        log.info(f"{failed:,} of {done:,} rows have no answer. In JSON and in tables, each one's error says why.")


def shown(rows: Iterable[Row], *watchers: Any) -> Iterator[Row]:
    """Show each row, as it passes, to the watchers that are not None."""
    for row in rows:
        for watcher in filter(None, watchers):
            watcher(row)
        yield row


def batches(rows: Iterable[Row]) -> Iterator[list[Row]]:
    batch, characters = [], 0
    for row in rows:
        batch.append(row)
        characters += len(row.text)
        if len(batch) == _ROWS_AT_ONCE or characters >= _CHARACTERS_AT_ONCE:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def opened(model: Opener) -> "bertcl.Model":
    if isinstance(model, str | os.PathLike):
        return bertcl.Model.open(model)
    return model() if callable(model) else model


def file_of(source: Any) -> str | None:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else None


def labels_of(model: "bertcl.Model", domain: str | None, aspects: Sequence[str] | None = None) -> list[str]:
    """Those that an answer may have. A model with no shared domain answers as the ready one does."""
    if domain is None or (domain == ready.DOMAIN and domain not in model.names):
        domains = [info for info in model.domains.values() if not info.private]
    else:
        domains = [model.domain(domain)]
    labels = list(dict.fromkeys(label for info in domains for label in info.labels)) or list(POLARITIES)
    return [*labels, NOT_MENTIONED] if aspects else labels
