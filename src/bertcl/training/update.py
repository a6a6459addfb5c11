"""Teaching a known task more, without its old rows.

A few rows only claim correction units. More rows, or a new label, also retrain the task's adapter.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch

from bertcl.method.corrections import CORRECTIONS, fitted, supersedes
from bertcl.method.network import Network
from bertcl.store.memory import Memory, Task
from bertcl.store.part import Part
from bertcl.tasks.base import Head, Kind, probes
from bertcl.training.learner import SHARED
from bertcl.training.outcome import diverged
from bertcl.training.plan import Plan
from bertcl.training.trainer import Trainer
from bertcl.training.transfer import extended_head, inherited_head

LARGE_UPDATE = 200
"""Below this size an update is a set of corrections, and every one of them is to be learned."""

_FEW = 60
# A unit's radius, as a share of the distance between near rows. The median would span all the rows of one label.
_REACH = 0.35
_NEAR = 0.1
_SPREAD_ROWS = 48
_DRIFT_ROWS = 512


def update_task(trainer: Trainer, memory: Memory, kind: Kind, items: Sequence[Any], old: Task) -> tuple[Memory, Task]:
    """It moves no other task's capsule."""
    rows, labels = kind.corrections(items, trainer.context)
    task = replace(old, evidence=old.evidence + len(items))
    if not (0 < len(rows) <= _FEW and set(labels) <= set(old.labels)):
        memory, task = _retrain(trainer, memory, kind, items, task)
    if rows and (len(rows) < LARGE_UPDATE or old.corrected):
        memory, task = correct(trainer, memory, kind, task, items)
    return memory.with_task(task), task


def _retrain(trainer: Trainer, memory: Memory, kind: Kind, items: Sequence[Any], old: Task) -> tuple[Memory, Task]:
    """A new task that starts as the old one, and goes on with its units. If that was frozen, so is this."""
    start = Head.of(old, trainer.quick(memory.weights(old)))
    dataset, (rows, labels) = kind.rehearse(items, trainer.context, start), kind.corrections(items, trainer.context)
    settings = kind.tuned(trainer.settings)
    rate = settings.learning_rate * dataset.update_rate
    trainer = replace(trainer, settings=settings.change(warm_start=True, coupled_rate=0, learning_rate=rate))
    own = memory.tensors(old.key("own"))
    if dataset.rows[0].reads:
        head = inherited_head(memory, [old], dataset.labels)
    else:
        head = extended_head(dataset.head(trainer.backbone.encoder.hidden), dataset.labels, memory, old)
    plan = Plan(old.live(), old.route[1:], own.get("prior"), old.lenders[1:], resumes=True)
    learner = trainer.learner(memory.with_copy(memory, old, old.live()), plan, head)
    if rows and settings.units:  # Its shared weights would pass the corrections on, and be moved off them.
        learner.freeze(SHARED)
        learner.unit_rate = 1.0
    trainer.fit(learner, dataset, settings.update_epochs)
    trainer.shrink(learner, kind, items, dataset)
    if rows:
        gold = torch.tensor([dataset.labels.index(label) for label in labels])
        diverged(rows, gold, start, trainer.head(learner.weights(), dataset.labels, dataset.offsets))
    trained, live = learner.finish(dataset.labels, dataset.offsets, old.evidence)
    task = replace(live, temperature=old.temperature, distinct=old.distinct, corrected=old.corrected)
    memory = trained.with_parts(memory.parts).with_task(old).with_copy(trained, live, task)
    if not old.corrected:
        return memory, task
    # The corrected texts are gone, so their centres follow the way that the features of these rows have moved.
    sample = dataset.rows[:: max(1, len(dataset.rows) // _DRIFT_ROWS)]
    before, after = (_network(trainer, memory, each).features(sample) for each in (old, task))
    overlap = before @ before.T
    drift = torch.linalg.solve(overlap + 0.01 * overlap.diag().mean() * torch.eye(len(before)), after - before)
    centres = own["centre"] + own["centre"] @ before.T @ drift
    wanted = torch.tensor([task.labels.index(label) for label in old.labels])[own["wanted"]]
    return _with_units(memory, task, centres, wanted, own["radius"])


def correct(trainer: Trainer, memory: Memory, kind: Kind, task: Task, items: Sequence[Any]) -> tuple[Memory, Task]:
    """Each item claims a correction unit."""
    rows, labels = kind.corrections(items, trainer.context)
    network, own = _network(trainer, memory, task), memory.tensors(task.key("own"))
    centres, wanted = network.features(rows), torch.tensor([task.labels.index(label) for label in labels])
    if task.corrected:
        again = supersedes(centres, own)
        new, old = again.any(1) | (len(rows) < LARGE_UPDATE), ~again.any(0)
        centres, wanted = torch.cat([own["centre"][old], centres[new]]), torch.cat([own["wanted"][old], wanted[new]])
        return _with_units(memory, task, centres, wanted, own["radius"])
    samples, _ = kind.corrections((every := probes())[:: len(every) // _SPREAD_ROWS or 1], trainer.context)
    return _with_units(memory, task, centres, wanted, _REACH * torch.pdist(network.features(samples)).quantile(_NEAR))


def _with_units(
    memory: Memory, task: Task, centres: torch.Tensor, wanted: torch.Tensor, radius: torch.Tensor
) -> tuple[Memory, Task]:
    own = {name: t for name, t in memory.tensors(task.key("own")).items() if name not in CORRECTIONS}
    logits = centres @ own["head_weight"].T + own["head_bias"] + torch.tensor(task.offsets)
    units = fitted(centres.half().float(), wanted, radius.half().float(), logits, task.temperature)  # as they are saved
    corrected = replace(task, corrected=True)
    return memory.changed(task, corrected).with_parts({task.key("own"): Part.of(own | units)}), corrected


def _network(trainer: Trainer, memory: Memory, task: Task) -> Network:
    """Exact, as it will answer."""
    return Network(trainer.backbone.encoder, memory.weights(task, trainer.backbone.encoder.device), trainer.settings)
