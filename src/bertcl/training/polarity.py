"""Learning the task that the paper is about: one label for each aspect of a text."""

from collections.abc import Sequence
from dataclasses import replace

from torch import Tensor

from bertcl.data import Example
from bertcl.nn.batch import Row
from bertcl.nn.memory import Memory, Task
from bertcl.nn.network import logits_of_each
from bertcl.training.invented import contrasts
from bertcl.training.kinship import balanced_sample, kinship
from bertcl.training.lessons import Labelled, log_frequencies
from bertcl.training.loop import Course, epochs_for, fit
from bertcl.training.teacher import Teacher
from bertcl.training.transfer import consolidate, inherited_head, plan_for

_KINSHIP_ROWS = 64


def labels_of(examples: Sequence[Example]) -> list[str]:
    return sorted({str(example.label) for example in examples})


def learn_polarity(
    teacher: Teacher,
    memory: Memory,
    examples: Sequence[Example],
    held_out: Sequence[Example],
    earlier: Sequence[Task],
    candidates: Sequence[Task],
) -> tuple[Memory, Task, dict[int, float]]:
    """Add a task after the `earlier` ones. Also returns the kinship of those `candidates` that are like it."""
    settings, labels = teacher.settings, labels_of(examples)
    rows, gold = teacher.encode(examples, labels)
    offsets = log_frequencies(gold, len(labels))
    kin = _find_kin(teacher, memory, candidates, rows, gold, labels) if settings.warm_start else {}
    plan = plan_for(memory, labels, earlier, kin, settings)

    if kin and plan.parent:
        sources = [plan.parent, *(memory.tasks[task] for task in sorted(kin, reverse=True))]
        head = inherited_head(memory, sources, labels)
    else:
        head = teacher.blank_head(rows, len(labels))
        if settings.warm_start:
            head = teacher.fitted_head(teacher.student(memory, plan, head).weights(), rows, gold, len(labels))
        else:
            head["head_weight"].normal_(std=0.02, generator=teacher.generator)

    course = Course(epochs_for(len(rows), settings), teacher.generator, teacher.progress)
    if settings.contrasts:
        rows, gold = teacher.encode([*examples, *contrasts(examples, settings.contrasts, teacher.chance())], labels)
    if settings.best_epoch and (known := [example for example in held_out if example.label in labels]):
        course = replace(course, check=Labelled.of(*teacher.encode(known, labels), offsets, 0.0))
    student = teacher.student(memory, plan, head)
    fit(student, teacher.backbone.encoder, Labelled.of(rows, gold, offsets, settings.label_smoothing), course)
    memory, task = student.graduate(labels, offsets * settings.prior_weight, len(examples))
    return consolidate(memory, task, kin, settings), task, kin


def _find_kin(
    teacher: Teacher, memory: Memory, candidates: Sequence[Task], rows: list[Row], gold: Tensor, labels: list[str]
) -> dict[int, float]:
    sample = balanced_sample(gold, _KINSHIP_ROWS, teacher.generator)
    rows, names = [rows[index] for index in sample], [labels[index] for index in gold[sample]]
    tasks = [task for task in candidates if len(set(task.labels) & set(labels)) > 1]
    logits = logits_of_each((teacher.quick(memory.weights(task.live())) for task in tasks), rows)
    kin = {task.id: kinship(each, task.labels, names) for task, each in zip(tasks, logits, strict=True)}
    return {task: kin[task] for task in sorted(kin, key=lambda task: -kin[task]) if kin[task]}
