"""What any lesson needs besides its rows."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from bertcl.backbone import Backbone
from bertcl.data import Example
from bertcl.nn.adapter import Weights
from bertcl.nn.batch import Row
from bertcl.nn.memory import Memory
from bertcl.nn.network import Network, frozen_depth
from bertcl.settings import Settings
from bertcl.training.initial import Initial, nearest_mean_head
from bertcl.training.kinship import balanced_sample
from bertcl.training.loop import Progress
from bertcl.training.precision import for_training
from bertcl.training.student import CapsuleStudent, Plan

_HEAD_ROWS = 256


@dataclass(frozen=True)
class Teacher:
    backbone: Backbone
    settings: Settings
    generator: torch.Generator
    progress: Progress | None = None

    def chance(self) -> random.Random:
        return random.Random(int(torch.randint(2**31, (), generator=self.generator)))

    def initial(self) -> Initial:
        encoder = self.backbone.encoder
        return Initial(2 * (len(encoder.layers) - frozen_depth(encoder, self.settings)), encoder.hidden, self.generator)

    def student(self, memory: Memory, plan: Plan, head: Weights) -> CapsuleStudent:
        return CapsuleStudent(memory, plan, head, self.initial(), self.settings, self.backbone.encoder.device)

    def quick(self, weights: Weights) -> Network:
        """A network in the precision of training, for answers that no user sees."""
        encoder, dtype = for_training(self.backbone.encoder, self.settings)
        weights = {name: value.detach().to(encoder.device) for name, value in weights.items()}
        return Network(encoder, weights, self.settings, dtype)

    def encode(self, examples: Sequence[Example], labels: Sequence[str]) -> tuple[list[Row], Tensor]:
        place = {label: index for index, label in enumerate(labels)}
        return self.backbone.tokenizer.rows(examples), torch.tensor([place[str(row.label)] for row in examples])

    def blank_head(self, rows: Sequence[Row], labels: int) -> Weights:
        features = self.backbone.encoder.hidden * max(1, len(rows[0].reads))
        return {"head_weight": torch.zeros(labels, features), "head_bias": torch.zeros(labels)}

    def fitted_head(self, weights: Weights, rows: Sequence[Row], gold: Tensor, labels: int) -> Weights:
        sample = balanced_sample(gold, _HEAD_ROWS, self.generator)
        features = self.quick(weights | self.blank_head(rows, labels)).features([rows[index] for index in sample])
        return nearest_mean_head(features, gold[sample], labels)
