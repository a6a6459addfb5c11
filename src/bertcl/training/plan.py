"""From the probe's result to what a new task takes from the earlier ones. Nothing here runs a network."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor

from bertcl.core.settings import Settings
from bertcl.store.memory import Task

# The share of the epochs that go to the protected units, when the shared weights have much to learn too.
_PROTECTING = 0.4
# From this share of mistakes, a task has more of its own than its units can guard. With no parent, all is its own.
_DISTINCT = 0.25
# From this share, and so many mistakes, its labels mean something else.
_CONTRADICTS = 0.5
_FEWEST_TO_CONTRADICT = 20
# A task that never saw one of an old task's labels would wear that label away, so its rows count this much.
_LACKING_A_LABEL = 0.1


@dataclass(frozen=True)
class Probe:
    """How the earlier tasks answer the new rows."""

    similarity: Mapping[int, float] = field(default_factory=dict)
    """Of each that was asked, the most similar first."""
    parent: Task | None = None
    wrong: float | None = None
    """The share of the rows that the parent gets wrong, if it has two of their labels."""


@dataclass(frozen=True)
class Plan:
    parent: Task | None = None
    """The task that it starts as."""
    neighbours: Sequence[int] = ()
    """The tasks whose capsules it routes among."""
    prior: Tensor | None = None
    """Where its routing logits start, its own capsule's first: [tasks] or [sites, tasks]. By default, at zero."""
    lenders: Sequence[int] = ()
    """The tasks whose units it may read."""
    freedom: Sequence[float] | None = None
    """How freely it may move each neighbour's capsule, from 0 to 1. By default, 1."""
    like: Mapping[int, float] = field(default_factory=dict)
    """The similarity of each task that it shares knowledge with."""
    heads: Sequence[Task] = ()
    """The tasks from whose heads its own starts, label by label."""
    kept: float = 1.0
    """The share of their training that the shared weights keep."""
    distinct: bool = False
    """It has more of its own than its units can guard, so it is frozen."""
    protecting: float = 0.0
    """The share of its epochs in which the protected units learn alone, after the shared weights have learned alone."""
    overrules: bool = False
    """Its units dwell on the parent's mistakes, since the ready model is too sure of itself to yield otherwise."""
    resumes: bool = False
    """Its own units start as a copy of the parent's, so that updates do not pile up units."""


def plan_polarity(probe: Probe, earlier: Sequence[Task], labels: Sequence[str], rows: int, settings: Settings) -> Plan:
    """For a task whose rows each have one label. `earlier` are those of its kind."""
    tasks = {task.id: task for task in earlier}
    if not settings.warm_start:
        everyone = sorted((number for number, task in tasks.items() if task.route or task.lenders), reverse=True)
        neighbours = everyone[: settings.neighbours] if settings.capsule_width else []
        return Plan(None, neighbours, None, everyone[: settings.lenders] if settings.units else [])
    protecting = _PROTECTING if settings.capsule_width and settings.units else 0.0
    wrong = 1.0 if probe.wrong is None else probe.wrong
    distinct = wrong >= _DISTINCT
    if not (parent := probe.parent):
        return Plan(distinct=distinct, protecting=protecting)
    like, after_ready = {number: each for number, each in probe.similarity.items() if each}, settings.start == "ready"
    # A capsule that lacks one of these labels goes on being trained without it, and would take this task along.
    able = [number for number in like if set(labels) <= set(tasks[number].labels) and tasks[number].route]
    neighbours = sorted(able, key=lambda number: number != parent.id)[: settings.neighbours]
    agrees = probe.wrong is not None and (wrong < _CONTRADICTS or wrong * rows < _FEWEST_TO_CONTRADICT)
    inherits_head = bool(like) or (after_ready and agrees)
    shares = not (distinct and after_ready)  # From nothing, the mistakes may only mean that the earlier tasks are weak.
    is_cautious = inherits_head and set(labels) <= set(parent.labels)
    overrules = bool(protecting) and after_ready and is_cautious
    return Plan(
        parent,
        neighbours,
        prior=torch.tensor([1.0, *(like[number] / len(neighbours) for number in neighbours)]).log(),
        lenders=() if protecting else parent.lenders[: settings.lenders],
        freedom=[shares * coverage(tasks[number].labels, labels) for number in neighbours],
        like=like if shares else {},
        heads=[parent, *(tasks[number] for number in sorted(like, reverse=True))] if inherits_head else (),
        kept=1 / (1 + (settings.caution / (1 + wrong * rows)) ** 2) if is_cautious else 1.0,
        distinct=distinct,
        protecting=1.0 if overrules else protecting,
        overrules=overrules,
    )


def plan_finder(nearest: Sequence[Task], settings: Settings) -> Plan:
    """For a task that cannot be probed: start as the first of the `nearest`."""
    if not (nearest and settings.warm_start):
        return Plan()
    parent, neighbours = nearest[0].live(), [task.id for task in nearest if task.route][: settings.neighbours]
    return Plan(parent, neighbours, torch.tensor([1.0, *[0.0] * len(neighbours)]), parent.lenders[: settings.lenders])


def split_epochs(epochs: int, protecting: float) -> tuple[int, int]:
    """The epochs of the shared weights, and then of the units alone. Learning in two stages takes one more."""
    last = max(1, round(protecting * epochs))
    return (epochs + 1 - last, last) if protecting else (epochs, 0)


def coverage(old_labels: Sequence[str], new_labels: Sequence[str]) -> float:
    """How much a new task's rows count for an old task."""
    return 1.0 if set(old_labels) <= set(new_labels) else _LACKING_A_LABEL
