"""Linear layers whose weights never change, so they can be laid out once for the fastest product."""

import os
from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

# oneDNN keeps a generated kernel for each shape. Its default of 1,024 kernels takes some 700 MB with packed batches,
# and a quarter of that costs 2% in speed. Both caches read their size at first use.
for _variable in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
    os.environ.setdefault(_variable, "256")


@cache
def _has_onednn(dtype: torch.dtype) -> bool:
    # These are the operators that torch.compile emits for frozen weights. They are not public, so try before use.
    ones = torch.ones(8, 8, dtype=dtype)
    try:
        packed = torch.ops.mkldnn._reorder_linear_weight(ones, 8)
        return bool(torch.ops.mkldnn._linear_pointwise(ones, packed, None, "none", [], "").eq(8).all())
    except (AttributeError, RuntimeError):
        return False


class FrozenLinear:
    """y = x W^T + b in the precision of x, with a gradient for x only."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        self.weight, self.bias = weight.detach(), bias.detach()
        self._prepared: dict[tuple[torch.dtype, bool], tuple[Tensor, Tensor | None]] = {}

    def __call__(self, x: Tensor) -> Tensor:
        """x: [tokens, inputs] -> [tokens, outputs]"""
        return _InputGradient.apply(x, self) if x.requires_grad else self.product(x)

    def then_gelu(self, x: Tensor) -> Tensor:
        """oneDNN applies it while the product is still in the registers. Failing that, it needs no second buffer."""
        if type(self) is FrozenLinear and x.is_cpu and _has_onednn(x.dtype) and not x.requires_grad:
            return torch.ops.mkldnn._linear_pointwise(x, *self._laid_out(x, False), "gelu", [], "none")
        return F.gelu(y) if (y := self(x)).requires_grad else torch.ops.aten.gelu_(y)

    def product(self, x: Tensor, *, backward: bool = False) -> Tensor:
        if x.is_cpu and _has_onednn(x.dtype):
            return torch.ops.mkldnn._linear_pointwise(x, *self._laid_out(x, backward), "none", [], "")
        return F.linear(x, *self._laid_out(x, backward))

    def _laid_out(self, x: Tensor, backward: bool) -> tuple[Tensor, Tensor | None]:
        key, onednn = (x.dtype, backward), x.is_cpu and _has_onednn(x.dtype)
        if key not in self._prepared:
            weight = (self.weight.T if backward else self.weight).to(x.dtype).contiguous()
            if onednn:
                weight = torch.ops.mkldnn._reorder_linear_weight(weight, 512)
            self._prepared[key] = weight, None if backward else self.bias.to(x.dtype)
        return self._prepared[key]


class _InputGradient(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, layer: FrozenLinear) -> Tensor:
        ctx.layer = layer
        return layer.product(x)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return ctx.layer.product(gradients[0].contiguous(), backward=True), None
