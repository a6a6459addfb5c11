"""Learning one task of any kind, or teaching a known one more."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from bertcl.method.adapter import Weights
from bertcl.method.memory import Memory, Task
from bertcl.method.network import logits_of_each
from bertcl.tasks.base import Dataset, Head, Kind
from bertcl.training.kinship import balanced_sample, kinship
from bertcl.training.learner import Plan
from bertcl.training.loop import epochs_for
from bertcl.training.trainer import Trainer
from bertcl.training.transfer import consolidate, inherited_head, plan_for, plan_from_nearest

_KINSHIP_ROWS = 64
# Each update adds a lender. Past this many, a domain stops reading the oldest one's units.
_MOST_LENDERS = 16


def learn_task(
    trainer: Trainer,
    memory: Memory,
    kind: Kind,
    items: Sequence[Any],
    nearest: Sequence[Task],
    held_out: Sequence[Any] = (),
) -> tuple[Memory, Task, dict[int, float]]:
    """Add a task. `nearest` are the earlier ones of its kind, by their words.

    Also returns the kinship of each that it was compared with, the closest first.
    """
    trainer = replace(trainer, settings=kind.tuned(trainer.settings))
    settings, dataset = trainer.settings, kind.encode(items, trainer.context)
    compared: dict[int, float] = {}
    if dataset.gold is None:
        plan = plan_from_nearest(nearest, settings)
        head = _extended(dataset.head(trainer.backbone.encoder.hidden), dataset.labels, memory, plan.parent)
    else:
        compared = _compare(trainer, memory, nearest, dataset) if settings.warm_start else {}
        plan = plan_for(memory, dataset.labels, nearest, kin := {n: k for n, k in compared.items() if k}, settings)
        head = _first_head(trainer, memory, plan, sorted(kin, reverse=True), dataset)
    dev = kind.validation(held_out, dataset, trainer.context) if settings.best_epoch else None
    learner = trainer.learner(memory, plan, head)
    trainer.fit(learner, dataset, epochs_for(len(dataset.rows), settings), dev)
    memory, task = learner.finish(dataset.labels, dataset.offsets, len(items))
    return consolidate(memory, task, {n: k for n, k in compared.items() if k}, settings), task, compared


def update_task(trainer: Trainer, memory: Memory, kind: Kind, items: Sequence[Any], old: Task) -> tuple[Memory, Task]:
    """The updated task starts as the old one, claims fresh units, and moves no other task's capsule."""
    before = Head.of(old, trainer.quick(memory.weights(old)))
    dataset, settings = kind.rehearse(items, trainer.context, before), kind.tuned(trainer.settings)
    rate = settings.learning_rate * dataset.update_rate
    trainer = replace(trainer, settings=settings.change(warm_start=True, coupled_rate=0, learning_rate=rate))
    lenders = old.lenders[: None if settings.lenders is None else _MOST_LENDERS]
    plan = Plan(old, old.route[1:], memory.tensors(old.key("own")).get("prior"), lenders)
    if dataset.rows[0].reads:
        head = inherited_head(memory, [old], dataset.labels)
    else:
        head = _extended(dataset.head(trainer.backbone.encoder.hidden), dataset.labels, memory, old)
    learner = trainer.learner(memory, plan, head)
    trainer.fit(learner, dataset, settings.update_epochs)
    memory, task = learner.finish(dataset.labels, dataset.offsets, old.evidence + len(items))
    task = replace(task, temperature=old.temperature)
    return memory.with_task(task), task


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


def _first_head(trainer: Trainer, memory: Memory, plan: Plan, kin: Sequence[int], dataset: Dataset) -> Weights:
    if kin and plan.parent:
        return inherited_head(memory, [plan.parent, *(memory.tasks[task] for task in kin)], dataset.labels)
    head = dataset.head(trainer.backbone.encoder.hidden)
    if trainer.settings.warm_start:
        return trainer.fitted_head(trainer.learner(memory, plan, head).weights(), dataset)
    head["head_weight"].normal_(std=0.02, generator=trainer.generator)
    return head


def _extended(head: Weights, labels: Sequence[str], memory: Memory, source: Task | None) -> Weights:
    """The head, with the source's rows for the labels that it has."""
    if source and (shared := [row for row, label in enumerate(labels) if label in source.labels]):
        own, rows = memory.tensors(source.key("own")), [source.labels.index(labels[row]) for row in shared]
        for name, values in head.items():
            values[shared] = own[name][rows]
    return head
