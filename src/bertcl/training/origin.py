"""Where a task whose rows each have one label starts: which earlier tasks are its kin, and how well they answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import torch

from bertcl.method.memory import Memory, Task
from bertcl.method.network import logits_of_each
from bertcl.tasks.base import Dataset, Head
from bertcl.training.distinct import too_many
from bertcl.training.kinship import balanced_sample, kinship
from bertcl.training.learner import Plan
from bertcl.training.trainer import Trainer
from bertcl.training.transfer import parent_among, plan_for

_KINSHIP_ROWS, _CHECKED_ROWS = 64, 128


@dataclass(frozen=True)
class Origin:
    plan: Plan
    compared: Mapping[int, float]
    """The kinship of each earlier task that it may draw on or is unlike, the closest first."""
    wrong: float | None = None
    """The share of its rows that the parent gets wrong. None if that is not needed, or the parent lacks a label."""
    distinct: bool | None = None
    """Whether it contradicts the ordinary tasks. None if only training can tell."""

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
    """After the ready model, an ordinary task draws on no distinct one, and a distinct one on the better side."""
    settings = trainer.settings
    compared = _compare(trainer, memory, nearest, dataset, ready) if settings.warm_start else {}
    kin = {number: likeness for number, likeness in compared.items() if likeness}

    @cache
    def wrong(task: int) -> float:
        return _wrong(trainer, memory, memory.tasks[task], dataset)

    def among(tasks: Mapping[int, float], *, distinct: bool | None) -> Origin:
        plan = plan_for(memory, dataset.labels, nearest, tasks, settings)
        parent = plan.parent if plan.parent and set(dataset.labels) <= set(plan.parent.labels) else None
        kept = {number: likeness for number, likeness in compared.items() if number in tasks or not likeness}
        return Origin(plan, kept, wrong(parent.id) if parent and settings.caution else None, distinct)

    shared = set(dataset.labels) & set(ready.labels if ready else ())
    able = {n: k for n, k in kin.items() if shared <= set(memory.tasks[n].labels)}
    judges = {n: k for n, k in able.items() if not memory.tasks[n].distinct}
    if not ready or len(shared) < 2 or not judges:
        return among(kin, distinct=None)
    rows = len(_rows_known_to(ready, dataset))

    def contradicts(task: int) -> bool:
        return too_many(wrong(task) * rows, rows, settings)

    ordinary = {n: k for n, k in kin.items() if not memory.tasks[n].distinct}
    if contradicts(judge := parent_among(judges)) and contradicts(ready.id):
        others = {n: k for n, k in able.items() if n not in judges}
        return among(others if others and wrong(parent_among(others)) < wrong(judge) else ordinary, distinct=True)
    # An update can teach a task conventions without making it distinct.
    while len(ordinary) > 1 and contradicts(parent := parent_among(ordinary)):
        del ordinary[parent]
    return among(ordinary, distinct=False)


def _compare(
    trainer: Trainer, memory: Memory, nearest: Sequence[Task], dataset: Dataset, ready: Task | None
) -> dict[int, float]:
    """The kinship of the nearest tasks, the ready model's, and the latest, which carries what all before it learned."""
    assert dataset.gold is not None
    always = {max((task.id for task in nearest), default=None), ready.id if ready else None}
    candidates = [task for rank, task in enumerate(nearest) if rank < trainer.settings.candidates or task.id in always]
    sample = balanced_sample(dataset.gold, _KINSHIP_ROWS, trainer.generator)
    rows, names = [dataset.rows[index] for index in sample], [dataset.labels[index] for index in dataset.gold[sample]]
    tasks = [task for task in candidates if len(set(task.labels) & set(dataset.labels)) > 1]
    logits = logits_of_each((trainer.quick(memory.weights(task.live())) for task in tasks), rows)
    kin = {task.id: kinship(each, task.labels, names) for task, each in zip(tasks, logits, strict=True)}
    return dict(sorted(((task.id, kin.get(task.id, 0.0)) for task in candidates), key=lambda pair: -pair[1]))


def _rows_known_to(task: Task, dataset: Dataset) -> list[int]:
    assert dataset.gold is not None
    return [row for row, label in enumerate(dataset.gold.tolist()) if dataset.labels[label] in task.labels]


def _wrong(trainer: Trainer, memory: Memory, task: Task, dataset: Dataset) -> float:
    """The share that it gets wrong, of the rows whose label it has."""
    assert dataset.gold is not None
    rows = _rows_known_to(task, dataset)
    rows = rows[:: max(1, len(rows) // _CHECKED_ROWS)]
    shared = [number for number, label in enumerate(dataset.labels) if label in task.labels]
    logits = Head.of(task, trainer.quick(memory.weights(task))).logits([dataset.rows[row] for row in rows])
    best = logits[:, [task.labels.index(dataset.labels[number]) for number in shared]].argmax(1)
    return float((torch.tensor(shared)[best] != dataset.gold[rows]).float().mean())
