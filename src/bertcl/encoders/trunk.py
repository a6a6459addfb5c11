"""The trunk: what every task of a model shares, as a low-rank change to each linear layer of the encoder.

It is learned once, for the ready model, and never changes. So it is added into the layers' weights and costs an answer
nothing. Each task's adapter is a residual on it, and starts at zero.

    down.N  [rank, inputs]      up.N  [outputs, rank]      for the encoder's linear layer N
"""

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


def untrained(encoder: Encoder, rank: int, generator: torch.Generator) -> Weights:
    trunk = {}
    for n, (outputs, inputs) in enumerate(linear.weight.shape for linear in encoder.linears):
        trunk[f"down.{n}"] = torch.randn(rank, inputs, generator=generator) * inputs**-0.5
        trunk[f"up.{n}"] = torch.zeros(outputs, rank)
    return trunk


def beside(encoder: Encoder, trunk: Weights) -> Encoder:
    """The encoder with the trunk beside its layers, where it has gradients."""
    pairs = ((trunk[f"down.{n}"], trunk[f"up.{n}"]) for n in count())
    return encoder.mapped(lambda linear: _LowRank(linear, *next(pairs)))


def folded(encoder: Encoder, trunk: Weights) -> Encoder:
    """The encoder with the trunk added into its layers."""
    changes = (trunk[f"up.{n}"].float() @ trunk[f"down.{n}"].float() for n in count())
    return encoder.mapped(lambda linear: FrozenLinear(linear.weight + next(changes).to(encoder.device), linear.bias))
