"""From a table and one revision to the next revision: a domain learned, or a known one updated."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import torch

from bertcl.core.example import Example
from bertcl.core.results import Evaluation, Learned, OnProgress
from bertcl.core.settings import Settings
from bertcl.data import Table, locate
from bertcl.data.spans import subject
from bertcl.evaluation.metrics import score
from bertcl.method.network import Network, logits_of_each
from bertcl.method.words import count_words
from bertcl.store import Domain, Snapshot
from bertcl.store.memory import Memory
from bertcl.store.part import Part
from bertcl.tasks import KINDS, POLARITY
from bertcl.tasks.engine import TorchEngine as Engine
from bertcl.training.divergence import unshared, warn_of_large_changes, went_wrong
from bertcl.training.holdout import fit_temperature, hold_out
from bertcl.training.precision import training_precision
from bertcl.training.task import learn_task
from bertcl.training.trainer import Trainer
from bertcl.training.update import LARGE_UPDATE, update_task

_COMPARED_ROWS, _COMPARED_DOMAINS = 32, 20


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
    if request.dev is None and not (old and len(examples) < LARGE_UPDATE):
        examples, held_out = hold_out(examples, request.seed)
    texts = list(dict.fromkeys(example.text for example in examples))
    engine.warn_if_unreadable(texts)
    words = count_words([tokens.ids for tokens in engine.tokenizer.split(texts)])
    nearest = [engine.domains[index] for index in engine.vocabularies.nearest(words)] if engine.domains else []
    nearest += [snapshot.start] if snapshot.start and snapshot.domains else []
    terms = old.terms if old else 2 * sum(locate(subject(example)) is not None for example in examples) >= len(examples)
    table = replace(request.table, categories=_categories(request.table, examples, terms) if request.extract else [])

    unseen, memory, trainer = {row.text for row in held_out}, snapshot.memory, _trainer(engine, request, "polarity")
    seen = replace(table, examples=examples, categories=[row for row in table.categories if row.text not in unseen])
    items, kin = POLARITY.items(replace(seen, set_aside=[]), old.tasks if old else ()), {}
    ready = memory.tasks[snapshot.start.task] if snapshot.start else None
    if old:
        words = words + memory.parts[f"words/{old.task}"].tensors["counts"]
        memory, task = update_task(trainer, memory, POLARITY, items, memory.tasks[old.task], ready)
        went_wrong(trainer, snapshot.memory, memory, task, old.task, examples)
        domain = replace(old.with_task(POLARITY.name, task.id), rows=old.rows + len(examples))
    else:
        by_task = {each.task: each for each in nearest}
        memory, task, compared = learn_task(
            trainer, memory, POLARITY, items, [*map(memory.tasks.__getitem__, by_task)], held_out, ready
        )
        if went_wrong(trainer, snapshot.memory, memory, task, next(filter(compared.get, compared), None), examples):
            memory, compared = unshared(snapshot.memory, memory), {n: 0.0 for n in compared if not compared[n]}
        kin = {by_task[n].name: kinship for n, kinship in compared.items() if by_task[n] is not snapshot.start}
        family = next((by_task[number].family for number, kinship in compared.items() if kinship), task.id)
        domain = Domain(
            name=request.name, tasks={POLARITY.name: task.id}, family=family, rows=len(examples), terms=terms
        )
    was_distinct = old and snapshot.memory.tasks[old.task].distinct
    if ready and task.distinct and not was_distinct:  # Its answers are never blended with the ordinary domains'.
        domain = replace(domain, family=task.id)
    memory = memory.with_parts({task.key("words"): Part.of({"counts": words})})
    memory, evaluation = _calibrate(Engine(replace(snapshot, memory=memory), engine.backbone), domain, held_out)
    domain = replace(domain, held_out=evaluation, revision=revision)
    changed = _changed_answers(engine, memory, request, examples) if request.compare else {}
    warn_of_large_changes(changed)

    seconds, judged = time.perf_counter() - started, domain
    if request.extract:
        memory, domain = _learn_other_kinds(engine, request, memory, domain, table, nearest)
    extraction = None if domain is judged else time.perf_counter() - started - seconds
    after = replace(snapshot, domains={**snapshot.domains, domain.name: domain}, memory=memory.without(domain.former))
    if not after.stamp.tokenizer_fingerprint:
        after = replace(after, stamp=replace(after.stamp, tokenizer_fingerprint=engine.backbone.tokenizer_fingerprint))
    like, unlike = {name: kin[name] for name in kin if kin[name]}, tuple(name for name in kin if not kin[name])
    learned = Learned(domain.name, revision, len(examples), evaluation, like, unlike, changed, seconds, extraction)
    return after, replace(learned, distinct=task.distinct, corrected=task.corrected)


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
            memory, task, _ = learn_task(trainer, memory, kind, items, earlier)
        domain = domain.with_task(name, task.id)
    return memory, domain


def _trainer(engine: Engine, request: Request, stage: str) -> Trainer:
    progress = partial(request.progress, stage) if request.progress else None
    return Trainer(engine.backbone, request.settings, torch.Generator().manual_seed(request.seed), progress)


def _categories(table: Table, examples: Sequence[Example], terms: bool) -> list[Example]:
    """The file's category labels. A plain table whose few aspects are mostly not in their texts holds categories."""
    if table.categories or terms:  # "general" alone only stands in for the aspects that a file leaves out.
        return table.categories if {row.aspect for row in table.categories} != {"general"} else []
    recurring = {aspect for aspect, count in Counter(example.aspect for example in examples).items() if count >= 5}
    return [example for example in table if example.aspect in recurring]


