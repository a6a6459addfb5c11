"""The optimiser of the authors' code, which torch does not have."""

from collections.abc import Iterable
from typing import Any

import torch

_MOMENTUM, _MEMORY, _EPSILON = 0.9, 0.999, 1e-6


class BertAdam(torch.optim.Optimizer):
    """AdamW without bias correction, so its early steps are several times as large. Each gradient is clipped alone.

    The authors have a tensor for each site. A group with `stacked` has them all in one, and is clipped site by site.
    """

    def __init__(self, groups: Iterable[dict[str, Any]]) -> None:
        super().__init__(groups, {"weight_decay": 0.0, "stacked": False})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in (weight for weight in group["params"] if weight.grad is not None):
                within = tuple(range(group["stacked"], weight.ndim))
                gradient = weight.grad.div_(
                    torch.linalg.vector_norm(weight.grad, dim=within, keepdim=True).clamp(min=1)
                )
                if not (state := self.state[weight]):
                    state.update(mean=torch.zeros_like(weight), square=torch.zeros_like(weight))
                mean = state["mean"].lerp_(gradient, 1 - _MOMENTUM)
                square = state["square"].mul_(_MEMORY).addcmul_(gradient, gradient, value=1 - _MEMORY)
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.addcdiv_(mean, square.sqrt().add_(_EPSILON), value=-group["lr"])
