"""Learning one new task of any kind."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch

from bertcl.method.adapter import Weights
from bertcl.method.memory import Memory, Task
from bertcl.method.network import logits_of_each
from bertcl.tasks.base import Dataset, Head, Kind
from bertcl.training.distinct import watch
from bertcl.training.kinship import balanced_sample, kinship
from bertcl.training.learner import Plan
from bertcl.training.loop import epochs_for
from bertcl.training.trainer import Trainer
from bertcl.training.transfer import consolidate, extended_head, inherited_head, match_rows, plan_for, plan_from_nearest

_KINSHIP_ROWS, _CHECKED_ROWS = 64, 128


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
        share = kind.kept(len(items), settings) if plan.parent else 1.0
        head = extended_head(dataset.head(trainer.backbone.encoder.hidden), dataset.labels, memory, plan.parent)
    else:
        compared = _compare(trainer, memory, nearest, dataset) if settings.warm_start else {}
        plan = plan_for(memory, dataset.labels, nearest, kin := {n: k for n, k in compared.items() if k}, settings)
        share = _justified(trainer, memory, plan.parent, dataset)
        sources = sorted(kin, reverse=True) or ([plan.parent.id] if plan.parent and share < 1 else [])
        head = _first_head(trainer, memory, plan, sources, dataset)
    dev, learner = kind.validation(held_out, dataset, trainer.context), trainer.learner(memory, plan, head)
    is_distinct = watch(trainer, learner, dev if plan.parent else None)
    trainer.fit(learner, dataset, epochs_for(len(dataset.rows), settings), dev if settings.best_epoch else None, share)
    offsets = dataset.offsets
    if plan.parent and share < 1:
        offsets = match_rows([(plan.parent.labels, torch.tensor(plan.parent.offsets))], dataset.labels).lerp(
            offsets, share
        )
    memory, task = learner.finish(dataset.labels, offsets, len(items))
    memory = consolidate(memory, task, {n: k for n, k in compared.items() if k}, settings)
    if is_distinct():
        memory, task = memory.with_distinct(task)
    return memory, task, compared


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


def _justified(trainer: Trainer, memory: Memory, parent: Task | None, dataset: Dataset) -> float:
    """How far the rows justify leaving the parent's answers, from 0 to 1: the more it gets wrong, the further."""
    assert dataset.gold is not None
    if not (parent and trainer.settings.caution and set(dataset.labels) <= set(parent.labels)):
        return 1.0
    step = max(1, len(dataset.rows) // _CHECKED_ROWS)
    logits = Head.of(parent, trainer.quick(memory.weights(parent))).logits(dataset.rows[::step])
    answers = logits[:, [parent.labels.index(label) for label in dataset.labels]].argmax(1)
    if (wrong := float((answers != dataset.gold[::step]).float().mean())) >= 0.5:  # Its labels mean something else.
        return 1.0
    return 1 / (1 + (trainer.settings.caution / (1 + wrong * len(dataset.rows))) ** 2)


def _first_head(trainer: Trainer, memory: Memory, plan: Plan, kin: Sequence[int], dataset: Dataset) -> Weights:
    if kin and plan.parent:
        return inherited_head(memory, [plan.parent, *(memory.tasks[task] for task in kin)], dataset.labels)
    head = dataset.head(trainer.backbone.encoder.hidden)
    if trainer.settings.warm_start:
        return trainer.fitted_head(trainer.learner(memory, plan, head).weights(), dataset)
    head["head_weight"].normal_(std=0.02, generator=trainer.generator)
    return head
