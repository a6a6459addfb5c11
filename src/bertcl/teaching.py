"""From a table and one revision to the next revision: a domain learned, or a known one updated."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import torch

from bertcl import samples
from bertcl.data import Example, Table, locate, read
from bertcl.errors import DataError
from bertcl.inference.engine import Engine
from bertcl.metrics import score
from bertcl.nn.memory import Memory, Part, Task
from bertcl.nn.words import count_words
from bertcl.results import Evaluation, Learned, OnProgress
from bertcl.settings import Settings
from bertcl.store import Domain, Snapshot
from bertcl.training.extraction import learn_finder, mark
from bertcl.training.holdout import fit_temperature, hold_out
from bertcl.training.polarity import labels_of, learn_polarity
from bertcl.training.teacher import Teacher
from bertcl.training.update import update_finder, update_polarity

_MOST_LABELS = 200
_COMPARED_ROWS = 32
# Below this size an update is a set of corrections, and every one of them is to be learned.
_LARGE_UPDATE = 200


@dataclass(frozen=True)
class Request:
    name: str
    table: Table
    dev: Table | None
    settings: Settings
    seed: int
    extract: bool
    compare: bool
    progress: OnProgress | None


def require_learnable(table: Table) -> None:
    labels = labels_of(table.labelled())
    if len(labels) < 2:
        raise DataError(
            f"Every row of {table.name} has the label {labels[0]!r}, so there is nothing to tell apart. "
            "Add rows with another label."
        )
    if len(labels) > _MOST_LABELS:
        raise DataError(
            f"{table.name} has {len(labels):,} different labels, and the limit is {_MOST_LABELS}. "
            "Check which column is read as the label, with `bertcl check`."
        )


def teach(engine: Engine, request: Request, revision: int) -> tuple[Snapshot, Learned]:
    """Nothing is saved here, and `engine` is left as it was."""
    started, snapshot = time.perf_counter(), engine.snapshot
    old, memory = snapshot.domains.get(request.name), snapshot.memory
    examples, held_out = _split(request, updating=old is not None)
    engine.warn_if_unreadable([example.text for example in examples])
    texts = engine.tokenizer.split(list(dict.fromkeys(example.text for example in examples)))
    words = count_words([tokens.ids for tokens in texts])
    nearest = [engine.domains[index] for index in engine.vocabularies.nearest(words)] if engine.domains else []
    terms = 2 * sum(locate(example) is not None for example in examples[:1000]) >= len(examples[:1000])
    categories = _categories(request.table, examples, terms or bool(old and old.terms)) if request.extract else []
    lesson = examples + _category_rows(categories, examples, held_out)

    teacher = _teacher(engine, request, "polarity")
    kin: dict[int, float] = {}
    compared: list[Domain] = []
    if old:
        memory, task = update_polarity(teacher, memory, memory.tasks[old.task], lesson, _probes())
        words += memory.parts[f"words/{old.task}"].tensors["counts"]
    else:
        compared = _candidates(nearest, request.settings.candidates)
        earlier, candidates = ([memory.tasks[domain.task] for domain in group] for group in (engine.domains, compared))
        memory, task, kin = learn_polarity(teacher, memory, lesson, held_out, earlier, candidates)
    memory = memory.with_parts({task.key("words"): Part.of({"counts": words})})
    memory, evaluation = _calibrate(Engine(replace(snapshot, memory=memory), engine.backbone), task, held_out)

    searched = time.perf_counter()
    memory, finder = _teach_finder(engine, request, memory, categories, nearest) if request.extract else (memory, None)
    extraction_seconds = None if finder is None else time.perf_counter() - searched

    by_task = {domain.task: domain for domain in engine.domains}
    rows = len(examples)
    if old:
        replaced = old.tasks if finder is not None else [old.task]
        memory = memory.without(replaced)
        changes = {"former": (*old.former, *replaced), "finder": old.finder if finder is None else finder}
        domain = old.model_copy(
            update=changes | {"task": task.id, "rows": old.rows + rows, "held_out": evaluation, "revision": revision}
        )
    else:
        family = by_task[next(iter(kin))].family if kin else task.id
        domain = Domain(
            name=request.name,
            task=task.id,
            finder=finder,
            family=family,
            rows=rows,
            held_out=evaluation,
            terms=terms,
            revision=revision,
        )
    after = replace(snapshot, domains={**snapshot.domains, domain.name: domain}, memory=memory)
    learned = Learned(
        domain=domain.name,
        revision=revision,
        rows=rows,
        held_out=evaluation,
        like={by_task[number].name: kinship for number, kinship in kin.items()},
        unlike=tuple(each.name for each in compared if each.task not in kin and request.settings.warm_start),
        changed=_changed_answers(engine, teacher, memory, request, examples) if request.compare else {},
        seconds=time.perf_counter() - started - (extraction_seconds or 0),
        extraction_seconds=extraction_seconds,
    )
    return after, learned


def _teacher(engine: Engine, request: Request, stage: str) -> Teacher:
    progress = partial(request.progress, stage) if request.progress else None
    return Teacher(engine.backbone, request.settings, torch.Generator().manual_seed(request.seed), progress)


def _split(request: Request, *, updating: bool) -> tuple[list[Example], list[Example]]:
    examples = request.table.labelled()
    if request.dev is not None:
        return examples, request.dev.labelled()
    return (examples, []) if updating and len(examples) < _LARGE_UPDATE else hold_out(examples, request.seed)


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


def _category_rows(categories: Sequence[Example], examples: list[Example], held_out: list[Example]) -> list[Example]:
    """Rows that teach a category's polarity, where the examples do not already."""
    labels, unseen = set(labels_of(examples)), {example.text for example in held_out}
    asked = {(example.text, example.aspect) for example in examples}
    return [
        row
        for row in categories
        if row.label in labels and row.text not in unseen and (row.text, row.aspect) not in asked
    ]


