"""Training that went wrong is told to the user, and kept from the other domains."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import torch
from torch import Tensor

from bertcl.core.errors import warn
from bertcl.core.example import Example
from bertcl.method.network import logits_of_each
from bertcl.store.memory import Memory, Task
from bertcl.training.kinship import balanced_sample
from bertcl.training.trainer import Trainer

_ROWS, _FEWEST_ROWS = 48, 24
_DROP, _FEWEST_LOST = 0.15, 3  # a share of the rows, and a number of them
_ABOVE_CHANCE = 0.05
_LARGE_CHANGE = 0.25  # of an earlier domain's answers
_REMEDY = "Check its labels, or try a lower learning rate. `bertcl rollback` undoes this change."


def went_wrong(
    trainer: Trainer, before: Memory, after: Memory, task: Task, source: int | None, examples: Sequence[Example]
) -> bool:
    """Whether `task` does no better than chance on its own training rows, or it or `source` now does far worse on them.

    `source` is the task that it updates, or its closest kin.
    """
    gold = torch.tensor([task.labels.index(str(example.label)) for example in examples])
    sample = balanced_sample(gold, _ROWS, torch.Generator().manual_seed(0))
    gold, picked = gold[sample], [examples[index] for index in sample]
    asked = [(after, task)]
    if source is not None:
        asked += [(memory, before.tasks[source].live()) for memory in (before, after)]
    own, *its = _right(trainer, asked, picked)
    recalls = torch.stack([own[gold == label].mean() for label in gold.unique()])
    if its and min(own.sum(), its[1].sum()) < its[0].sum() - max(_DROP * len(own), _FEWEST_LOST):
        fault = "diverged"
    elif len(own) >= _FEWEST_ROWS and len(recalls) > 1 and recalls.mean() < 1 / len(recalls) + _ABOVE_CHANCE:
        fault = "diverged or learned nothing"
    else:
        return False
    warn(f"Training {fault}, so no other domain was moved. It gets {own.mean():.0%} of its own rows right. {_REMEDY}")
    return True


def unshared(before: Memory, after: Memory) -> Memory:
    """`after`, with the earlier tasks and their capsules as they were."""
    capsules = {key: part for key, part in before.parts.items() if key.startswith("capsule/")}
    return replace(after.with_parts(capsules), tasks={**after.tasks, **before.tasks})


def warn_of_large_changes(changed: Mapping[str, float]) -> None:
    if large := [f"{share:.0%} of those of {name!r}" for name, share in changed.items() if share > _LARGE_CHANGE]:
        warn(
            f"On a sample of these rows, many answers of other domains changed: {', '.join(large)}. Check them with "
            "`bertcl eval`. `bertcl rollback` undoes this change, and `bertcl pin` keeps a domain as it is."
        )


def _right(trainer: Trainer, asked: Sequence[tuple[Memory, Task]], examples: Sequence[Example]) -> Iterator[Tensor]:
    """For each task, 1 where it gives the example's label. -> [examples]"""
    networks = (trainer.quick(memory.weights(task)) for memory, task in asked)
    answers = logits_of_each(networks, trainer.backbone.tokenizer.rows(examples))
    for (_, task), logits in zip(asked, answers, strict=True):
        pairs = zip(logits.argmax(1), examples, strict=True)
        yield torch.tensor([float(task.labels[best] == example.label) for best, example in pairs])
