"""What training did: whether it went wrong, and which answers of other domains it changed."""

from collections.abc import Sequence
from itertools import islice

import torch

from bertcl.core.errors import warn
from bertcl.core.example import Example
from bertcl.core.results import OnProgress
from bertcl.method.network import Network, logits_of_each
from bertcl.runtime.rows import Encoding
from bertcl.store.memory import Memory
from bertcl.tasks.base import Head
from bertcl.tasks.engine import TorchEngine as Engine
from bertcl.training.holdout import balanced_sample
from bertcl.training.precision import training_precision

_ROWS = 48
_FEWEST_ROWS = 24
# Training diverged if it lost this share of its own rows, and at least so many.
_DROP = 0.15
_FEWEST_LOST = 3
_ABOVE_CHANCE = 0.05
_COMPARED_ROWS = 32
_COMPARED_DOMAINS = 20
# A change in this share of a domain's answers is more than like domains bring.
_LARGE_CHANGE = 0.25


def diverged(rows: Sequence[Encoding], gold: torch.Tensor, start: Head, end: Head) -> bool:
    """Whether a task does no better than chance on its own rows at the `end`, or far worse than at the `start`.

    gold: [rows], as numbers of the labels at the end
    """
    sample = balanced_sample(gold, _ROWS, torch.Generator().manual_seed(0))
    rows, gold = [rows[index] for index in sample], gold[sample]
    places = torch.tensor([end.labels.index(label) for label in start.labels])
    before, after = places[start.logits(rows).argmax(1)] == gold, (end.logits(rows).argmax(1) == gold).float()
    recalls = torch.stack([after[gold == label].mean() for label in gold.unique()])
    if after.sum() < before.sum() - max(_DROP * len(gold), _FEWEST_LOST):
        fault = "diverged"
    elif len(gold) >= _FEWEST_ROWS and len(recalls) > 1 and recalls.mean() < 1 / len(recalls) + _ABOVE_CHANCE:
        fault = "diverged or learned nothing"
    else:
        return False
    warn(
        f"Training {fault}, so no other domain was moved. It gets {after.mean():.0%} of its own rows right. "
        "Check its labels, or try a lower learning rate. `bertcl rollback` undoes this change."
    )
    return True


def changed_answers(
    engine: Engine, after: Memory, name: str, examples: Sequence[Example], progress: OnProgress | None
) -> dict[str, float]:
    """For the other domains that moved, the share of their answers that changed, on a sample of the examples."""
    before, settings = engine.snapshot.memory, engine.snapshot.stamp.settings
    rows = engine.tokenizer.rows(examples[:: max(1, len(examples) // _COMPARED_ROWS)][:_COMPARED_ROWS])
    others = {each.name: before.tasks[each.task] for each in engine.snapshot.domains.values() if each.name != name}
    moved = [other for other, task in others.items() if after.moved(task.id, before)]
    # Any number of domains may read a capsule that moved. Its owner relies on it most, and so stands for them.
    own = {other: others[other].key("capsule") for other in moved}
    owners = {other for other, key in own.items() if before.parts.get(key) is not after.parts.get(key)}
    checked = set(sorted(moved, key=lambda other: other not in owners)[: max(len(owners), _COMPARED_DOMAINS)])
    moved, encoder = [other for other in moved if other in checked], engine.backbone.encoder
    if training_precision(encoder.device, settings) == "bfloat16":  # int8 would itself change a few answers.
        encoder = encoder.at("bfloat16")
    weights = (memory.weights(others[other], encoder.device) for other in moved for memory in (before, after))
    logits = logits_of_each((Network(encoder, each, settings) for each in weights), rows)
    changed = {}
    for done, other in enumerate(moved, 1):
        old, new = (each + torch.tensor(others[other].offsets) for each in islice(logits, 2))
        changed[other] = float((old.argmax(1) != new.argmax(1)).float().mean())
        if progress:
            progress("earlier domains", done, len(moved))
    if large := [f"{share:.0%} of those of {other!r}" for other, share in changed.items() if share > _LARGE_CHANGE]:
        warn(
            f"On a sample of these rows, many answers of other domains changed: {', '.join(large)}. Check them with "
            "`bertcl eval`. `bertcl rollback` undoes this change, and `bertcl pin` keeps a domain as it is."
        )
    return changed
