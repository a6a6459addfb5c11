"""What the method needs of an encoder: its sites, and its frozen linear layers."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from bertcl.encoders.batch import Batch
from bertcl.encoders.frozen import FrozenLinear
from bertcl.encoders.int8 import Int8Linear, Ranges, has_int8
from bertcl.runtime.rows import Encoding

Precision = Literal["float32", "bfloat16", "int8"]

_PROBE_TOKENS, _COMMON_TOKENS = 64, 10_000


class Site(NamedTuple):
    """What a task does after an attention or feed-forward block, and what it adds to the LayerNorm that follows."""

    adapt: Callable[[Tensor], Tensor]  # [tokens, hidden] -> the same
    norm_weight: Tensor  # [hidden], or [tokens, hidden] if the tokens are of several tasks
    norm_bias: Tensor  # the same


class Encoder(ABC):
    """It holds no state of any task, so one copy serves every domain and thread. Each layer has two sites."""

    layers: int
    max_tokens: int
    linears: list[FrozenLinear]
    trimmed_sites = 0
    """How many of the last sites see only the tokens that are read."""
    pooler: torch.nn.Linear | None = None
    """The stock pooler's layer, if heads read through it."""

    def __init__(self, stock: Any) -> None:
        self.stock = stock.requires_grad_(False)
        self.hidden: int = stock.config.hidden_size
        self.device: torch.device = stock.device
        self.dtype = torch.float32
        self._rounded: dict[Precision, Self] = {}

    @abstractmethod
    def batch(self, rows: Sequence[Encoding]) -> Batch: ...

    @abstractmethod
    def __call__(self, batch: Batch, sites: Sequence[Site] = (), lower: Tensor | None = None) -> Tensor:
        """The last states, with `sites` in the upper layers. -> [bins * (read or width), hidden]

        `lower` is what `Encoder.lower` gave for the layers below those, if the caller has it.
        """

    def lower(self, batch: Batch, depth: int, done: int = 0, states: Tensor | None = None) -> Tensor | None:
        """The states after the first `depth` layers, or None if those cannot run alone. -> [bins * width, hidden]

        It goes on from the `states` after `done` layers, if the caller has those.
        """
        return None

    def pooled(self, states: Tensor) -> Tensor:
        """What a head reads of a row. states: [..., hidden] -> the same"""
        return states if self.pooler is None else F.linear(states, self.pooler.weight, self.pooler.bias).tanh()

    def mapped(self, change: Callable[[FrozenLinear], FrozenLinear]) -> Self:
        """The same encoder with each linear layer changed. It shares all else."""
        twin = copy.copy(self)
        twin.linears, twin._rounded = [change(linear) for linear in self.linears], {}
        return twin

    def at(self, precision: Precision) -> Self:
        """The encoder with its products rounded, which is made once. Where there is no int8, that is exact."""
        if precision == "float32" or (precision == "int8" and not (self.device.type == "cpu" and has_int8())):
            return self
        if precision not in self._rounded:
            self._rounded[precision] = self._in_int8() if precision == "int8" else self._in_bfloat16()
        return self._rounded[precision]

    def _in_bfloat16(self) -> Self:
        twin = self.mapped(lambda linear: linear)
        twin.dtype = torch.bfloat16
        return twin

    def _in_int8(self) -> Self:
        # The same channels stand out whatever the text, so a row of arbitrary tokens finds them.
        count, last = min(_PROBE_TOKENS, self.max_tokens), min(_COMMON_TOKENS, self.stock.config.vocab_size - 1)
        watched = self.mapped(lambda linear: Ranges(linear.weight, linear.bias))
        watched(self.batch([Encoding(np.linspace(0, last, count, dtype=int).tolist(), count)]))
        return watched.mapped(lambda linear: Int8Linear.of(linear, self.hidden))
