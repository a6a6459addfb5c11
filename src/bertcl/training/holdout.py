"""Samples of labelled rows: those kept out of training, to score a domain and calibrate it, and balanced ones."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

from bertcl.core.example import Example

_SHARE = 0.1
_MOST = 500
# How far a temperature is expected to lie from one, as a deviation of its logarithm. A few rows cannot move it far.
_TEMPERATURE_SPREAD = 0.2


def hold_out(examples: Sequence[Example], seed: int) -> tuple[list[Example], list[Example]]:
    """Split off a tenth. A text's rows stay together, and every label keeps most of its rows for training."""
    labels_by_text = defaultdict(list)
    for example in examples:
        labels_by_text[example.text].append(example.label)
    wanted = min(_MOST, max(1, round(_SHARE * len(examples))))
    spare = Counter({label: count // 2 for label, count in Counter(row.label for row in examples).items()})
    held: set[str] = set()
    for text in random.Random(seed).sample(list(labels_by_text), len(labels_by_text)):
        if wanted > 0 and (taken := Counter(labels_by_text[text])) <= spare:
            held.add(text)
            spare -= taken
            wanted -= taken.total()
    return [row for row in examples if row.text not in held], [row for row in examples if row.text in held]


def balanced_sample(gold: Tensor, size: int, generator: torch.Generator) -> list[int]:
    """Up to `size` row numbers, with every label as well represented as it can be. gold: [rows]"""
    order = torch.randperm(len(gold), generator=generator)
    turn = torch.empty(len(gold))
    for label in gold.unique():
        rows = order[gold[order] == label]
        turn[rows] = torch.arange(len(rows), dtype=torch.float32)
    return turn.argsort(stable=True)[:size].tolist()


def fit_temperature(logits: Tensor, gold: Tensor) -> float:
    """The most probable divisor of the logits. logits: [rows, labels]; gold: [rows]"""
    grid = torch.linspace(-1.5, 1.5, 61)
    losses = torch.stack([F.cross_entropy(logits / log.exp(), gold, reduction="sum") for log in grid])
    return float(grid[(losses + (grid / _TEMPERATURE_SPREAD) ** 2 / 2).argmin()].exp())
