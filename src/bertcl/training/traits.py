"""Teaching a domain which of its opinions are requests, and which report harm."""

from dataclasses import replace

from bertcl.data import Table
from bertcl.data.spans import as_aspect
from bertcl.runtime.engine import TRAITS
from bertcl.store import Domain, Snapshot
from bertcl.store.memory import Memory
from bertcl.tasks import POLARITY
from bertcl.tasks.base import Head
from bertcl.training.trainer import Trainer
from bertcl.training.update import LARGE_UPDATE, correct

_AT_ONCE = LARGE_UPDATE // 3
_SURE = 0.75  # An answer that is less sure counts as wrong, since rounding could turn it.


def correct_traits(
    trainer: Trainer, snapshot: Snapshot, memory: Memory, domain: Domain, table: Table
) -> tuple[Memory, Domain]:
    """Harm is too rare in one file to train on, so each wrong answer claims a correction unit, beside some right ones.

    A domain's first correction gives it its own copy of the ready model's task.
    """
    rows = [replace(as_aspect(row), label=row.trait) for row in table if row.opinion and row.trait]
    if not rows or (number := snapshot.tasks_of(domain).get(TRAITS)) is None:
        return memory, domain
    task = memory.tasks[number]
    answers = POLARITY.decode(rows, trainer.context.tokenizer, Head.of(task, trainer.quick(memory.weights(task))))
    chances = {row: answer[str(row.label)] for row, answer in zip(rows, answers, strict=True)}
    wrong = [row for row in chances if chances[row] < _SURE]
    right = sorted((row for row in chances if chances[row] >= _SURE), key=chances.__getitem__)
    if wrong and TRAITS not in domain.tasks:
        memory = memory.with_copy(memory, task, task := replace(task, id=memory.next_id))
        domain = domain.with_task(TRAITS, task.id)
    for start in range(0, len(wrong), _AT_ONCE):
        part = slice(start, start + _AT_ONCE)
        memory, task = correct(trainer, memory, POLARITY, task, [*wrong[part], *right[part]])
    return memory, domain
