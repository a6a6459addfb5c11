"""The second stage of a polarity task: its protected units learn to carry what its capsule could lose."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from bertcl.core.example import Example
from bertcl.tasks.base import Head
from bertcl.tasks.polarity import POLARITY
from bertcl.training.holdout import balanced_sample
from bertcl.training.learner import CapsuleLearner
from bertcl.training.trainer import Trainer

# The units must win by this many more logits, since later tasks may teach the shared weights the opposite.
_MARGIN = 3.0
# Their learning rate, as a multiple of the capsules'.
_RATE = 1.5
_OVERRULING_RATE = 2.0
# Steps that are too long drown the states. If the units lose rows, they start again at this share of the rate.
_RETRY = 0.25
# Past this many steps, the rate falls with the root of their number.
_FEW_STEPS = 50
_CHECKED_ROWS = 32
_MOST_LOST = 3
# The margin explains no more than this temperature. Beyond it, the units have learned what the shared weights had not.
_HOTTEST = 2.0


def protect(
    trainer: Trainer, learner: CapsuleLearner, items: Sequence[Example], parent: Head, offsets: Tensor, epochs: int
) -> float:
    """Train the units. Their margin makes every answer surer, and this returns the temperature that undoes that."""
    dataset = POLARITY.encode(items, trainer.context)
    checked = balanced_sample(dataset.gold, _CHECKED_ROWS, torch.Generator().manual_seed(0))
    rows, gold = [dataset.rows[index] for index in checked], dataset.gold[checked]
    steps = epochs * len(dataset.rows) / trainer.settings.batch_size
    rate = (_OVERRULING_RATE if learner.plan.overrules else _RATE) * min(1.0, math.sqrt(_FEW_STEPS / steps))
    if learner.plan.overrules:
        mistakes = dataset.where(parent.logits(dataset.rows).argmax(1) != dataset.gold)
        dataset += mistakes + mistakes

    def answers() -> tuple[int, Tensor]:
        logits = trainer.head(learner.weights(), dataset.labels, offsets).logits(rows)
        return int((logits.argmax(1) == gold).sum()), logits.std(1).mean()

    right_before, spread_before = answers()
    for share, stage in ((1, "protection"), (_RETRY, "protection, again")):
        learner.protect(rate * share)
        trainer.fit(learner, dataset.with_margin(_MARGIN), epochs, stage=stage)
        right, spread = answers()
        if right >= right_before - _MOST_LOST:
            break
    return float((spread / spread_before).nan_to_num(1).clamp(1, _HOTTEST))
