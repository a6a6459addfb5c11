"""Where a task whose rows each have one label starts: which earlier tasks are its kin, and how well they answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from bertcl.core.errors import warn
from bertcl.method.network import logits_of_each
from bertcl.store.memory import Memory, Task
from bertcl.tasks.base import Dataset
from bertcl.training.distinct import Mistakes, can_judge, mistakes
from bertcl.training.kinship import balanced_sample, kinship
from bertcl.training.learner import Plan
from bertcl.training.trainer import Trainer
from bertcl.training.transfer import parent_among, plan_for

_KINSHIP_ROWS = 64


@dataclass(frozen=True)
class Origin:
    plan: Plan
    compared: Mapping[int, float]
    """The kinship of each earlier task that it may draw on or is unlike, the closest first."""
    wrong: float | None = None
    """The share of its rows that the parent gets wrong. None if that is not needed, or the parent lacks a label."""
    distinct: bool | None = None
    """Whether it contradicts the ready model. None if only training can tell."""

    @property
    def kin(self) -> dict[int, float]:
        return {task: likeness for task, likeness in self.compared.items() if likeness}

    def justified(self, rows: int, caution: float) -> float:
        """How far the rows justify leaving the parent's answers, from 0 to 1: the more it gets wrong, the further."""
        if self.wrong is None or self.wrong >= 0.5:  # Its labels mean something else.
            return 1.0
        return 1 / (1 + (caution / (1 + self.wrong * rows)) ** 2)


def find_origin(
    trainer: Trainer, memory: Memory, nearest: Sequence[Task], dataset: Dataset, ready: Task | None
) -> Origin:
    """After the ready model, an ordinary task draws on no distinct one, and a distinct one on the better side.

    With no kin it starts from the ready model, since the latest task may have any conventions.
    """
    settings = trainer.settings
    if not settings.warm_start:
        return Origin(plan_for(memory, dataset.labels, nearest, {}, settings), {})
    compared = _compare(trainer, memory, nearest, dataset, ready)
    kin = {number: likeness for number, likeness in compared.items() if likeness}

    @cache
    def wrong(task: int) -> Mistakes:
        return mistakes(trainer, memory, memory.tasks[task], dataset)

    def among(tasks: Mapping[int, float], *, distinct: bool | None) -> Origin:
        plan = plan_for(memory, dataset.labels, [ready] if ready and not tasks else nearest, tasks, settings)
        parent = plan.parent if plan.parent and set(dataset.labels) <= set(plan.parent.labels) else None
        kept = {number: likeness for number, likeness in compared.items() if number in tasks or not likeness}
        return Origin(plan, kept, wrong(parent.id).share if parent and settings.caution else None, distinct)

    if not ready or not can_judge(ready, dataset):
        return among(kin, distinct=None)
    ordinary = {n: k for n, k in kin.items() if not memory.tasks[n].distinct}
    if not wrong(ready.id).too_many(settings):
        # A few corrections can teach a task conventions without making it distinct.
        while ordinary and wrong(parent := parent_among(ordinary)).too_many(settings):
            del ordinary[parent]
        return among(ordinary, distinct=False)
    if not kin and (share := wrong(ready.id).share) > 0.5:
        warn(f"The ready model disagrees with {share:.0%} of these labels. Check that they are as meant.")
    shared = set(dataset.labels) & set(ready.labels)
    able = {n: k for n, k in kin.items() if shared <= set(memory.tasks[n].labels)}
    usual, others = ({n: k for n, k in able.items() if (n in ordinary) == side} for side in (True, False))
    if others and (not usual or wrong(parent_among(others)).share < wrong(parent_among(usual)).share):
        return among(others, distinct=True)
    return among(ordinary, distinct=True)


def _compare(
    trainer: Trainer, memory: Memory, nearest: Sequence[Task], dataset: Dataset, ready: Task | None
) -> dict[int, float]:
    """The kinship of the nearest tasks, the ready model's, and the latest, which carries what all before it learned."""
    assert dataset.gold is not None
    always = {max((task.id for task in nearest), default=None), ready.id if ready else None}
    candidates = [task for rank, task in enumerate(nearest) if rank < trainer.settings.candidates or task.id in always]
    sample = balanced_sample(dataset.gold, _KINSHIP_ROWS, trainer.generator)
    rows, names = [dataset.rows[index] for index in sample], [dataset.labels[index] for index in dataset.gold[sample]]
    tasks = [task for task in candidates if can_judge(task, dataset)]
    logits = logits_of_each((trainer.quick(memory.weights(task.live())) for task in tasks), rows)
    kin = {task.id: kinship(each, task.labels, names) for task, each in zip(tasks, logits, strict=True)}
    return dict(sorted(((task.id, kin.get(task.id, 0.0)) for task in candidates), key=lambda pair: -pair[1]))