def _calibrate(engine: Engine, task: Task, held_out: Sequence[Example]) -> tuple[Memory, Evaluation | None]:
    memory = engine.snapshot.memory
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
    engine: Engine, request: Request, memory: Memory, categories: Sequence[Example], nearest: Sequence[Domain]
) -> tuple[Memory, int | None]:
    table, old = request.table, engine.snapshot.domains.get(request.name)
    texts = mark([*table, *table.undecided], categories, table.bare)
    if not any(marked.spans or marked.categories for marked in texts):
        return memory, None
    teacher = _teacher(engine, request, "aspects")
    if old and old.finder is not None:
        probes = list(dict.fromkeys(probe.text for probe in _probes()))
        memory, finder = update_finder(teacher, memory, memory.tasks[old.finder], texts, probes)
    elif old and len(table) < _LARGE_UPDATE:  # A few corrections cannot teach a finder from nothing.
        return memory, None
    else:
        finders = [memory.tasks[domain.finder] for domain in nearest if domain.finder is not None]
        memory, finder = learn_finder(teacher, memory, texts, finders)
    return memory, finder.id


def _changed_answers(
    engine: Engine, teacher: Teacher, after: Memory, request: Request, examples: Sequence[Example]
) -> dict[str, float]:
    before, step = engine.snapshot.memory, max(1, len(examples) // _COMPARED_ROWS)
    rows = engine.tokenizer.rows(examples[::step][:_COMPARED_ROWS])
    others = {domain.name: before.tasks[domain.task] for domain in engine.domains if domain.name != request.name}
    moved = [name for name, task in others.items() if any(before.parts[k] is not after.parts[k] for k in task.reads())]
    changed = {}
    for done, name in enumerate(moved, 1):
        task = others[name]
        old, new = (teacher.quick(m.weights(task)).logits(rows) + torch.tensor(task.offsets) for m in (before, after))
        changed[name] = float((old.argmax(1) != new.argmax(1)).float().mean())
        if request.progress:
            request.progress("earlier domains", done, len(moved))
    return changed


def _probes() -> list[Example]:
    return [example for path in samples.DOMAINS.values() for example in read(path)]
