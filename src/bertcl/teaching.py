"""From a table and one revision to the next revision: a domain learned, or a known one updated."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import NamedTuple

import torch

from bertcl import samples
from bertcl.data import Example, Table, locate, read
from bertcl.inference.engine import Engine
from bertcl.metrics import score
from bertcl.nn.memory import Memory, Part
from bertcl.nn.network import Network, logits_of_each
from bertcl.nn.words import count_words
from bertcl.results import Evaluation, Learned, OnProgress
from bertcl.settings import Settings
from bertcl.store import Domain, Snapshot
from bertcl.training.extraction import learn_finder, mark
from bertcl.training.holdout import fit_temperature, hold_out
from bertcl.training.polarity import labels_of, learn_polarity
from bertcl.training.precision import hidden_type, training_precision
from bertcl.training.teacher import Teacher
from bertcl.training.update import update_finder, update_polarity

_COMPARED_ROWS = 32
# Below this size an update is a set of corrections, and every one of them is to be learned.
_LARGE_UPDATE = 200


@dataclass(frozen=True)
class Request:
    name: str
    table: Table
    dev: list[Example] | None
    settings: Settings
    seed: int
    extract: bool
    compare: bool
    progress: OnProgress | None


@dataclass(frozen=True)
class _Material:
    """What a table has to teach."""

    examples: list[Example]
    held_out: list[Example]
    categories: list[Example]
    terms: bool
    words: torch.Tensor
    nearest: list[Domain]

    @property
    def lesson(self) -> list[Example]:
        """The examples, and rows for the polarity of those categories that they do not already ask about."""
        labels, unseen = set(labels_of(self.examples)), {row.text for row in self.held_out}
        asked = {(row.text, row.aspect) for row in self.examples}
        fitting = (row for row in self.categories if row.label in labels and row.text not in unseen)
        return self.examples + [row for row in fitting if (row.text, row.aspect) not in asked]


class _Taught(NamedTuple):
    memory: Memory
    domain: Domain
    like: dict[str, float]
    unlike: tuple[str, ...]


def teach(engine: Engine, request: Request, revision: int) -> tuple[Snapshot, Learned]:
    """Nothing is saved here, and `engine` is left as it was."""
    started, snapshot = time.perf_counter(), engine.snapshot
    old, teacher = snapshot.domains.get(request.name), _teacher(engine, request, "polarity")
    material = _prepare(engine, request, old)
    if old:
        memory, domain, like, unlike = _update(engine, teacher, material, old)
    else:
        memory, domain, like, unlike = _add(engine, teacher, material, request.name)
    memory, held_out = _calibrate(Engine(replace(snapshot, memory=memory), engine.backbone), domain, material.held_out)
    domain = domain.model_copy(update={"held_out": held_out, "revision": revision})
    changed = _changed_answers(engine, memory, request, material.examples) if request.compare else {}

    seconds, extraction_seconds = time.perf_counter() - started, None
    if request.extract and (found := _teach_finder(engine, request, memory, domain, material)):
        memory, domain = found
        extraction_seconds = time.perf_counter() - started - seconds
    after = replace(snapshot, domains={**snapshot.domains, domain.name: domain}, memory=memory)
    rows = len(material.examples)
    return after, Learned(domain.name, revision, rows, held_out, like, unlike, changed, seconds, extraction_seconds)


def _prepare(engine: Engine, request: Request, old: Domain | None) -> _Material:
    examples, held_out = request.table.labelled(), request.dev or []
    if request.dev is None and not (old and len(examples) < _LARGE_UPDATE):
        examples, held_out = hold_out(examples, request.seed)
    texts = list(dict.fromkeys(example.text for example in examples))
    engine.warn_if_unreadable(texts)
    words = count_words([tokens.ids for tokens in engine.tokenizer.split(texts)])
    nearest = [engine.domains[index] for index in engine.vocabularies.nearest(words)] if engine.domains else []
    terms = old.terms if old else 2 * sum(locate(example) is not None for example in examples) >= len(examples)
    categories = _categories(request.table, examples, terms) if request.extract else []
    return _Material(examples, held_out, categories, terms, words, nearest)


def _add(engine: Engine, teacher: Teacher, material: _Material, name: str) -> _Taught:
    memory, compared = engine.snapshot.memory, _candidates(material.nearest, teacher.settings.candidates)
    earlier, candidates = ([memory.tasks[domain.task] for domain in group] for group in (engine.domains, compared))
    memory, task, kin = learn_polarity(teacher, memory, material.lesson, material.held_out, earlier, candidates)
    by_task = {domain.task: domain for domain in compared}
    family = by_task[next(iter(kin))].family if kin else task.id
    return _Taught(
        memory.with_parts({task.key("words"): Part.of({"counts": material.words})}),
        Domain(name=name, task=task.id, family=family, rows=len(material.examples), terms=material.terms),
        like={by_task[number].name: kinship for number, kinship in kin.items()},
        unlike=tuple(each.name for each in compared if each.task not in kin and teacher.settings.warm_start),
    )


def _update(engine: Engine, teacher: Teacher, material: _Material, old: Domain) -> _Taught:
    memory = engine.snapshot.memory
    words = material.words + memory.parts[f"words/{old.task}"].tensors["counts"]
    memory, task = update_polarity(teacher, memory, memory.tasks[old.task], material.lesson, _probes())
    memory = memory.with_parts({task.key("words"): Part.of({"counts": words})}).without([old.task])
    changes = {"task": task.id, "former": (*old.former, old.task), "rows": old.rows + len(material.examples)}
    return _Taught(memory, old.model_copy(update=changes), {}, ())


def _teacher(engine: Engine, request: Request, stage: str) -> Teacher:
    progress = partial(request.progress, stage) if request.progress else None
    return Teacher(engine.backbone, request.settings, torch.Generator().manual_seed(request.seed), progress)


def _candidates(nearest: Sequence[Domain], count: int) -> list[Domain]:
    """The nearest domains by their words, and the latest, which carries what all before it learned."""
    latest = max(nearest, key=lambda domain: domain.task, default=None)
    return [domain for rank, domain in enumerate(nearest) if rank < count or domain is latest]


def _categories(table: Table, examples: Sequence[Example], terms: bool) -> list[Example]:
    """The file's category labels. A plain table whose few aspects are mostly not in their texts holds categories."""
    if table.categories or terms:
        return table.categories
    recurring = {aspect for aspect, count in Counter(example.aspect for example in examples).items() if count >= 5}
    return [example for example in table if example.aspect in recurring]


