"""One revision, ready to run. It never changes, so any number of threads can use it."""

import warnings
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any

import torch

from bertcl.backbone import Backbone
from bertcl.errors import BertclWarning
from bertcl.method.network import Network
from bertcl.method.words import Vocabularies
from bertcl.store import Domain, Snapshot
from bertcl.tasks.base import Head, Kind

_READY_NETWORKS = 48


class Engine:
    def __init__(self, snapshot: Snapshot, backbone: Backbone) -> None:
        self.snapshot, self.backbone = snapshot, backbone
        self.tasks, self.tokenizer = snapshot.memory.tasks, backbone.tokenizer
        memory, settings = snapshot.memory, snapshot.stamp.settings

        # The closure does not refer to `self`, so an old revision is freed as soon as its last request ends.
        @lru_cache(_READY_NETWORKS)
        def network(task: int, int8: bool) -> Network:
            encoder = backbone.encoder.at("int8" if int8 else "float32")
            return Network(encoder, memory.weights(memory.tasks[task], encoder.device), settings)

        self.network = network

    def head(self, number: int, int8: bool = False) -> Head:
        """Its logits are calibrated."""
        return Head.of(self.tasks[number], self.network(number, int8), self.tasks[number].temperature)

    def answer(self, kind: Kind, inputs: Sequence[Any], domain: Domain, int8: bool = False) -> Sequence[Any]:
        return kind.decode(inputs, self.tokenizer, self.head(domain.tasks[kind.name], int8)) if inputs else []

    def labels(self, kind: Kind, domain: Domain) -> tuple[str, ...]:
        """Empty if the domain has no task of that kind."""
        return self.tasks[domain.tasks[kind.name]].labels if kind.name in domain.tasks else ()

    @cached_property
    def domains(self) -> list[Domain]:
        return list(self.snapshot.domains.values())

    @cached_property
    def vocabularies(self) -> Vocabularies:
        """The word statistics of `domains`, in their order."""
        parts = self.snapshot.memory.parts
        return Vocabularies(torch.stack([parts[f"words/{domain.task}"].tensors["counts"] for domain in self.domains]))

    def warn_if_unreadable(self, texts: Sequence[str]) -> None:
        if self.tokenizer.unreadable(texts):
            warnings.warn(
                f"The encoder {self.snapshot.stamp.settings.encoder} cannot read much of this text. For languages "
                "other than English, make a new model with the preset 'multilingual'.",
                BertclWarning,
                stacklevel=2,
            )
