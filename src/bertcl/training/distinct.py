"""Does a domain have ways of its own, which the average of like domains would wear away?

It can only be asked while its rows are at hand. The ready model is good at ordinary reviews, so many wrong answers
from it are proof enough, and are known before training. Without it, they may only mean that the earlier tasks are weak,
or the labels noisy. There the domain must also mend a good part of them, on rows that it held out.
"""

from collections.abc import Callable

import torch

from bertcl.config import Settings
from bertcl.tasks.base import Dataset
from bertcl.training.loop import Learner
from bertcl.training.trainer import Trainer

_FEWEST_WRONG, _MENDED = 8, 0.2


def too_many(wrong: float, rows: int, settings: Settings) -> bool:
    return settings.distinct_from is not None and wrong >= max(_FEWEST_WRONG, settings.distinct_from * rows)


def watch(trainer: Trainer, learner: Learner, held_out: Dataset | None) -> Callable[[], bool]:
    """Call this before the learner trains, and what it returns afterwards, which says whether the task is distinct."""
    if not held_out or (gold := held_out.gold) is None or trainer.settings.distinct_from is None:
        return lambda: False

    @torch.no_grad()
    def wrong() -> int:
        logits = trainer.quick(learner.weights()).logits(held_out.rows) + held_out.offsets
        return int((logits.argmax(1) != gold).sum())

    before = wrong()
    return lambda: too_many(before, len(held_out.rows), trainer.settings) and wrong() <= (1 - _MENDED) * before