def _calibrate(engine: Engine, domain: Domain, held_out: Sequence[Example]) -> tuple[Memory, Evaluation | None]:
    memory, task = engine.snapshot.memory, engine.tasks[domain.task]
    if not held_out:
        return memory, None
    logits = engine.head(task.id).logits(engine.tokenizer.rows(held_out))
    evaluation = score([row.label for row in held_out], [task.labels[best] for best in logits.argmax(1)])
    if known := [index for index, row in enumerate(held_out) if row.label in task.labels]:
        gold = torch.tensor([task.labels.index(str(held_out[index].label)) for index in known])
        memory = memory.with_task(replace(task, temperature=fit_temperature(logits[known] * task.temperature, gold)))
    return memory, evaluation


def _changed_answers(engine: Engine, after: Memory, request: Request, examples: Sequence[Example]) -> dict[str, float]:
    before, step = engine.snapshot.memory, max(1, len(examples) // _COMPARED_ROWS)
    rows = engine.tokenizer.rows(examples[::step][:_COMPARED_ROWS])
    others = {
        domain.name: before.tasks[domain.task]
        for domain in engine.snapshot.domains.values()
        if domain.name != request.name
    }
    moved = [name for name, task in others.items() if any(before.parts[k] is not after.parts[k] for k in task.reads())]
    # Any number of domains may read a capsule that moved. Its owner relies on it most, and so stands for them.
    own = {name: others[name].key("capsule") for name in moved}
    owners = {name for name, key in own.items() if before.parts.get(key) is not after.parts.get(key)}
    checked = set(sorted(moved, key=lambda name: name not in owners)[: max(len(owners), _COMPARED_DOMAINS)])
    moved, encoder = [name for name in moved if name in checked], engine.backbone.encoder
    if training_precision(encoder.device, request.settings) == "bfloat16":  # int8 would itself change a few answers.
        encoder = encoder.at("bfloat16")
    weights = (memory.weights(others[name], encoder.device) for name in moved for memory in (before, after))
    logits = logits_of_each((Network(encoder, each, request.settings) for each in weights), rows)
    changed = {}
    for done, name in enumerate(moved, 1):
        old, new = (each + torch.tensor(others[name].offsets) for each in islice(logits, 2))
        changed[name] = float((old.argmax(1) != new.argmax(1)).float().mean())
        if request.progress:
            request.progress("earlier domains", done, len(moved))
    return changed
