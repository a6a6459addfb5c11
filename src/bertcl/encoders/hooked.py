"""Any stock transformers encoder, run by its own forward pass, with hooks at the sites.

The sites are found from the order in which one pass calls the linear layers. A feed-forward block ends with a layer
that narrows back to the hidden size, and attention ends with the last layer of that size before it.
"""

from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from bertcl.core.errors import ModelError
from bertcl.encoders.base import Encoder, Site
from bertcl.encoders.batch import Batch, pack
from bertcl.encoders.frozen import FrozenLinear
from bertcl.runtime.rows import Encoding


@dataclass
class _Pass:
    """What the hooks know of the pass that is running. Each thread has its own."""

    encoder: Encoder
    sites: dict[int, Site]  # by the place of their linear layer among the calls
    calls: list[FrozenLinear] = field(default_factory=list)
    before_norm: Site | None = None


_PASS: ContextVar[_Pass] = ContextVar("pass")


class HookedEncoder(Encoder):
    def __init__(self, stock: Any) -> None:
        super().__init__(stock)
        # Some families number their positions from just after the padding index.
        self.layers, self.max_tokens = stock.config.num_hidden_layers, stock.config.max_position_embeddings - 2
        self.linears = []
        for name, module in stock.named_modules():
            if type(module) is nn.Linear and not name.startswith("pooler"):
                bias = module.weight.new_zeros(module.out_features) if module.bias is None else module.bias
                module.forward = partial(_linear, len(self.linears))  # type: ignore[method-assign]
                self.linears.append(FrozenLinear(module.weight, bias))
            elif type(module).__name__.endswith("Norm"):
                module.register_forward_hook(_norm)
        self.places = self._find_sites()

    def batch(self, rows: Sequence[Encoding]) -> Batch:
        return pack(rows, self.device, alone=True)

    def __call__(self, batch: Batch, sites: Sequence[Site] = (), lower: Tensor | None = None) -> Tensor:
        places = self.places[len(self.places) - len(sites) :]
        return batch.chosen(self._run(batch, _Pass(self, dict(zip(places, sites, strict=True)))).flatten(0, 1))

    def _run(self, batch: Batch, state: _Pass) -> Tensor:
        inputs = {"input_ids": batch.ids, "attention_mask": (batch.barrier[:, 0] == 0).long()}
        if getattr(self.stock.config, "type_vocab_size", 0) > 1:
            inputs["token_type_ids"] = batch.segments
        token = _PASS.set(state)
        try:
            return self.stock(**inputs).last_hidden_state
        finally:
            _PASS.reset(token)

    def _find_sites(self) -> list[int]:
        self._run(self.batch([Encoding([0] * 4, 4)]), probe := _Pass(self, {}))
        ends = [place for place, linear in enumerate(probe.calls) if len(linear.weight) == self.hidden]
        blocks = [n for n, place in enumerate(ends) if n and probe.calls[place].weight.shape[1] > self.hidden]
        if len(blocks) != self.layers:
            raise ModelError(
                f"No place for adapters was found in an encoder of the type {self.stock.config.model_type!r}. "
                "Choose one whose layers each have attention and one feed-forward block."
            )
        return [ends[n + step] for n in blocks for step in (-1, 0)]


def _linear(index: int, x: Tensor) -> Tensor:
    state = _PASS.get()
    linear, site = state.encoder.linears[index], state.sites.get(len(state.calls))
    state.calls.append(linear)
    h = linear(x.flatten(0, -2).to(state.encoder.dtype))
    if site:
        h, state.before_norm = site.adapt(h), site
    return h.to(x.dtype).unflatten(0, x.shape[:-1])


def _norm(module: Any, inputs: tuple[Tensor], output: Tensor) -> Tensor:
    """A LayerNorm is linear in its weight and bias, so what a site adds to them can be added to its output."""
    state = _PASS.get()
    if (site := state.before_norm) is None:
        return output
    state.before_norm, eps = None, getattr(module, "eps", torch.finfo(output.dtype).eps)
    normal = F.layer_norm(inputs[0], output.shape[-1:], eps=eps).flatten(0, -2)
    return output + (normal * site.norm_weight + site.norm_bias).view_as(output)
