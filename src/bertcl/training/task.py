"""Learning one new task of any kind."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch

from bertcl.method.adapter import Weights
from bertcl.store.memory import Memory, Task
from bertcl.tasks.base import Dataset, Kind
from bertcl.training.distinct import watch
from bertcl.training.learner import Plan
from bertcl.training.loop import epochs_for
from bertcl.training.origin import Origin, find_origin
from bertcl.training.trainer import Trainer
from bertcl.training.transfer import consolidate, extended_head, inherited_head, match_rows, plan_from_nearest


def learn_task(
    trainer: Trainer,
    memory: Memory,
    kind: Kind,
    items: Sequence[Any],
    nearest: Sequence[Task],
    held_out: Sequence[Any] = (),
    ready: Task | None = None,
) -> tuple[Memory, Task, dict[int, float]]:
    """Add a task. `nearest` are the earlier ones of its kind, by their words, and `ready` the ready model's.

    Also returns the kinship of each that it was compared with, the closest first.
    """
    trainer = replace(trainer, settings=kind.tuned(trainer.settings))
    settings, dataset = trainer.settings, kind.encode(items, trainer.context)
    if dataset.gold is None:
        origin = Origin(plan := plan_from_nearest(nearest, settings), {})
        share = kind.kept(len(items), settings) if plan.parent else 1.0
        head = extended_head(dataset.head(trainer.backbone.encoder.hidden), dataset.labels, memory, plan.parent)
    else:
        origin = find_origin(trainer, memory, nearest, dataset, ready)
        plan, share = origin.plan, origin.justified(len(dataset.rows), settings.caution)
        sources = sorted(origin.kin, reverse=True) or ([plan.parent.id] if plan.parent and share < 1 else [])
        head = _first_head(trainer, memory, plan, sources, dataset)
    if origin.distinct:  # Its ways would be mistakes in the other tasks.
        trainer = replace(trainer, settings=(settings := settings.change(coupled_rate=0, consolidation=0)))
    dev, learner = kind.validation(held_out, dataset, trainer.context), trainer.learner(memory, plan, head)
    proves_distinct = watch(trainer, learner, dev if plan.parent and origin.distinct is None else None)
    trainer.fit(learner, dataset, epochs_for(len(dataset.rows), settings), dev if settings.best_epoch else None, share)
    offsets = dataset.offsets
    if plan.parent and share < 1:
        offsets = match_rows([(plan.parent.labels, torch.tensor(plan.parent.offsets))], dataset.labels).lerp(
            offsets, share
        )
    memory, task = learner.finish(dataset.labels, offsets, len(items))
    memory = consolidate(memory, task, origin.kin, settings)
    if origin.distinct or proves_distinct():
        memory, task = memory.with_distinct(task)
    return memory, task, dict(origin.compared)


def _first_head(trainer: Trainer, memory: Memory, plan: Plan, kin: Sequence[int], dataset: Dataset) -> Weights:
    if kin and plan.parent:
        return inherited_head(memory, [plan.parent, *(memory.tasks[task] for task in kin)], dataset.labels)
    head = dataset.head(trainer.backbone.encoder.hidden)
    if trainer.settings.warm_start:
        return trainer.fitted_head(trainer.learner(memory, plan, head).weights(), dataset)
    head["head_weight"].normal_(std=0.02, generator=trainer.generator)
    return head
