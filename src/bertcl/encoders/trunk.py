"""The trunk: what every task of a model shares, as a low-rank change to the linear layers of the encoder.

It is learned once, for the ready model, and never changes. So it is added into the layers' weights and costs an answer
nothing. Each task's adapter is a residual on it, and starts at zero.

    down.N  [rank, inputs]      up.N  [outputs, rank]      for the encoder's linear layer N, if that is changed
"""

from collections.abc import Callable
from itertools import count

import torch
from torch import Tensor

from bertcl.encoders.base import Encoder
from bertcl.encoders.frozen import FrozenLinear

Weights = dict[str, Tensor]


class _LowRank(FrozenLinear):
    def __init__(self, frozen: FrozenLinear, down: Tensor, up: Tensor) -> None:
        super().__init__(frozen.weight, frozen.bias)
        self.frozen, self.down, self.up = frozen, down, up

    def __call__(self, x: Tensor) -> Tensor:
        return torch.addmm(self.frozen(x), x @ self.down.to(x.dtype).T, self.up.to(x.dtype).T)


def untrained(encoder: Encoder, layers: int, rank: int, generator: torch.Generator) -> Weights:
    """For so many of the upper layers."""
    trunk, linears = {}, len(encoder.linears)
    for n in range(linears - linears // encoder.layers * layers, linears):
        outputs, inputs = encoder.linears[n].weight.shape
        trunk[f"down.{n}"] = torch.randn(rank, inputs, generator=generator) * inputs**-0.5
        trunk[f"up.{n}"] = torch.zeros(outputs, rank)
    return trunk


def beside(encoder: Encoder, trunk: Weights) -> Encoder:
    """The encoder with the trunk beside its layers, where it has gradients."""
    return _changed(encoder, trunk, _LowRank)


def folded(encoder: Encoder, trunk: Weights) -> Encoder:
    """The encoder with the trunk added into its layers."""

    def added(linear: FrozenLinear, down: Tensor, up: Tensor) -> FrozenLinear:
        return FrozenLinear(linear.weight + (up.float() @ down.float()).to(encoder.device), linear.bias)

    return _changed(encoder, trunk, added)


def _changed(
    encoder: Encoder, trunk: Weights, change: Callable[[FrozenLinear, Tensor, Tensor], FrozenLinear]
) -> Encoder:
    pairs = ([trunk[name] for name in (f"down.{n}", f"up.{n}") if name in trunk] for n in count())
    return encoder.mapped(lambda linear: change(linear, *pair) if (pair := next(pairs)) else linear)
