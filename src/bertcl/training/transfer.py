"""Forward transfer: what a new task starts from. Backward transfer: what earlier tasks take from it afterwards."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import torch

from bertcl.core.settings import Settings
from bertcl.method.adapter import CAPSULE, Weights
from bertcl.store.memory import Memory, Task
from bertcl.store.part import Part
from bertcl.training.plan import coverage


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


def consolidate(memory: Memory, new: Task, like: Mapping[int, float], settings: Settings) -> Memory:
    """Move each like task's capsule towards what the new task computes with.

    A capsule is thus the mean of itself and of the like tasks since, weighted by rows. All descend from one start, so
    their mean is better than any of them. Its projection stays, or the states would drift beyond what the units bear.
    """
    if not (settings.consolidation and new.route):
        return memory
    # The new capsule alone overshoots, since it was trained to make up for neighbours that move more slowly.
    routed = memory.weights(new)
    learned = {name: routed[name].movedim(1, -1) @ torch.tensor(new.coupling) for name in CAPSULE}
    for number, similarity in like.items():
        if not (old := memory.tasks[number]).route:
            continue
        rows = new.evidence * similarity * coverage(old.labels, new.labels) * settings.consolidation
        was, share = memory.tensors(key := old.live().key("capsule")), rows / (old.evidence + rows)
        moved = Part.of(was | {name: was[name].lerp(learned[name], share) for name in CAPSULE})
        memory = memory.with_parts({key: moved}).with_task(replace(old, evidence=old.evidence + rows))
    return memory


def extended_head(head: Weights, labels: Sequence[str], memory: Memory, source: Task | None) -> Weights:
    """The head, with the source's rows for the labels that it has."""
    if source and (shared := [row for row, label in enumerate(labels) if label in source.labels]):
        own, rows = memory.tensors(source.key("own")), [source.labels.index(labels[row]) for row in shared]
        for name, values in head.items():
            values[shared] = own[name][rows]
    return head
