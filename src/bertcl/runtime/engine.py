"""One revision, ready to run. It never changes, so any number of threads can use it."""

import copy
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Self

import numpy as np

from bertcl.core.errors import BertclWarning
from bertcl.core.results import OnProgress
from bertcl.data.language import reads
from bertcl.runtime.rows import Encoding, chunks
from bertcl.runtime.scores import Scorer, calibrated, normalized
from bertcl.runtime.tokens import Tokenizer
from bertcl.runtime.words import BUCKETS, Vocabularies
from bertcl.store import Domain, Snapshot
from bertcl.store.memory import Memory, Task

POLARITY, OPINIONS, TERMS, CATEGORIES = "polarity", "opinions", "terms", "categories"
TRAITS, VECTORS = "traits", "vectors"

Readout = Callable[[np.ndarray | None], np.ndarray]
"""A task's logits for one row, before calibration: of each token, or of each mean that a `pooling` takes."""


class Engine(ABC):
    """A subclass runs the networks, in torch or as the ready graph, and does nothing with their logits."""

    def __init__(self, snapshot: Snapshot, tokenizer: Tokenizer) -> None:
        self.snapshot, self.tokenizer, self.tasks = snapshot, tokenizer, snapshot.memory.tasks
        self.progress: OnProgress | None = None
        shared = [domain for domain in snapshot.domains.values() if not domain.private]
        self.domains = shared or [*filter(None, [snapshot.start])]
        """Those that answer when none is named. Until a model has a shared one, that is the ready model's."""
        self._vocabularies = cache(partial(_vocabularies, snapshot.memory, self.domains))

    @abstractmethod
    def logits(self, task: Task, rows: Sequence[Encoding], int8: bool) -> np.ndarray:
        """-> [rows, labels], or [tokens, labels] for rows with no reads"""

    @abstractmethod
    def passes(self, tasks: Sequence[Task], rows: Sequence[Encoding], int8: bool) -> Iterator[list[Readout]]:
        """For each row, a readout of each task."""

    def meanings(self, rows: Sequence[Encoding]) -> np.ndarray:
        """The mean of the vectors of each row's words. -> [rows, dimensions]"""
        task = self.task(VECTORS, self.snapshot.start or self.domains[0])
        read = [replace(row, reads=(range(1, max(2, len(row.ids) - 1)),)) for row in rows]
        return self.logits(task, read, False) if rows else np.zeros((0, len(task.labels)), np.float32)

    def mixed(self, tasks: Sequence[Task], rows: Sequence[Encoding], int8: bool) -> Iterator[np.ndarray]:
        """Each row's logits from its own task. -> for each, [1, labels]"""
        return (self.logits(task, [row], int8) for task, row in zip(tasks, rows, strict=True))

    def reporting(self, progress: OnProgress | None) -> Self:
        """The same engine, which calls `progress` before each batch. An exception from that stops the work."""
        if progress is None:
            return self
        twin = copy.copy(self)
        twin.progress = progress
        return twin

    def batches(self, rows: Sequence[Encoding]) -> Iterator[slice]:
        for part in chunks(rows):
            if self.progress:
                self.progress("rows", part.start, len(rows))
            yield part

    def scorer(self, kind: str, domain: Domain, int8: bool) -> Scorer:
        task = self.task(kind, domain)
        return Scorer(task.labels, lambda rows: calibrate(task, self.logits(task, rows, int8)))

    def task(self, kind: str, domain: Domain) -> Task:
        return self.tasks[self.snapshot.tasks_of(domain)[kind]]

    def labels(self, kind: str, domain: Domain) -> tuple[str, ...]:
        """Empty if the domain has no task of that kind."""
        return self.task(kind, domain).labels if kind in self.snapshot.tasks_of(domain) else ()

    def needs_heading_rules(self, domain: Domain) -> bool:
        """Whether it finds opinions without having learned, as the ready model has, what a heading says of them."""
        return bool(self.labels(OPINIONS, domain)) and not self.labels(VECTORS, domain)

    def embed(self, phrases: Sequence[str]) -> np.ndarray:
        """A vector of length one for each. -> [phrases, dimensions]"""
        tokenizer, distinct = self.tokenizer, sorted(set(phrases), key=lambda phrase: (len(phrase), phrase))
        rows = [tokenizer.plain(each.ids[: tokenizer.max_tokens - 2]) for each in tokenizer.split(distinct)]
        place = {phrase: index for index, phrase in enumerate(distinct)}
        return normalized(self.meanings(rows))[[place[phrase] for phrase in phrases]]

    def domain(self, name: str) -> Domain:
        return self.snapshot.domains.get(name) or self.domains[0]

    @property
    def vocabularies(self) -> Vocabularies:
        """The word statistics of `domains`, in their order. They are read at first use."""
        return self._vocabularies()

    def reads(self, domain: Domain, text: str, language: str | None) -> bool:
        def familiarity() -> list[float]:
            counts = self.snapshot.memory.parts[f"words/{domain.task}"].arrays["counts"]
            (tokens,), most = self.tokenizer.split([text]), max(1, int(counts.max()))
            return [int(counts[each % BUCKETS]) / most * (each != self.tokenizer.unknown) for each in set(tokens.ids)]

        return reads(language, self.tokenizer.vocabulary, familiarity)

    def warn_if_unreadable(self, texts: Sequence[str]) -> None:
        if self.tokenizer.unreadable(texts):
            warnings.warn(
                f"The encoder {self.snapshot.stamp.settings.encoder} cannot read much of this text. For languages "
                "other than English, use the ready model, or a new model of the default preset: they are multilingual.",
                BertclWarning,
                stacklevel=2,
            )


def calibrate(task: Task, logits: np.ndarray) -> np.ndarray:
    return calibrated(logits, np.array(task.offsets, np.float32), task.temperature)


def _vocabularies(memory: Memory, domains: Sequence[Domain]) -> Vocabularies:
    return Vocabularies([memory.parts[f"words/{domain.task}"].arrays["counts"] for domain in domains])
