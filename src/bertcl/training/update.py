"""Teaching a known domain more, without its old rows.

The updated task starts as the old one and claims fresh units. A few corrections are all cases that it got wrong, and
alone they would turn it against everything that it knows. So it also rehearses its own old answers on probe texts.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor
from torch.nn import functional as F

from bertcl.data import Example
from bertcl.nn.adapter import Weights
from bertcl.nn.memory import Memory, Task
from bertcl.nn.tags import OUTSIDE, TAGS, categories_in, mentions
from bertcl.training.extraction import Marked, categories_of, copy_rows, finder_teacher, tagged
from bertcl.training.invented import splices, variations
from bertcl.training.lessons import Labelled
from bertcl.training.loop import Course, Lesson, fit
from bertcl.training.polarity import labels_of
from bertcl.training.student import Plan
from bertcl.training.teacher import Teacher
from bertcl.training.transfer import inherited_head

# Few rows are repeated until they fill this many places of an epoch, and at most this many times.
_PLACES, _REPEATS = 120, 4
# Learning rates, as a share of a new domain's.
_RATE, _CORRECTING_RATE = 0.4, 0.2
# Corrections are only taught until they are right, and not until they are certain, which would move far more.
_DOUBT = 0.5
# Each update adds a lender. Past this many, a domain stops reading the oldest one's units.
_MOST_LENDERS = 16


def update_polarity(
    teacher: Teacher, memory: Memory, old: Task, examples: Sequence[Example], probes: Sequence[Example]
) -> tuple[Memory, Task]:
    labels = sorted({*old.labels, *labels_of(examples)})
    rows, gold = teacher.encode(examples, labels)
    places = [labels.index(label) for label in old.labels]
    offsets = torch.full((len(labels),), min(old.offsets))  # A new label starts as rare as the rarest old one.
    offsets[places] = torch.tensor(old.offsets)

    chance = teacher.chance()
    invented = [*variations(examples, probes, chance), *splices(examples, chance)]
    rehearsed = teacher.backbone.tokenizer.rows([*probes, *invented])
    answers = torch.zeros(len(rehearsed), len(labels))
    answers[:, places] = (teacher.quick(memory.weights(old)).logits(rehearsed) + torch.tensor(old.offsets)).softmax(1)
    repeats = _repeats(len(rows))
    correcting = repeats > 1 and len(labels) == len(old.labels)
    taught = Labelled.of(rows, gold, offsets, _DOUBT if correcting else teacher.settings.label_smoothing).targets
    targets = torch.cat([*[taught] * repeats, answers])
    lesson = Labelled(rows * repeats + rehearsed, targets, offsets.expand_as(targets))
    teacher = _gently(teacher, _CORRECTING_RATE if correcting else _RATE)
    memory, task = _reteach(teacher, memory, old, inherited_head(memory, [old], labels), lesson, labels, offsets)
    task = task.model_copy(update={"evidence": old.evidence + len(rows), "temperature": old.temperature})
    return memory.with_task(task), task


def update_finder(
    teacher: Teacher, memory: Memory, old: Task, texts: Sequence[Marked], probes: Sequence[str]
) -> tuple[Memory, Task]:
    """Corrections seldom list every aspect of their texts, so what the old finder saw besides them is kept."""
    teacher = _gently(finder_teacher(teacher), _RATE)
    labels = [*old.labels, *(name for name in categories_of(texts) if name not in old.labels)]
    repeated = [*texts] * _repeats(len(texts))
    given = tagged(teacher.backbone.tokenizer, repeated, categories_in(labels))
    unmarked = [Marked(text, categories=None) for text in probes]
    lesson = tagged(teacher.backbone.tokenizer, repeated + unmarked, categories_in(labels))

    lengths = torch.tensor([len(row.ids) for row in lesson.rows])
    logits = teacher.quick(memory.weights(old)).logits(lesson.rows) + torch.tensor(old.offsets)
    tags, marks_terms = [], any(marked.spans for marked in texts)  # A sheet of categories says nothing about terms.
    for marks, source, seen in zip(lesson.tags, lesson.sources, logits.split(lengths.tolist()), strict=True):
        keep = (marks == OUTSIDE).unsqueeze(1) & (not (source.bare and marks_terms))
        tags.append(torch.where(keep, seen[:, : len(TAGS)].softmax(1), F.one_hot(marks, len(TAGS))))
    mentioned, known = lesson.mentioned.clone(), len(old.labels) - len(TAGS)
    before = mentions(logits[:, len(TAGS) :], lengths).sigmoid()
    mentioned[:, :known] = torch.maximum(mentioned[:, :known], before)
    mentioned[len(given.rows) :, known:] = 0
    offsets = torch.cat([torch.tensor(old.offsets), given.offsets[len(old.labels) :]])

    head = teacher.blank_head(lesson.rows, len(labels))
    copy_rows(memory, old, head, labels)
    return _reteach(
        teacher, memory, old, head, replace(lesson, tags=tags, mentioned=mentioned, offsets=offsets), labels, offsets
    )


def _gently(teacher: Teacher, share: float) -> Teacher:
    """A teacher that starts from the old task and moves no other task's capsule."""
    rate = teacher.settings.learning_rate * share
    return replace(teacher, settings=teacher.settings.change(warm_start=True, coupled_rate=0, learning_rate=rate))


def _reteach(
    teacher: Teacher, memory: Memory, old: Task, head: Weights, lesson: Lesson, labels: list[str], offsets: Tensor
) -> tuple[Memory, Task]:
    settings = teacher.settings
    prior = memory.tensors(old.key("own")).get("prior")
    plan = Plan(old, old.route[1:], prior, old.lenders[: _MOST_LENDERS if settings.lenders is not None else None])
    student = teacher.student(memory, plan, head)
    fit(student, teacher.backbone.encoder, lesson, Course(settings.update_epochs, teacher.generator, teacher.progress))
    return student.graduate(labels, offsets, len(lesson.rows))


def _repeats(rows: int) -> int:
    return min(_REPEATS, math.ceil(_PLACES / rows))
