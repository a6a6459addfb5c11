"""One revision, ready to run. It never changes, so any number of threads can use it."""

import warnings
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Protocol

import torch
from torch import Tensor

from bertcl.backbone import Backbone
from bertcl.errors import BertclWarning, require
from bertcl.nn.batch import Row
from bertcl.nn.network import Network
from bertcl.nn.words import Vocabularies
from bertcl.store import Domain, Snapshot

_READY_NETWORKS = 48


class Runner(Protocol):
    def logits(self, rows: Sequence[Row]) -> Tensor: ...


class Engine:
    def __init__(self, snapshot: Snapshot, backbone: Backbone) -> None:
        self.snapshot, self.backbone = snapshot, backbone
        self.tasks, self.tokenizer = snapshot.memory.tasks, backbone.tokenizer
        memory, settings = snapshot.memory, snapshot.stamp.settings

        # The closure does not refer to `self`, so an old revision is freed as soon as its last request ends.
        @lru_cache(_READY_NETWORKS)
        def runner(task: int, int8: bool) -> Runner:
            weights = memory.weights(memory.tasks[task], backbone.encoder.device)
            network = Network(backbone.encoder, weights, settings)
            if not int8:
                return network
            require("onnx", "onnx", "onnxruntime")
            from bertcl.onnx.int8 import Int8Network

            return Int8Network(network)

        self.runner = runner

    def logits(self, task: int, rows: Sequence[Row], int8: bool = False) -> Tensor:
        """Calibrated logits. -> [rows or tokens, labels]"""
        record = self.tasks[task]
        return (self.runner(task, int8).logits(rows) + torch.tensor(record.offsets)) / record.temperature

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