def _calibrate(engine: Engine, domain: Domain, held_out: Sequence[Example]) -> tuple[Memory, Evaluation | None]:
    memory, task = engine.snapshot.memory, engine.tasks[domain.task]
    if not held_out:
        return memory, None
    logits = engine.logits(task.id, engine.tokenizer.rows(held_out))
    evaluation = score([row.label for row in held_out], [task.labels[best] for best in logits.argmax(1)])
    if known := [index for index, row in enumerate(held_out) if row.label in task.labels]:
        gold = torch.tensor([task.labels.index(str(held_out[index].label)) for index in known])
        temperature = fit_temperature(logits[known] * task.temperature, gold)
        memory = memory.with_task(task.model_copy(update={"temperature": temperature}))
    return memory, evaluation


def _teach_finder(
    engine: Engine, request: Request, memory: Memory, domain: Domain, material: _Material
) -> tuple[Memory, Domain] | None:
    """None if the table has nothing to teach a finder."""
    table, teacher, former = request.table, _teacher(engine, request, "aspects"), domain.former
    texts = mark([*table, *table.undecided], material.categories, table.bare)
    if not any(marked.spans or marked.categories for marked in texts):
        return None
    if domain.finder is not None:
        probes = list(dict.fromkeys(probe.text for probe in _probes()))
        memory, finder = update_finder(teacher, memory, memory.tasks[domain.finder], texts, probes)
        memory, former = memory.without([domain.finder]), (*former, domain.finder)
    elif former and len(table) < _LARGE_UPDATE:  # A few corrections cannot teach a finder from nothing.
        return None
    else:
        finders = [memory.tasks[each.finder] for each in material.nearest if each.finder is not None]
        memory, finder = learn_finder(teacher, memory, texts, finders)
    finds_terms = domain.finds_terms or any(marked.spans for marked in texts)
    return memory, domain.model_copy(update={"finder": finder.id, "finds_terms": finds_terms, "former": former})


def _changed_answers(engine: Engine, after: Memory, request: Request, examples: Sequence[Example]) -> dict[str, float]:
    before, step = engine.snapshot.memory, max(1, len(examples) // _COMPARED_ROWS)
    rows = engine.tokenizer.rows(examples[::step][:_COMPARED_ROWS])
    others = {domain.name: before.tasks[domain.task] for domain in engine.domains if domain.name != request.name}
    moved = [name for name, task in others.items() if any(before.parts[k] is not after.parts[k] for k in task.reads())]
    # The encoder is not training's, since rounding to integers would itself change a few answers.
    encoder = engine.backbone.encoder
    dtype = hidden_type(training_precision(encoder.device, request.settings))
    weights = (memory.weights(others[name], encoder.device) for name in moved for memory in (before, after))
    logits = logits_of_each((Network(encoder, each, request.settings, dtype) for each in weights), rows)
    changed = {}
    for done, name in enumerate(moved, 1):
        old, new = (each + torch.tensor(others[name].offsets) for each in islice(logits, 2))
        changed[name] = float((old.argmax(1) != new.argmax(1)).float().mean())
        if request.progress:
            request.progress("earlier domains", done, len(moved))
    return changed


def _probes() -> list[Example]:
    return [example for path in samples.DOMAINS.values() for example in read(path)]
