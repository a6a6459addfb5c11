"""Does a domain have ways of its own, which the average of like domains would wear away?

It can only be asked while its rows are at hand. The ready model is good at ordinary reviews, so many wrong answers
from it are proof enough, and are known before training. Without it, they may only mean that the earlier tasks are weak,
or the labels noisy. There the domain must also mend a good part of them, on rows that it held out.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch

from bertcl.core.settings import Settings
from bertcl.store.memory import Memory, Task
from bertcl.tasks.base import Dataset, Head
from bertcl.training.loop import Learner
from bertcl.training.trainer import Trainer

_FEWEST_WRONG, _MENDED = 8, 0.2
_CHECKED_ROWS = 128


class Mistakes(NamedTuple):
    share: float
    rows: int

    def too_many(self, settings: Settings) -> bool:
        limit = settings.distinct_from
        return limit is not None and self.share >= limit and round(self.share * self.rows) >= _FEWEST_WRONG


def can_judge(task: Task, dataset: Dataset) -> bool:
    return len(set(dataset.labels) & set(task.labels)) > 1


def mistakes(trainer: Trainer, memory: Memory, task: Task, dataset: Dataset) -> Mistakes:
    """Of the rows whose label it has. The share is that of a sample."""
    assert dataset.gold is not None
    known = [row for row, label in enumerate(dataset.gold.tolist()) if dataset.labels[label] in task.labels]
    rows = known[:: max(1, len(known) // _CHECKED_ROWS)]
    shared = [number for number, label in enumerate(dataset.labels) if label in task.labels]
    logits = Head.of(task, trainer.quick(memory.weights(task))).logits([dataset.rows[row] for row in rows])
    best = logits[:, [task.labels.index(dataset.labels[number]) for number in shared]].argmax(1)
    return Mistakes(int((torch.tensor(shared)[best] != dataset.gold[rows]).sum()) / len(rows), len(known))


def contradicts(trainer: Trainer, memory: Memory, ready: Task, dataset: Dataset) -> bool:
    return can_judge(ready, dataset) and mistakes(trainer, memory, ready, dataset).too_many(trainer.settings)


def watch(trainer: Trainer, learner: Learner, held_out: Dataset | None) -> Callable[[], bool]:
    """Call this before the learner trains, and what it returns afterwards, which says whether the task is distinct."""
    if not held_out or (gold := held_out.gold) is None or trainer.settings.distinct_from is None:
        return lambda: False

    @torch.no_grad()
    def wrong() -> int:
        logits = trainer.quick(learner.weights()).logits(held_out.rows) + held_out.offsets
        return int((logits.argmax(1) != gold).sum())

    before = wrong()
    many = Mistakes(before / len(gold), len(gold)).too_many(trainer.settings)
    return lambda: many and wrong() <= (1 - _MENDED) * before
