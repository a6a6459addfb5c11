"""Frozen products in integers, which AVX2 multiplies about twice as fast as floats."""

from functools import cache
from typing import Self

import torch
from torch import Tensor

from bertcl.encoders.frozen import FrozenLinear

# `_rounded_rows` adds 1e-8 to a row's range, and a gradient's range is often smaller than that.
_GRADIENT_SHIFT = 2.0**-24


class Ranges(FrozenLinear):
    """An exact layer that notes the largest input of each channel."""

    def product(self, x: Tensor, *, backward: bool = False) -> Tensor:
        self.largest = x.abs().amax(0)
        return torch.addmm(self.bias, x, self.weight.T)


class Int8Linear(FrozenLinear):
    """Each token and each output has a scale of its own. Inputs are divided by `shift`, and weights multiplied."""

    def __init__(self, weight: Tensor, bias: Tensor, shift: Tensor | None = None) -> None:
        super().__init__(weight, bias)
        self._shift = shift
        self._rounded: dict[bool, tuple[Tensor, ...]] = {}

    @classmethod
    def of(cls, linear: FrozenLinear, hidden: int) -> Self:
        """A few huge channels of the states would take all of a token's range, so the weights take half their size."""
        if not hasattr(linear, "largest") or linear.weight.shape[1] != hidden:
            return cls(linear.weight, linear.bias)
        inputs, weights = (part.clamp(min=1e-3) for part in (linear.largest, linear.weight.abs().amax(0)))
        return cls(linear.weight, linear.bias, (inputs / weights).sqrt())

    def product(self, x: Tensor, *, backward: bool = False) -> Tensor:
        shift = _GRADIENT_SHIFT if backward else self._shift
        if backward not in self._rounded:
            exact = self.weight.T if backward else self.weight
            self._rounded[backward] = _rounded_weight(exact if shift is None else exact * shift)
        *weight, sums = self._rounded[backward]
        codes, steps, lowest = _rounded_rows(x if shift is None else x * (1 / shift))
        y = torch.ops.onednn.qlinear_pointwise(codes, 1.0, 0, *weight, None, 1.0, 0, torch.float32, "none", [], "")
        y = y.mul_(steps) if backward else torch.addcmul(self.bias, y, steps, out=y)
        return y.addcmul_(lowest, sums)


@cache
def has_int8() -> bool:
    """Whether this build of torch has the operators of `Int8Linear`, which are not public, and they multiply truly."""
    try:
        y = Int8Linear(torch.ones(8, 64), torch.ones(8))(torch.tensor([-1.0, 3.0, 3.0, 3.0]).repeat(8, 16))
        return torch.allclose(y, torch.tensor(129.0))
    except (AttributeError, RuntimeError):
        return False


def _rounded_weight(weight: Tensor) -> tuple[Tensor, ...]:
    """oneDNN's packed integers, steps and zero points, and each rounded row's sum. weight: [outputs, inputs]"""
    # Without VNNI, pairs of products are summed in 16 bits. Weights of 7 bits cannot overflow that sum.
    steps = weight.abs().amax(1).clamp(min=1e-30) / 63
    codes = (weight / steps.unsqueeze(1)).round()
    packed = torch.ops.onednn.qlinear_prepack(codes.to(torch.int8).contiguous(), None)
    return packed, steps, torch.zeros(len(weight), dtype=torch.int64), codes.sum(1) * steps


def _rounded_rows(x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """x = codes * steps + lowest. x: [tokens, inputs] -> the same in bytes, [tokens, 1], [tokens, 1]

    The operator that rounds embedding tables does this in one pass. It ends each row with those two floats.
    """
    rows = torch.ops.quantized.embedding_bag_byte_prepack(x)
    steps, lowest = rows[:, -8:].flatten().clone().view(torch.float32).view(-1, 2, 1).unbind(1)
    return rows[:, :-8].contiguous(), steps, lowest
