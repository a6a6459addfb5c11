"""The probe. Is an old task like the new one? There is no old data to check with, so it is asked about the new rows."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from statistics import fmean

import torch
from torch import Tensor

from bertcl.store.memory import Memory, Task
from bertcl.tasks.polarity import Labelled
from bertcl.training.holdout import balanced_sample
from bertcl.training.plan import Probe
from bertcl.training.trainer import Trainer

_ROWS = 64
_PARENT_ROWS = 192
# An old task that ranks the new rows with this area under the ROC curve has a similarity of zero.
_UNLIKE_AREA = 0.6
# With this area, its similarity is one.
_LIKE_AREA = 0.8
# Standard errors by which an area must differ from chance.
_SIGNIFICANT = 2.0


def probe(trainer: Trainer, memory: Memory, nearest: Sequence[Task], dataset: Labelled) -> Probe:
    """The `nearest` tasks answer a few of the rows, and the latest of the most similar answers more.

    The first task and the latest are always asked: one is the ready model, and one carries what all before it learned.
    Where the ready model has these labels, it is a better start than a distinct task, and those are passed by.
    """
    settings, gold = trainer.settings, [dataset.labels[index] for index in dataset.gold]

    def has_labels(task: Task) -> bool:
        return len(set(dataset.labels) & set(task.labels)) > 1

    def answers(task: Task, rows: Sequence[int]) -> Tensor:
        return trainer.lower.logits(trainer.quick(memory.weights(task)), [dataset.rows[row] for row in rows])

    after_ready = settings.start == "ready" and has_labels(min(nearest, key=lambda task: task.id))
    tasks = {task.id: task.live() for task in nearest if not (after_ready and task.distinct)}
    asked = [n for rank, n in enumerate(tasks) if rank < settings.candidates or n in (min(tasks), max(tasks))]
    sample, found = balanced_sample(dataset.gold, _ROWS, trainer.generator), dict.fromkeys(asked, 0.0)
    for task in filter(has_labels, (tasks[number] for number in asked)):
        found[task.id] = similarity(answers(task, sample), task.labels, [gold[row] for row in sample])
    found = dict(sorted(found.items(), key=lambda pair: -pair[1]))
    close = [number for number in found if found[number] and found[number] >= max(found.values()) / 2]
    # With no like task, the ready model or else the latest task still has better features to offer than chance has.
    parent = tasks[max(close or tasks) if close or settings.start == "nothing" else min(tasks)]
    if not has_labels(parent):
        return Probe(found, parent)
    sample = torch.randperm(len(gold), generator=trainer.generator)[:_PARENT_ROWS].tolist()
    offsets = dict(zip(dataset.labels, dataset.offsets.tolist(), strict=True))
    inherited = replace(parent, lenders=()) if parent.route else parent  # Its protected units are not passed on.
    logits = answers(inherited, sample) + torch.tensor([offsets.get(label, -math.inf) for label in parent.labels])
    mistakes = (parent.labels[best] != gold[row] for best, row in zip(logits.argmax(1), sample, strict=True))
    return Probe(found, parent, fmean(mistakes))


def similarity(logits: Tensor, old_labels: Sequence[str], gold: Sequence[str]) -> float:
    """From 0, for a task whose labels are swapped, random or about something else, to 1. logits: [rows, old labels]

    Ranking is used and not accuracy, since a domain's balance of labels should not count against it.
    """
    areas, weights = [], []
    for first, second in combinations(range(len(old_labels)), 2):
        margin = logits[:, first] - logits[:, second]
        high, low = (margin[[label == old_labels[side] for label in gold]] for side in (first, second))
        if not len(high) or not len(low):
            continue
        area = 0.5 + float((high.unsqueeze(1) - low).sign().mean()) / 2
        variance = (len(high) + len(low) + 1) / (12 * len(high) * len(low))  # Mann-Whitney, under chance
        if area < 0.5 - _SIGNIFICANT * math.sqrt(variance):
            return 0.0
        areas.append(area)
        weights.append(1 / variance)
    if not areas:
        return 0.0
    area = sum(each * weight for each, weight in zip(areas, weights, strict=True)) / sum(weights)
    if area < 0.5 + _SIGNIFICANT / math.sqrt(sum(weights)):
        return 0.0
    return min(1.0, max(0.0, (area - _UNLIKE_AREA) / (_LIKE_AREA - _UNLIKE_AREA)))
