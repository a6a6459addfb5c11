"""The lesson of a task that gives each row one label."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor
from torch.nn import functional as F

from bertcl.nn.batch import Row, send


@dataclass(frozen=True)
class Labelled:
    """Rows with a target distribution each.

    The offsets carry how common each label is in the domain, so the shared weights need not learn it, and do not pass
    one domain's balance of labels on to the others.
    """

    rows: Sequence[Row]
    targets: Tensor  # [rows, labels]
    offsets: Tensor  # [rows, labels]

    @classmethod
    def of(cls, rows: Sequence[Row], gold: Tensor, offsets: Tensor, smoothing: float) -> Self:
        """gold: [rows], each an index into offsets: [labels]"""
        targets = F.one_hot(gold, len(offsets)) * (1 - smoothing) + smoothing * offsets.softmax(0)
        return cls(rows, targets, offsets.expand_as(targets))

    @classmethod
    def joined(cls, lessons: Sequence[Self]) -> Self:
        rows = [row for lesson in lessons for row in lesson.rows]
        return cls(rows, torch.cat([each.targets for each in lessons]), torch.cat([each.offsets for each in lessons]))

    def loss(self, logits: Tensor, picked: Sequence[int]) -> Tensor:
        targets, offsets = (send(table[list(picked)], logits.device) for table in (self.targets, self.offsets))
        return F.cross_entropy(logits + offsets, targets)


def log_frequencies(gold: Tensor, labels: int) -> Tensor:
    """gold: [rows] -> [labels]"""
    return (gold.bincount(minlength=labels) + 1.0).log().log_softmax(0)
