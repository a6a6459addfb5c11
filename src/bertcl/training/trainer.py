"""What any training needs besides its rows."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import torch
from torch import Tensor

from bertcl.core.results import OnProgress
from bertcl.core.settings import Settings
from bertcl.encoders.backbone import Backbone
from bertcl.method.adapter import Weights
from bertcl.method.lower import LowerLayers
from bertcl.method.network import Network, adapted_layers
from bertcl.store.memory import Memory
from bertcl.tasks.base import Context, Dataset, Head, Kind
from bertcl.tasks.polarity import Labelled
from bertcl.training.holdout import balanced_sample
from bertcl.training.initial import AuthorsInitial, Initial, nearest_mean_head
from bertcl.training.learner import CapsuleLearner
from bertcl.training.loop import Learner, fit
from bertcl.training.plan import Plan
from bertcl.training.precision import for_training

_HEAD_ROWS = 256
# The shares of its training that a lesson tries to keep, until its own rows hold. Under half, near-copies are missed.
_LESSON_SHARES = (0.5, 0.65, 0.8)


@dataclass(frozen=True)
class Trainer:
    backbone: Backbone
    settings: Settings
    generator: torch.Generator
    progress: OnProgress | None = None
    stage: str = "polarity"

    @cached_property
    def lower(self) -> LowerLayers:
        """In the precision of training. A copy of the trainer starts with an empty cache."""
        encoder = for_training(self.backbone.encoder, self.settings)
        return LowerLayers(encoder, encoder.layers - adapted_layers(encoder, self.settings))

    @property
    def context(self) -> Context:
        seed = partial(torch.randint, 2**31, (), generator=self.generator)
        return Context(self.backbone.tokenizer, self.settings, lambda: random.Random(int(seed())))

    def initial(self) -> Initial:
        encoder, kind = self.backbone.encoder, AuthorsInitial if self.settings.follows.bert_start else Initial
        return kind(2 * adapted_layers(encoder, self.settings), encoder.hidden, self.generator)

    def learner(self, memory: Memory, plan: Plan, head: Weights) -> CapsuleLearner:
        return CapsuleLearner(memory, plan, head, self.initial(), self.settings, self.backbone.encoder.device)

    def fit(self, learner: Learner, dataset: Dataset, epochs: int, dev: Dataset | None = None, stage: str = "") -> None:
        progress = partial(self.progress, stage or self.stage) if self.progress else None
        fit(learner, self.lower, dataset, epochs, self.generator, progress, dev)

    def quick(self, weights: Weights) -> Network:
        """A network in the precision of training, for answers that no user sees."""
        encoder = self.lower.encoder
        return Network(encoder, {name: t.detach().to(encoder.device) for name, t in weights.items()}, self.settings)

    def head(self, weights: Weights, labels: Sequence[str], offsets: Tensor) -> Head:
        """Quick answers from a copy of the weights as they are now."""
        network = self.quick({name: value.clone() for name, value in weights.items()})
        return Head(tuple(labels), tuple(offsets.tolist()), lambda rows: self.lower.logits(network, rows) + offsets)

    def shrink(self, learner: CapsuleLearner, kind: Kind, items: Sequence[Any], dataset: Dataset) -> None:
        """Keep the share of the training that the kind trusts, or as much more as a lesson needs in order to hold."""

        def holds(kept: float) -> float:
            head = self.head(learner.shrunk(kept), dataset.labels, dataset.offsets)
            return kind.holds(items, self.backbone.tokenizer, head)

        kept = kind.kept(len(items), self.settings)
        if kept < _LESSON_SHARES[0]:
            whole = holds(1)
            kept = next((share for share in _LESSON_SHARES if holds(share) >= whole), 1)
        learner.shrink(kept)

    def fitted_head(self, weights: Weights, dataset: Labelled) -> Weights:
        sample = balanced_sample(dataset.gold, _HEAD_ROWS, self.generator)
        network = self.quick(weights | dataset.head(self.backbone.encoder.hidden))
        features = network.features([dataset.rows[index] for index in sample])
        return nearest_mean_head(features, dataset.gold[sample], len(dataset.labels))
