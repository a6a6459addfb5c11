"""Learning the task that the paper is about: one label for each aspect of a text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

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


@dataclass(frozen=True)
class Encoded:
    """One domain's rows, from which B-CL and the baselines make the same lesson."""

    examples: Sequence[Example]
    labels: list[str]
    rows: list[Row]
    gold: Tensor  # [rows]
    offsets: Tensor  # [labels]

    @classmethod
    def of(cls, teacher: Teacher, examples: Sequence[Example], labels: list[str]) -> Self:
        rows, gold = teacher.encode(examples, labels)
        return cls(examples, labels, rows, gold, log_frequencies(gold, len(labels)))

    def lesson(self, teacher: Teacher) -> Labelled:
        settings, rows, gold = teacher.settings, self.rows, self.gold
        if settings.contrasts:
            joined = contrasts(self.examples, settings.contrasts, teacher.chance())
            rows, gold = teacher.encode([*self.examples, *joined], self.labels)
        return Labelled.of(rows, gold, self.offsets, settings.label_smoothing)

    def check(self, teacher: Teacher, held_out: Sequence[Example]) -> Labelled | None:
        """The rows that choose the best epoch, if one is chosen."""
        if not teacher.settings.best_epoch:
            return None
        taught = labels_of(self.examples)
        known = [row for row in held_out if row.label in taught]
        return Labelled.of(*teacher.encode(known, self.labels), self.offsets, 0.0) if known else None

    def course(self, teacher: Teacher, held_out: Sequence[Example]) -> Course:
        epochs = epochs_for(len(self.rows), teacher.settings)
        return Course(epochs, teacher.generator, teacher.progress, self.check(teacher, held_out))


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
    encoded = Encoded.of(teacher, examples, labels)
    rows, gold = encoded.rows, encoded.gold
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

    lesson, student = encoded.lesson(teacher), teacher.student(memory, plan, head)
    fit(student, teacher.backbone.encoder, lesson, encoded.course(teacher, held_out))
    memory, task = student.graduate(labels, encoded.offsets * settings.prior_weight, len(examples))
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
