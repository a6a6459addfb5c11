"""Learning one new task of any kind."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import torch

from bertcl.core.errors import warn
from bertcl.method.adapter import Weights
from bertcl.store.memory import Memory, Task
from bertcl.tasks.base import Dataset, Kind
from bertcl.training.loop import epochs_for
from bertcl.training.outcome import diverged
from bertcl.training.plan import Plan, Probe, plan_finder, plan_polarity
from bertcl.training.probe import probe
from bertcl.training.trainer import Trainer
from bertcl.training.transfer import consolidate, extended_head, inherited_head, match_rows


class NewTask(NamedTuple):
    memory: Memory
    task: Task
    like: dict[int, float]
    """The similarity of each task that it shares knowledge with, the most similar first."""
    unlike: list[int]


def learn_task(
    trainer: Trainer,
    memory: Memory,
    kind: Kind,
    items: Sequence[Any],
    nearest: Sequence[Task],
    held_out: Sequence[Any] = (),
    *,
    is_lesson: bool = False,
) -> NewTask:
    """`nearest` are the earlier tasks of its kind, by their words. A lesson is too few rows to trust their training."""
    trainer = replace(trainer, settings=kind.tuned(trainer.settings))
    settings, dataset = trainer.settings, kind.encode(items, trainer.context)
    epochs = epochs_for(len(dataset.rows), settings)
    if dataset.gold is None:
        plan = plan_finder(nearest, settings)
        head = extended_head(dataset.head(trainer.backbone.encoder.hidden), dataset.labels, memory, plan.parent)
        trainer.fit(learner := trainer.learner(memory, plan, head), dataset, epochs)
        if plan.parent:
            trainer.shrink(learner, kind, items, dataset)
        return NewTask(*learner.finish(dataset.labels, dataset.offsets, len(items)), {}, [])

    found = probe(trainer, memory, nearest, dataset) if nearest and settings.warm_start else Probe()
    plan = plan_polarity(found, nearest, dataset.labels, len(dataset.rows), settings)
    if settings.start == "ready" and found.wrong is not None and not plan.heads:
        warn(f"The ready model disagrees with {found.wrong:.0%} of these labels. Check that they are as meant.")
    learner, offsets = trainer.learner(memory, plan, _first_head(trainer, memory, plan, dataset)), dataset.offsets
    start = trainer.head(learner.weights(), dataset.labels, offsets)
    dev = kind.validation(held_out, dataset, trainer.context) if settings.best_epoch else None
    trainer.fit(learner, dataset, epochs, dev)
    if plan.parent and plan.kept < 1:
        learner.shrink(plan.kept, protected=is_lesson or not plan.apart)
        inherited = match_rows([(plan.parent.labels, torch.tensor(plan.parent.offsets))], dataset.labels)
        offsets = inherited.lerp(offsets, plan.kept)

    shares = not diverged(dataset.rows, dataset.gold, start, trainer.head(learner.weights(), dataset.labels, offsets))
    memory, task = learner.finish(dataset.labels, offsets, len(items), shares)
    like = dict(plan.like) if shares else {}
    memory = consolidate(memory, task, like, settings)
    if plan.distinct:
        memory = memory.changed(task, task := replace(task, distinct=True))
    return NewTask(memory, task, like, [number for number, similarity in found.similarity.items() if not similarity])


def _first_head(trainer: Trainer, memory: Memory, plan: Plan, dataset: Dataset) -> Weights:
    if plan.heads:
        return inherited_head(memory, plan.heads, dataset.labels)
    head = dataset.head(trainer.backbone.encoder.hidden)
    if trainer.settings.warm_start:
        return trainer.fitted_head(trainer.learner(memory, plan, head).weights(), dataset)
    head["head_weight"].normal_(std=0.02, generator=trainer.generator)
    return head
