"""The encoder with its frozen products in integers, which AVX2 multiplies about twice as fast as floats."""

import copy
from dataclasses import replace
from functools import cache, partial
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor

from bertcl.nn.batch import Row, pack
from bertcl.nn.encoder import Encoder, Join
from bertcl.nn.frozen import FrozenLinear

_PROBE_TOKENS, _COMMON_TOKENS = 64, 10_000
_TWINS: WeakKeyDictionary[Encoder, Encoder] = WeakKeyDictionary()


class Int8Linear(FrozenLinear):
    """Each token and each output has a scale of its own. `shift` is from `channel_shifts`."""

    def __init__(self, weight: Tensor, bias: Tensor, shift: Tensor | None = None) -> None:
        super().__init__(weight, bias)
        self._shift = shift
        self._rounded: dict[bool, tuple[Tensor, Tensor, Tensor]] = {}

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


def int8_twin(encoder: Encoder) -> Encoder:
    """It is made once, and shares all but its rounded weights with `encoder`."""
    if encoder not in _TWINS:
        twin, shifts = copy.copy(encoder), channel_shifts(encoder)
        twin.layers = []
        for layer in encoder.layers:
            exact = {name: part for name, part in vars(layer).items() if isinstance(part, FrozenLinear)}
            rounded: dict[str, Any] = {name: Int8Linear(p.weight, p.bias, shifts.get(p)) for name, p in exact.items()}
            twin.layers.append(replace(layer, **rounded))
        _TWINS[encoder] = twin
    return _TWINS[encoder]


def channel_shifts(encoder: Encoder) -> dict[FrozenLinear, Tensor]:
    """For each product that reads a LayerNorm, what to divide its input by and multiply its weights by. -> [hidden]

    A few huge channels would take all of a token's range, so they hand half of their size to the weights. The same
    channels stand out whatever the text, so a row of arbitrary tokens finds them.
    """
    shifts = {}

    def watch(linear: FrozenLinear, join: Join, h: Tensor, residual: Tensor) -> Tensor:
        # A block's residual is also its input.
        inputs, weights = (part.abs().amax(0).clamp(min=1e-3) for part in (residual, linear.weight))
        shifts[linear] = (inputs / weights).sqrt().cpu()
        return join(h, residual)

    count = min(_PROBE_TOKENS, len(encoder.positions))
    ids = np.linspace(0, min(_COMMON_TOKENS, len(encoder.words) - 1), count, dtype=int).tolist()
    batch = pack([Row(ids, count)], encoder.device)
    x = encoder.lower(batch, 0, torch.float32)
    for layer in encoder.layers:
        first, second = map(encoder.join, layer.norms)
        x = layer(x, batch, (partial(watch, layer.query_key_value, first), partial(watch, layer.expand, second)))
    return shifts


def _steps(values: Tensor, levels: int) -> Tensor:
    """What one integer stands for in each row. values: [rows, columns] -> [rows, 1]"""
    peak = torch.maximum(values.amax(1, keepdim=True), -values.amin(1, keepdim=True))
    return peak.clamp_(min=1e-30).div_(levels)
