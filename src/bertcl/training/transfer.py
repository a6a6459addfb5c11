"""Forward transfer: what a new task starts from. Backward transfer: what earlier tasks take from it afterwards."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import torch

from bertcl.core.settings import Settings
from bertcl.method.adapter import CAPSULE, Weights
from bertcl.store.memory import Memory, Task
from bertcl.store.part import Part
from bertcl.training.learner import Plan


def parent_among(kin: Mapping[int, float]) -> int:
    """The latest of the close kin."""
    closest = max(kin.values())
    return max(task for task in kin if kin[task] >= closest / 2)


def plan_for(
    memory: Memory, labels: Sequence[str], earlier: Sequence[Task], kin: Mapping[int, float], settings: Settings
) -> Plan:
    """`earlier` is every task of the same kind. `kin` gives the kinship of the like ones, the nearest first."""
    if not settings.warm_start:
        everyone = sorted((task.id for task in earlier if task.route or task.lenders), reverse=True)
        neighbours = everyone[: settings.neighbours] if settings.capsule_width else []
        return Plan(None, neighbours, None, everyone[: settings.lenders] if settings.units else [])
    if not earlier:
        return Plan()
    # With no kin, the latest task still has better features to offer than chance has.
    parent = memory.tasks[parent_among(kin) if kin else max(task.id for task in earlier)].live()
    # A capsule that lacks one of these labels goes on being trained without it, and would take this task along.
    able = [task for task in kin if set(labels) <= set(memory.tasks[task].labels) and memory.tasks[task].route]
    neighbours = sorted(able, key=lambda task: task != parent.id)[: settings.neighbours]
    freedom = [coverage(memory.tasks[task].labels, labels) for task in neighbours]
    prior = torch.tensor([1.0, *(kin[task] / len(neighbours) for task in neighbours)]).log()
    return Plan(parent, neighbours, prior, parent.lenders[: settings.lenders], freedom)


def plan_from_nearest(nearest: Sequence[Task], settings: Settings) -> Plan:
    """For a task that cannot be compared with others: start as the first of the `nearest`."""
    if not (nearest and settings.warm_start):
        return Plan()
    parent = nearest[0].live()
    neighbours = [task.id for task in nearest if task.route][: settings.neighbours]
    return Plan(parent, neighbours, torch.tensor([1.0, *[0.0] * len(neighbours)]), parent.lenders[: settings.lenders])


def inherited_head(memory: Memory, sources: Sequence[Task], labels: Sequence[str]) -> Weights:
    """Each label's row from the first of `sources` that has one. A new label starts midway between the others."""
    heads = [(task.labels, memory.tensors(task.key("own"))) for task in sources]
    return {
        name: match_rows([(known, own[name]) for known, own in heads], labels) for name in ("head_weight", "head_bias")
    }


def match_rows(heads: Sequence[tuple[Sequence[str], torch.Tensor]], labels: Sequence[str]) -> torch.Tensor:
    rows: dict[str, torch.Tensor] = {}
    for known, head in heads:
        rows = dict(zip(known, head, strict=True)) | rows
    return torch.stack([rows.get(label, heads[0][1].mean(0)) for label in labels])


def coverage(old_labels: Sequence[str], new_labels: Sequence[str]) -> float:
    """A task that never saw one of an old task's labels would wear that label away, so its rows count for less."""
    return 1.0 if set(old_labels) <= set(new_labels) else 0.1


def consolidate(memory: Memory, new: Task, kin: Mapping[int, float], settings: Settings) -> Memory:
    """Move each like task's capsule towards what the new task computes with.

    A capsule is thus the mean of itself and of the like tasks since, each weighted by its rows. All descend from
    one start, so their mean is a better capsule than any of them.
    """
    if not (settings.consolidation and new.route):
        return memory
    # The new capsule alone overshoots, since it was trained to make up for neighbours that move more slowly.
    routed = memory.weights(new)
    learned = routed | {name: routed[name].movedim(1, -1) @ torch.tensor(new.coupling) for name in CAPSULE}
    for number, likeness in kin.items():
        if not (old := memory.tasks[number]).route:
            continue
        rows = new.evidence * likeness * coverage(old.labels, new.labels) * settings.consolidation
        key, share = old.live().key("capsule"), rows / (old.evidence + rows)
        moved = Part.of({name: value.lerp(learned[name], share) for name, value in memory.tensors(key).items()})
        memory = memory.with_parts({key: moved}).with_task(replace(old, evidence=old.evidence + rows))
    return memory


def extended_head(head: Weights, labels: Sequence[str], memory: Memory, source: Task | None) -> Weights:
    """The head, with the source's rows for the labels that it has."""
    if source and (shared := [row for row, label in enumerate(labels) if label in source.labels]):
        own, rows = memory.tensors(source.key("own")), [source.labels.index(labels[row]) for row in shared]
        for name, values in head.items():
            values[shared] = own[name][rows]
    return head
