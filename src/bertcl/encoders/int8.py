"""Frozen products in integers, which AVX2 multiplies about twice as fast as floats."""

from functools import cache
from typing import Self

import torch
from torch import Tensor

from bertcl.encoders.frozen import FrozenLinear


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
        self._rounded: dict[bool, tuple[Tensor, Tensor, Tensor]] = {}

    @classmethod
    def of(cls, linear: FrozenLinear, hidden: int) -> Self:
        """A few huge channels of the states would take all of a token's range, so the weights take half their size."""
        if not hasattr(linear, "largest") or linear.weight.shape[1] != hidden:
            return cls(linear.weight, linear.bias)
        inputs, weights = (part.clamp(min=1e-3) for part in (linear.largest, linear.weight.abs().amax(0)))
        return cls(linear.weight, linear.bias, (inputs / weights).sqrt())

    def product(self, x: Tensor, *, backward: bool = False) -> Tensor:
        shift = None if backward else self._shift
        if backward not in self._rounded:
            weight = self.weight.T if backward else self.weight if shift is None else self.weight * shift
            # Without VNNI, pairs of products are summed in 16 bits. Weights of 7 bits cannot overflow that sum.
            steps = _steps(weight, 63)
            packed = torch.ops.onednn.qlinear_prepack((weight / steps).round().to(torch.int8).contiguous(), None)
            self._rounded[backward] = packed, steps.flatten(), torch.zeros(len(weight), dtype=torch.int64)
        x = x if shift is None else x / shift
        steps = _steps(x, 127)
        # A cast truncates, so the half rounds to the nearest. By way of int16 it is quicker.
        codes = (x * steps.reciprocal()).add_(128.5).to(torch.int16).to(torch.uint8)
        y = torch.ops.onednn.qlinear_pointwise(
            codes, 1.0, 128, *self._rounded[backward], None, 1.0, 0, torch.float32, "none", [], ""
        )
        return y.mul_(steps) if backward else torch.addcmul(self.bias, y, steps, out=y)


@cache
def has_int8() -> bool:
    """Whether this build of torch has the operators of `Int8Linear`, which are not public, and they multiply truly."""
    try:
        return torch.allclose(Int8Linear(torch.ones(8, 64), torch.ones(8))(torch.ones(8, 64)), torch.tensor(65.0))
    except (AttributeError, RuntimeError):
        return False


def _steps(values: Tensor, levels: int) -> Tensor:
    """What one integer stands for in each row. values: [rows, columns] -> [rows, 1]"""
    peak = torch.maximum(values.amax(1, keepdim=True), -values.amin(1, keepdim=True))
    return peak.clamp_(min=1e-30).div_(levels)
