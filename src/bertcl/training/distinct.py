"""Does a domain have ways of its own, which the average of like domains would wear away?

It can only be asked while its rows are at hand. It has if what it inherited gets many of its held-out rows wrong, and
its training mended a good part of those. Noisy labels pass the first test and not the second.
"""

from collections.abc import Callable

import torch

from bertcl.tasks.base import Dataset
from bertcl.training.loop import Learner
from bertcl.training.trainer import Trainer

_FEWEST_WRONG, _MENDED = 8, 0.2


def watch(trainer: Trainer, learner: Learner, held_out: Dataset | None) -> Callable[[], bool]:
    """Call this before the learner trains, and what it returns afterwards, which says whether the task is distinct."""
    if not held_out or (gold := held_out.gold) is None or (share := trainer.settings.distinct_from) is None:
        return lambda: False

    @torch.no_grad()
    def wrong() -> int:
        logits = trainer.quick(learner.weights()).logits(held_out.rows) + held_out.offsets
        return int((logits.argmax(1) != gold).sum())

    before = wrong()
    return lambda: before >= max(_FEWEST_WRONG, share * len(held_out.rows)) and wrong() <= (1 - _MENDED) * before
