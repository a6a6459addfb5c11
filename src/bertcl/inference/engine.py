"""One revision, ready to run. It never changes, so any number of threads can use it."""

import copy
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial
from itertools import groupby
from typing import Any, Self

import torch
from torch import Tensor
from torch.nn import functional as F

from bertcl.backbone import Backbone
from bertcl.data.language import reads
from bertcl.encoders.batch import Encoding, chunks
from bertcl.errors import BertclWarning
from bertcl.method.memory import TRUNK, Memory
from bertcl.method.mixed import mixed_logits
from bertcl.method.network import Network
from bertcl.method.words import BUCKETS, Vocabularies
from bertcl.output.results import OnProgress
from bertcl.store import Domain, Snapshot
from bertcl.tasks.base import Head, Kind

_READY_NETWORKS = 48


class Engine:
    def __init__(self, snapshot: Snapshot, backbone: Backbone) -> None:
        backbone = backbone.with_trunk(snapshot.memory.parts.get(TRUNK))
        self.snapshot, self.backbone = snapshot, backbone
        self.progress: OnProgress | None = None
        self.tasks, self.tokenizer = snapshot.memory.tasks, backbone.tokenizer
        memory, settings = snapshot.memory, snapshot.stamp.settings

        # The closure does not refer to `self`, so an old revision is freed as soon as its last request ends.
        @lru_cache(_READY_NETWORKS)
        def network(task: int, int8: bool) -> Network:
            encoder = backbone.encoder.at("int8" if int8 else "float32")
            return Network(encoder, memory.weights(memory.tasks[task], encoder.device), settings)

        self.network = network
        shared = [domain for domain in snapshot.domains.values() if not domain.private]
        self.domains = shared or [*filter(None, [snapshot.start])]
        """Those that answer when none is named. Until a model has a shared one, that is the ready model's."""
        self._vocabularies = cache(partial(_vocabularies, memory, self.domains))

    def reporting(self, progress: OnProgress | None) -> Self:
        """The same engine, which calls `progress` before each batch. An exception from that stops the work."""
        if progress is None:
            return self
        twin = copy.copy(self)
        twin.progress = progress
        return twin

    def watched(self, parts: Iterable[slice], rows: int) -> Iterator[slice]:
        for part in parts:
            if self.progress:
                self.progress("rows", part.start, rows)
            yield part

    def head(self, number: int, int8: bool = False) -> Head:
        """Its logits are calibrated."""
        head = Head.of(self.tasks[number], self.network(number, int8), self.tasks[number].temperature)

        def logits(rows: Sequence[Encoding]) -> Tensor:
            return torch.cat([head.logits(rows[part]) for part in self.watched(chunks(rows), len(rows))])

        return replace(head, logits=logits)

    def answer(self, kind: Kind, inputs: Sequence[Any], domain: Domain, int8: bool = False) -> Sequence[Any]:
        return kind.decode(inputs, self.tokenizer, self.head(self.task(kind, domain), int8)) if inputs else []

    def mixed(self, numbers: Sequence[int], rows: Sequence[Encoding], int8: bool) -> Iterator[Tensor]:
        """Each row's calibrated logits from the task of its number. Rows of any tasks share the encoder's passes."""
        for part in self.watched(chunks(rows), len(rows)):
            runs = groupby(zip(numbers[part], rows[part], strict=True), key=lambda pair: pair[0])
            asked = [(self.tasks[number], [row for _, row in its]) for number, its in runs]
            answers = mixed_logits([(self.network(task.id, int8), its) for task, its in asked])
            for (task, _), logits in zip(asked, answers, strict=True):
                yield from (logits + torch.tensor(task.offsets)) / task.temperature

    def task(self, kind: Kind, domain: Domain) -> int:
        return self.snapshot.tasks_of(domain)[kind.name]

    def labels(self, kind: Kind, domain: Domain) -> tuple[str, ...]:
        """Empty if the domain has no task of that kind."""
        return self.tasks[self.task(kind, domain)].labels if kind.name in self.snapshot.tasks_of(domain) else ()

    @torch.no_grad()
    def embed(self, phrases: Sequence[str]) -> Tensor:
        """The mean of the stock encoder's states, of length one. -> [phrases, hidden], on the CPU"""
        encoder, distinct = self.backbone.stock, sorted(set(phrases), key=lambda phrase: (len(phrase), phrase))
        rows = [
            self.tokenizer.plain(each.ids[: self.tokenizer.max_tokens - 2]) for each in self.tokenizer.split(distinct)
        ]
        vectors = [torch.zeros(0, encoder.hidden)]
        for part in self.watched(chunks(rows), len(rows)):
            states = encoder(batch := encoder.batch(rows[part]))[batch.tokens].cpu()
            vectors += [each.mean(0, keepdim=True) for each in states.split([len(row.ids) for row in rows[part]])]
        place = {phrase: index for index, phrase in enumerate(distinct)}
        return F.normalize(torch.cat(vectors))[[place[phrase] for phrase in phrases]]

    def domain(self, name: str) -> Domain:
        return self.snapshot.domains.get(name) or self.domains[0]

    @property
    def vocabularies(self) -> Vocabularies:
        """The word statistics of `domains`, in their order. They are read at first use."""
        return self._vocabularies()

    def reads(self, domain: Domain, text: str, language: str | None) -> bool:
        def familiarity() -> list[float]:
            counts = self.snapshot.memory.parts[f"words/{domain.task}"].tensors["counts"]
            (tokens,), most = self.tokenizer.split([text]), max(1, int(counts.max()))
            return [int(counts[each % BUCKETS]) / most * (each != self.tokenizer.unknown) for each in set(tokens.ids)]

        return reads(language, self.tokenizer.backend.get_vocab_size(), familiarity)

    def warn_if_unreadable(self, texts: Sequence[str]) -> None:
        if self.tokenizer.unreadable(texts):
            warnings.warn(
                f"The encoder {self.snapshot.stamp.settings.encoder} cannot read much of this text. For languages "
                "other than English, label some rows and make a model with `bertcl learn --preset multilingual`.",
                BertclWarning,
                stacklevel=2,
            )


def _vocabularies(memory: Memory, domains: Sequence[Domain]) -> Vocabularies:
    return Vocabularies(torch.stack([memory.parts[f"words/{domain.task}"].tensors["counts"] for domain in domains]))
