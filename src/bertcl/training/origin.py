"""Where a task whose rows each have one label starts: which earlier tasks are its kin, and how well they answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

from bertcl.method.memory import Memory, Task
from bertcl.method.network import logits_of_each
from bertcl.tasks.base import Dataset, Head
from bertcl.training.distinct import too_many
from bertcl.training.kinship import balanced_sample, kinship
from bertcl.training.learner import Plan
from bertcl.training.trainer import Trainer
from bertcl.training.transfer import plan_for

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


def find_origin(trainer: Trainer, memory: Memory, nearest: Sequence[Task], dataset: Dataset) -> Origin:
    """After the ready model, an ordinary task draws on no distinct one, and a distinct one on the better side."""
    settings, rows, ready = trainer.settings, len(dataset.rows), trainer.settings.start == "ready"
    compared = _compare(trainer, memory, nearest, dataset) if settings.warm_start else {}

    @cache
    def wrong(parent: int) -> float | None:
        return _wrong(trainer, memory, memory.tasks[parent], dataset)

    def among(tasks: Mapping[int, float]) -> Origin:
        plan = plan_for(memory, dataset.labels, nearest, {n: k for n, k in tasks.items() if k}, settings)
        return Origin(plan, tasks, wrong(plan.parent.id) if plan.parent and (ready or settings.caution) else None)

    ordinary, distinct = (
        {n: k for n, k in compared.items() if not k or memory.tasks[n].distinct == side} for side in (False, True)
    )
    judges = {n: k for n, k in ordinary.items() if k and set(dataset.labels) <= set(memory.tasks[n].labels)}
    if not (ready and judges):
        return among(compared)
    mistaken = among(judges).wrong or 0.0
    is_distinct = too_many(mistaken * rows, rows, settings)
    if is_distinct and any(distinct.values()):
        theirs = among(distinct)
        if theirs.wrong is not None and theirs.wrong < mistaken:
            return replace(theirs, distinct=True)
    return replace(among(ordinary), distinct=is_distinct)


def _compare(trainer: Trainer, memory: Memory, nearest: Sequence[Task], dataset: Dataset) -> dict[int, float]:
    """The kinship of the nearest tasks, and of the latest, which carries what all before it learned."""
    assert dataset.gold is not None
    latest = max((task.id for task in nearest), default=None)
    candidates = [task for rank, task in enumerate(nearest) if rank < trainer.settings.candidates or task.id == latest]
    sample = balanced_sample(dataset.gold, _KINSHIP_ROWS, trainer.generator)
    rows, names = [dataset.rows[index] for index in sample], [dataset.labels[index] for index in dataset.gold[sample]]
    tasks = [task for task in candidates if len(set(task.labels) & set(dataset.labels)) > 1]
    logits = logits_of_each((trainer.quick(memory.weights(task.live())) for task in tasks), rows)
    kin = {task.id: kinship(each, task.labels, names) for task, each in zip(tasks, logits, strict=True)}
    return dict(sorted(((task.id, kin.get(task.id, 0.0)) for task in candidates), key=lambda pair: -pair[1]))


def _wrong(trainer: Trainer, memory: Memory, parent: Task, dataset: Dataset) -> float | None:
    assert dataset.gold is not None
    if not set(dataset.labels) <= set(parent.labels):
        return None
    step = max(1, len(dataset.rows) // _CHECKED_ROWS)
    logits = Head.of(parent, trainer.quick(memory.weights(parent))).logits(dataset.rows[::step])
    answers = logits[:, [parent.labels.index(label) for label in dataset.labels]].argmax(1)
    return float((answers != dataset.gold[::step]).float().mean())
