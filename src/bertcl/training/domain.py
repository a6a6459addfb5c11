"""From a table and one revision to the next revision: a domain learned, or a known one updated."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch

from bertcl.core.example import Example, labels_of
from bertcl.core.results import Evaluation, Learned, OnProgress
from bertcl.core.settings import Settings
from bertcl.data import Table, locate
from bertcl.data.spans import subject
from bertcl.evaluation.metrics import score
from bertcl.method.words import count_words
from bertcl.store import Domain, Snapshot
from bertcl.store.memory import Memory, Task
from bertcl.store.part import Part
from bertcl.tasks import KINDS, POLARITY
from bertcl.tasks.engine import TorchEngine as Engine
from bertcl.training.holdout import fit_temperature, hold_out
from bertcl.training.outcome import changed_answers
from bertcl.training.task import NewTask, learn_finder, learn_polarity
from bertcl.training.trainer import Trainer
from bertcl.training.traits import correct_traits
from bertcl.training.update import LARGE_UPDATE, update_task

# After the ready model, a first file of fewer rows, or of one label, is a lesson: a tenth of it would score nothing.
_LARGE_FIRST = 100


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


def learn_domain(engine: Engine, request: Request, revision: int) -> tuple[Snapshot, Learned]:
    """Nothing is saved here, and `engine` is left as it was."""
    started, snapshot, old = time.perf_counter(), engine.snapshot, engine.snapshot.domains.get(request.name)
    examples, held_out = request.table.labelled(), request.dev or []
    is_slight = len(examples) < _LARGE_FIRST or len(labels_of(examples)) == 1
    is_lesson = len(examples) < LARGE_UPDATE if old else bool(snapshot.start) and is_slight
    if request.dev is None and not is_lesson:
        examples, held_out = hold_out(examples, request.seed)
    texts = list(dict.fromkeys(example.text for example in examples))
    engine.warn_if_unreadable(texts)
    counts = count_words([tokens.ids for tokens in engine.tokenizer.split(texts)]).numpy()
    nearest = [engine.domains[index] for index in engine.vocabularies.nearest(counts)] if engine.domains else []
    nearest += [snapshot.start] if snapshot.start and snapshot.domains else []
    terms = old.terms if old else 2 * sum(locate(subject(example)) is not None for example in examples) >= len(examples)
    table = replace(request.table, categories=_categories(request.table, examples, terms) if request.extract else [])

    unseen, trainer = {row.text for row in held_out}, _trainer(engine, request, "polarity")
    seen = replace(table, examples=examples, categories=[row for row in table.categories if row.text not in unseen])
    items, by_task = POLARITY.items(replace(seen, set_aside=[]), ()), {each.task: each for each in nearest}
    if old:
        counts = counts + snapshot.memory.parts[f"words/{old.task}"].arrays["counts"]
        new = NewTask(*update_task(trainer, snapshot.memory, POLARITY, items, snapshot.memory.tasks[old.task]))
        domain = replace(old.with_task(POLARITY.name, new.task.id), rows=old.rows + len(examples))
    else:
        later = [item for item in POLARITY.items(table, ()) if item.text in unseen and request.dev is None]
        earlier = [snapshot.memory.tasks[number] for number in by_task]
        new = learn_polarity(trainer, snapshot.memory, items, earlier, held_out, later, is_lesson)
        examples = [*examples, *held_out] if new.to_score else examples
        family, tasks = next((by_task[number].family for number in new.like), new.task.id), {POLARITY.name: new.task.id}
        domain = Domain(name=request.name, tasks=tasks, family=family, rows=len(examples), terms=terms)
    words = {new.task.key("words"): Part({"counts": counts})}
    scored = Engine(replace(snapshot, memory=(new.to_score or new.memory).with_parts(words)), engine.backbone)
    evaluation, warmer = _calibration(scored, new.task, held_out)
    memory = new.memory.with_parts(words).with_task(replace(new.task, temperature=new.task.temperature * warmer))
    domain = replace(domain, held_out=evaluation, revision=revision)
    changed = changed_answers(engine, memory, request.name, examples, request.progress) if request.compare else {}

    seconds, judged = time.perf_counter() - started, domain
    if request.extract:
        memory, domain = _learn_other_kinds(engine, request, memory, domain, table, nearest)
    extraction = None if domain is judged else time.perf_counter() - started - seconds
    after = replace(snapshot, domains={**snapshot.domains, domain.name: domain}, memory=memory.without(domain.former))
    if not after.stamp.tokenizer_fingerprint:
        after = replace(after, stamp=replace(after.stamp, tokenizer_fingerprint=engine.backbone.tokenizer_fingerprint))
    names = {number: each.name for number, each in by_task.items() if each is not snapshot.start}
    like = {names[number]: similarity for number, similarity in new.like.items() if number in names}
    unlike = tuple(names[number] for number in new.unlike if number in names)
    learned = Learned(domain.name, revision, len(examples), evaluation, like, unlike, changed, seconds, extraction)
    return after, replace(learned, distinct=new.task.distinct, corrected=new.task.corrected)


def _learn_other_kinds(
    engine: Engine, request: Request, memory: Memory, domain: Domain, table: Table, nearest: Sequence[Domain]
) -> tuple[Memory, Domain]:
    # A few corrections cannot teach a domain to find things from nothing.
    too_few = domain.name in engine.snapshot.domains and len(domain.tasks) == 1 and len(table) < LARGE_UPDATE
    for name, kind in KINDS.items():
        known = engine.snapshot.tasks_of(domain)
        if kind is POLARITY or (too_few and name not in known) or not (items := kind.items(table, known)):
            continue
        trainer = _trainer(engine, request, "aspects")
        if name in known:
            memory, task = update_task(trainer, memory, kind, items, memory.tasks[known[name]])
        else:
            earlier = [memory.tasks[each.tasks[name]] for each in nearest if name in each.tasks]
            memory, task = learn_finder(trainer, memory, kind, items, earlier)
        domain = domain.with_task(name, task.id)
    return correct_traits(_trainer(engine, request, "aspects"), engine.snapshot, memory, domain, table)


def _trainer(engine: Engine, request: Request, stage: str) -> Trainer:
    generator = torch.Generator().manual_seed(request.seed)
    return Trainer(engine.backbone, request.settings, generator, request.progress, stage)


def _categories(table: Table, examples: Sequence[Example], terms: bool) -> list[Example]:
    """The file's category labels. A plain table whose few aspects are mostly not in their texts holds categories."""
    if table.categories or terms:  # "general" alone only stands in for the aspects that a file leaves out.
        return table.categories if {row.aspect for row in table.categories} != {"general"} else []
    recurring = {aspect for aspect, count in Counter(example.aspect for example in examples).items() if count >= 5}
    return [example for example in table if example.aspect in recurring]


def _calibration(engine: Engine, task: Task, held_out: Sequence[Example]) -> tuple[Evaluation | None, float]:
    """The task's scores, and the factor by which its temperature should change."""
    if not held_out:
        return None, 1.0
    logits = engine.head(task.id).logits(engine.tokenizer.rows(held_out))
    evaluation = score([row.label for row in held_out], [task.labels[best] for best in logits.argmax(1)])
    known = [index for index, row in enumerate(held_out) if row.label in task.labels]
    gold = torch.tensor([task.labels.index(str(held_out[index].label)) for index in known], dtype=torch.int64)
    return evaluation, fit_temperature(logits[known], gold)
