"""What any training needs besides its rows."""

import random
from dataclasses import dataclass

import torch

from bertcl.core.settings import Settings
from bertcl.encoders.backbone import Backbone
from bertcl.method.adapter import Weights
from bertcl.method.network import Network, adapted_layers
from bertcl.store.memory import Memory
from bertcl.tasks.base import Context, Dataset
from bertcl.training.initial import AuthorsInitial, Initial, nearest_mean_head
from bertcl.training.kinship import balanced_sample
from bertcl.training.learner import CapsuleLearner, Plan
from bertcl.training.loop import Learner, Progress, fit
from bertcl.training.precision import for_training

_HEAD_ROWS = 256


@dataclass(frozen=True)
class Trainer:
    backbone: Backbone
    settings: Settings
    generator: torch.Generator
    progress: Progress | None = None

    @property
    def context(self) -> Context:
        return Context(self.backbone.tokenizer, self.settings, self._chance)

    def initial(self) -> Initial:
        encoder, kind = self.backbone.encoder, AuthorsInitial if self.settings.recipe == "authors" else Initial
        return kind(2 * adapted_layers(encoder, self.settings), encoder.hidden, self.generator)

    def learner(self, memory: Memory, plan: Plan, head: Weights) -> CapsuleLearner:
        return CapsuleLearner(memory, plan, head, self.initial(), self.settings, self.backbone.encoder.device)

    def fit(
        self, learner: Learner, dataset: Dataset, epochs: int, dev: Dataset | None = None, kept: float = 1.0
    ) -> None:
        """Afterwards the weights go back towards their start, until they have `kept` of what they learned."""
        start = {name: value.detach().clone() for name, value in learner.parameters.items() if kept < 1}
        fit(learner, self.backbone.encoder, dataset, epochs, self.generator, self.progress, dev)
        for name, value in start.items():
            learner.parameters[name].detach().lerp_(value, 1 - kept)

    def quick(self, weights: Weights) -> Network:
        """A network in the precision of training, for answers that no user sees."""
        encoder = for_training(self.backbone.encoder, self.settings)
        return Network(encoder, {name: t.detach().to(encoder.device) for name, t in weights.items()}, self.settings)

    def fitted_head(self, weights: Weights, dataset: Dataset) -> Weights:
        """A head for a dataset whose rows each have one label."""
        assert dataset.gold is not None
        sample = balanced_sample(dataset.gold, _HEAD_ROWS, self.generator)
        network = self.quick(weights | dataset.head(self.backbone.encoder.hidden))
        features = network.features([dataset.rows[index] for index in sample])
        return nearest_mean_head(features, dataset.gold[sample], len(dataset.labels))

    def _chance(self) -> random.Random:
        return random.Random(int(torch.randint(2**31, (), generator=self.generator)))
