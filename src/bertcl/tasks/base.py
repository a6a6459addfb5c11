"""What a kind of task provides. The loop, the store and the engine know nothing else of it."""

import math
import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, Self

import torch
from torch import Tensor

from bertcl import samples
from bertcl.core.example import Example
from bertcl.core.settings import Settings
from bertcl.data import Table, read
from bertcl.method.adapter import Weights
from bertcl.method.network import Network
from bertcl.runtime.rows import Encoding
from bertcl.runtime.scores import Scorer
from bertcl.runtime.tokens import Tokenizer
from bertcl.store.memory import Task

# In an update, few rows are repeated until they fill this many places of an epoch, and at most this many times.
_PLACES, _REPEATS = 120, 4


@dataclass(frozen=True)
class Context:
    tokenizer: Tokenizer
    settings: Settings
    rng: Callable[[], random.Random]


@dataclass(frozen=True)
class Head:
    """A learned task, as its kind sees it."""

    labels: tuple[str, ...]
    offsets: tuple[float, ...]
    logits: Callable[[Sequence[Encoding]], Tensor]
    """With the offsets added. -> [rows, labels], or [tokens, labels] for rows with no reads"""
    temperature: float = 1.0

    @classmethod
    def of(cls, task: Task, network: Network) -> Self:
        offsets = torch.tensor(task.offsets)
        return cls(task.labels, task.offsets, lambda rows: network.logits(rows) + offsets, task.temperature)

    def probabilities(self, rows: Sequence[Encoding]) -> Tensor:
        return (self.logits(rows) / self.temperature).softmax(1)

    @property
    def scorer(self) -> Scorer:
        return Scorer(self.labels, lambda rows: self.logits(rows).numpy())


@dataclass(frozen=True, kw_only=True)
class Dataset(ABC):
    """Encoded rows, and what should be answered for them."""

    rows: Sequence[Encoding]
    labels: Sequence[str]
    """A name for each row of the head."""
    offsets: Tensor  # [labels]: added to the logits when answering
    update_rate: float = 0.4
    """The learning rate when this updates a task, as a share of a new task's."""

    @abstractmethod
    def loss(self, logits: Tensor, picked: Sequence[int]) -> Tensor:
        """`logits` are for the `picked` rows, without offsets."""

    def head(self, hidden: int) -> Weights:
        features = hidden * max(1, len(self.rows[0].reads))
        return {"head_weight": torch.zeros(len(self.labels), features), "head_bias": torch.zeros(len(self.labels))}


class Kind(ABC):
    name: str

    @abstractmethod
    def items(self, table: Table, learned: Collection[str]) -> Sequence[Any]:
        """What the table has to teach, which may be nothing. `learned` are the kinds that the domain has already."""

    @abstractmethod
    def encode(self, items: Sequence[Any], context: Context) -> Dataset: ...

    def rehearse(self, items: Sequence[Any], context: Context, old: Head) -> Dataset:
        """The dataset of an update, which also holds the task to its `old` answers."""
        return self.encode(items, context)

    def corrections(self, items: Sequence[Any], context: Context) -> tuple[list[Encoding], list[str]]:
        """An update's items as rows with one label each, if correction units can hold them."""
        return [], []

    @abstractmethod
    def decode(self, inputs: Sequence[Any], tokenizer: Tokenizer, head: Head) -> Sequence[Any]:
        """One answer for each input."""

    @abstractmethod
    def score(self, items: Sequence[Any], answers: Sequence[Any]) -> float:
        """From 0 to 1."""

    def kept(self, items: int, settings: Settings) -> float:
        """The share of its training that a task keeps, when it started as another and had so many items."""
        return 1.0

    def holds(self, items: Sequence[Any], tokenizer: Tokenizer, head: Head) -> float:
        """How much of what the items teach is in the head's answers, from 0 to 1. It is asked if `kept` is small."""
        return 1.0

    def tuned(self, settings: Settings) -> Settings:
        """Domains disagree on what is worth finding, so such a task reads others' capsules but never moves them."""
        epochs = settings.extract_epochs
        return settings.change(epochs=epochs, small_epochs=epochs, coupled_rate=0, unit_rate=1)


def probes() -> list[Example]:
    """Texts on which an update rehearses its old answers. Their labels are not used."""
    return [example for path in samples.DOMAINS.values() for example in read(path)]


def repeats(rows: int) -> int:
    return min(_REPEATS, math.ceil(_PLACES / rows))
