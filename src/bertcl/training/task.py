"""Learning one new task: a domain's polarity, or a finder of its opinions, terms or categories."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from bertcl.core.errors import warn
from bertcl.core.example import Example
from bertcl.method.adapter import Weights
from bertcl.store.memory import Memory, Task
from bertcl.tasks.base import Kind
from bertcl.tasks.polarity import POLARITY, Labelled
from bertcl.training.learner import PROTECTED
from bertcl.training.loop import epochs_for
from bertcl.training.outcome import diverged
from bertcl.training.plan import Plan, Probe, plan_finder, plan_polarity, split_epochs
from bertcl.training.probe import probe
from bertcl.training.protect import protect
from bertcl.training.trainer import Trainer
from bertcl.training.transfer import consolidate, extended_head, inherited_head, match_rows
from bertcl.training.update import correct


@dataclass(frozen=True)
class NewTask:
    memory: Memory
    task: Task
    like: Mapping[int, float] = field(default_factory=dict)
    """The similarity of each task that it shares knowledge with, the most similar first."""
    unlike: Sequence[int] = ()
    to_score: Memory | None = None
    """If it went on to learn its held-out rows, the memory from before that."""


def learn_finder(
    trainer: Trainer, memory: Memory, kind: Kind, items: Sequence[Any], nearest: Sequence[Task]
) -> tuple[Memory, Task]:
    """`nearest` are the earlier tasks of its kind, by their words."""
    trainer = replace(trainer, settings=kind.tuned(trainer.settings))
    dataset, plan = kind.encode(items, trainer.context), plan_finder(nearest, trainer.settings)
    head = extended_head(dataset.head(trainer.backbone.encoder.hidden), dataset.labels, memory, plan.parent)
    learner = trainer.learner(memory, plan, head)
    trainer.fit(learner, dataset, epochs_for(len(dataset.rows), trainer.settings))
    if plan.parent:
        trainer.shrink(learner, kind, items, dataset)
    return learner.finish(dataset.labels, dataset.offsets, len(items))


def learn_polarity(
    trainer: Trainer,
    memory: Memory,
    items: Sequence[Example],
    nearest: Sequence[Task],
    dev: Sequence[Example],
    later: Sequence[Example],
    is_lesson: bool,
) -> NewTask:
    """The shared weights learn the items. The units then learn those and the `later` ones, which were held out.

    A lesson's rows claim correction units instead. Rows of one label can only correct the ready model's answers.
    """
    settings, dataset = trainer.settings, POLARITY.encode(items, trainer.context)
    if settings.start == "ready" and len(dataset.labels) == 1:
        ready = min(nearest, key=lambda task: task.id)
        memory = memory.with_copy(memory, ready, task := replace(ready, id=memory.next_id, evidence=len(items)))
        return NewTask(*correct(trainer, memory, POLARITY, task, items))
    found = probe(trainer, memory, nearest, dataset) if nearest and settings.warm_start else Probe()
    plan = plan_polarity(found, nearest, dataset.labels, len(dataset.rows), settings)
    if settings.start == "ready" and found.wrong is not None and not plan.heads:
        warn(f"The ready model disagrees with {found.wrong:.0%} of these labels. Check that they are as meant.")
    learner, offsets = trainer.learner(memory, plan, _first_head(trainer, memory, plan, dataset)), dataset.offsets
    start = trainer.head(learner.weights(), dataset.labels, offsets)

    epochs, protecting = split_epochs(epochs_for(len(dataset.rows), settings), 0 if is_lesson else plan.protecting)
    learner.freeze(PROTECTED if protecting else ())
    trainer.fit(learner, dataset, epochs, POLARITY.validation(dev, dataset, trainer.context))
    if plan.parent and plan.kept < 1:
        learner.shrink(plan.kept)
        inherited = match_rows([(plan.parent.labels, offsets.new_tensor(plan.parent.offsets))], dataset.labels)
        offsets = inherited.lerp(offsets, plan.kept)
    to_score, temperature = None, 1.0
    if protecting:
        to_score = learner.finish(dataset.labels, offsets, len(items))[0] if later else None
        temperature = protect(trainer, learner, [*items, *later], start, offsets, protecting)

    shares = not diverged(dataset.rows, dataset.gold, start, trainer.head(learner.weights(), dataset.labels, offsets))
    memory, task = learner.finish(dataset.labels, offsets, len(items), shares)
    like = plan.like if shares else {}
    memory = consolidate(memory, task, like, settings)
    memory = memory.changed(task, task := replace(task, distinct=plan.distinct, temperature=temperature))
    if is_lesson:
        memory, task = correct(trainer, memory, POLARITY, task, items)
    unlike = [number for number, similarity in found.similarity.items() if not similarity]
    return NewTask(memory, task, like, unlike, to_score)


def _first_head(trainer: Trainer, memory: Memory, plan: Plan, dataset: Labelled) -> Weights:
    if plan.heads:
        return inherited_head(memory, plan.heads, dataset.labels)
    head = dataset.head(trainer.backbone.encoder.hidden)
    if trainer.settings.warm_start:
        return trainer.fitted_head(trainer.learner(memory, plan, head).weights(), dataset)
    head["head_weight"].normal_(std=0.02, generator=trainer.generator)
    return head
