"""Is an old task like the new one? There is no old data to check with, so ask how the old task scores the new rows."""

import math
from collections.abc import Sequence
from itertools import combinations

import torch
from torch import Tensor

# An old task that ranks the new rows with this area under the ROC curve is no kin, and with this one is full kin.
_STRANGER, _FULL_KIN = 0.6, 0.8
_SIGNIFICANT = 2.0


def balanced_sample(gold: Tensor, size: int, generator: torch.Generator) -> list[int]:
    """Up to `size` row numbers, with every label as well represented as it can be. gold: [rows]"""
    order = torch.randperm(len(gold), generator=generator)
    turn = torch.empty(len(gold))
    for label in gold.unique():
        rows = order[gold[order] == label]
        turn[rows] = torch.arange(len(rows), dtype=torch.float32)
    return turn.argsort(stable=True)[:size].tolist()


def kinship(logits: Tensor, old_labels: Sequence[str], gold: Sequence[str]) -> float:
    """From 0, for a task whose labels are swapped, random or about something else, to 1. logits: [rows, old labels]

    Ranking is used and not accuracy, since a domain's balance of labels should not count against it.
    """
    areas, weights = [], []
    for first, second in combinations(range(len(old_labels)), 2):
        margin = logits[:, first] - logits[:, second]
        high, low = (margin[[label == old_labels[side] for label in gold]] for side in (first, second))
        if not len(high) or not len(low):
            continue
        area = 0.5 + float((high.unsqueeze(1) - low).sign().mean()) / 2
        variance = (len(high) + len(low) + 1) / (12 * len(high) * len(low))  # Mann-Whitney, under chance
        if area < 0.5 - _SIGNIFICANT * math.sqrt(variance):
            return 0.0
        areas.append(area)
        weights.append(1 / variance)
    if not areas:
        return 0.0
    area = sum(each * weight for each, weight in zip(areas, weights, strict=True)) / sum(weights)
    if area < 0.5 + _SIGNIFICANT / math.sqrt(sum(weights)):
        return 0.0
    return min(1.0, max(0.0, (area - _STRANGER) / (_FULL_KIN - _STRANGER)))
