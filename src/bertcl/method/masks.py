"""Task masks: which units of the task specific module a task uses."""

from collections.abc import Sequence

import torch
from torch import Tensor

EMBEDDING_LIMIT = 6.0


def anneal(batch: int, batches: int, s_max: float, start: float | None = None) -> float:
    """The scale of the masks at `batch` (from 1) of an epoch. It rises from `start`, or 1 / s_max, to s_max."""
    if batches == 1:
        return s_max
    start = 1 / s_max if start is None else start
    return start + (s_max - start) * (batch - 1) / (batches - 1)


def task_mask(embedding: Tensor, scale: float, gain: float = 1.0) -> Tensor:
    """m = sigmoid(scale * e), with `gain` times the gradient of sigmoid(e).

    HAT multiplies the annealed gradient by s_max / scale * (cosh(scale * e) + 1) / (cosh(e) + 1). That product is
    s_max times the gradient of sigmoid(e). This form cannot overflow, and it does not vanish where the steep sigmoid
    rounds to 0 or 1. Adam ignores the constant, but BertAdam's epsilon is as large as a mask's gradient without it.
    """
    gentle = embedding.sigmoid()
    return (scale * embedding).sigmoid().detach() + gain * (gentle - gentle.detach())


def claimed_share(masks: Sequence[Tensor], free: Sequence[Tensor]) -> Tensor:
    """The share of the free units that the masks claim, over all layers. The sparsity penalty is a multiple of it."""
    claimed = torch.stack([(mask * unused).sum() for mask, unused in zip(masks, free, strict=True)]).sum()
    return claimed / torch.stack([unused.sum() for unused in free]).sum().clamp(min=1)
