"""The fast path for BERT's family: the stock weights, run on packed tokens."""

from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from bertcl.encoders.base import Encoder, Site
from bertcl.encoders.batch import Batch, pack
from bertcl.encoders.frozen import FrozenLinear
from bertcl.runtime.rows import Encoding

# Where each family keeps its layers, and in a layer: query, key, value, attention output, the two feed-forward
# products, the two norms, and the activation.
_BERT = (
    "encoder.layer",
    "attention.self.query attention.self.key attention.self.value attention.output.dense intermediate.dense "
    "output.dense attention.output.LayerNorm output.LayerNorm intermediate.intermediate_act_fn",
)
_DISTILBERT = (
    "transformer.layer",
    "attention.q_lin attention.k_lin attention.v_lin attention.out_lin ffn.lin1 ffn.lin2 "
    "sa_layer_norm output_layer_norm ffn.activation",
)
FAMILIES = {"bert": _BERT, "roberta": _BERT, "xlm-roberta": _BERT, "camembert": _BERT, "distilbert": _DISTILBERT}


class PackedEncoder(Encoder):
    trimmed_sites = 2

    def __init__(self, stock: Any) -> None:
        super().__init__(stock)
        self.embeddings = embeddings = stock.embeddings
        # The RoBERTa family numbers its positions from just after the padding index.
        self.first_position: int = getattr(embeddings, "padding_idx", -1) + 1
        self.positions: Tensor = embeddings.position_embeddings.weight
        segments = getattr(embeddings, "token_type_embeddings", None)
        self.segments: Tensor = self.positions.new_zeros(1, self.hidden) if segments is None else segments.weight
        self.attend: Callable[[Tensor, Tensor, Tensor, Tensor], Tensor] = _attend
        self.linears, self.norms = [], []
        stack, names = FAMILIES[stock.config.model_type]
        for layer in attrgetter(stack)(stock):
            *linears, first_norm, second_norm, self.activation = attrgetter(*names.split())(layer)
            weight, bias = (torch.cat([getattr(each, name) for each in linears[:3]]) for name in ("weight", "bias"))
            self.linears += [
                FrozenLinear(weight, bias),
                *(FrozenLinear(each.weight, each.bias) for each in linears[3:]),
            ]
            self.norms += [first_norm, second_norm]
        self.is_gelu = torch.equal(self.activation(probe := torch.linspace(-3, 3, 7)), F.gelu(probe))
        self.layers, self.max_tokens = len(self.norms) // 2, len(self.positions) - self.first_position

    @staticmethod
    def fits(config: Any) -> bool:
        return config.model_type in FAMILIES and getattr(config, "position_embedding_type", "absolute") == "absolute"

    def batch(self, rows: Sequence[Encoding]) -> Batch:
        return pack(rows, self.device)

    def lower(self, batch: Batch, depth: int, done: int = 0, states: Tensor | None = None) -> Tensor:
        x = self._embedded(batch) if states is None else states
        for layer in range(done, depth):
            x = self._layer(layer, x, batch, (None, None))
        return x

    def _embedded(self, batch: Batch) -> Tensor:
        positions, segments = batch.positions + self.first_position, batch.segments.clamp(max=len(self.segments) - 1)
        x = self.embeddings.word_embeddings(batch.ids) + F.embedding(positions, self.positions)
        return self.embeddings.LayerNorm(x + F.embedding(segments, self.segments)).flatten(0, 1).to(self.dtype)

    def __call__(self, batch: Batch, sites: Sequence[Site] = (), lower: Tensor | None = None) -> Tensor:
        depth = self.layers - len(sites) // 2
        if lower is None:
            depth = min(depth, self.layers - 1)
            lower = self.lower(batch, depth)
        elif not sites:
            return batch.chosen(lower)
        x, every = lower, [*[None] * (len(self.norms) - len(sites)), *sites]
        for layer in range(depth, self.layers):
            x = self._layer(layer, x, batch, every[2 * layer : 2 * layer + 2], last=layer == self.layers - 1)
        return x

    def _layer(self, layer: int, x: Tensor, batch: Batch, sites: Sequence[Site | None], last: bool = False) -> Tensor:
        """x: [bins * width, hidden] -> the same. The last layer computes only the tokens that are read."""
        query_key_value, output, expand, contract = self.linears[4 * layer : 4 * layer + 4]
        heads, barrier = self.stock.config.num_attention_heads, batch.barrier
        query, key, value = query_key_value(x).view(*batch.ids.shape, 3, heads, self.hidden // heads).unbind(2)
        if last and batch.read is not None:
            where = torch.arange(len(batch.read), device=x.device).unsqueeze(1), batch.read
            query, barrier, x = query[where], barrier[where], batch.chosen(x)
        query, key, value = (part.transpose(1, 2) for part in (query, key, value))
        attended = self.attend(query, key, value, barrier.unsqueeze(1).to(x.dtype))
        x = _join(output(attended.transpose(1, 2).reshape(x.shape)), x, self.norms[2 * layer], sites[0])
        wide = expand.then_gelu(x) if self.is_gelu else self.activation(expand(x))
        return _join(contract(wide), x, self.norms[2 * layer + 1], sites[1])


def _attend(query: Tensor, key: Tensor, value: Tensor, barrier: Tensor) -> Tensor:
    """query: [bins, heads, read, dim]; key, value: [bins, heads, width, dim]; barrier: [bins, 1, read, width]"""
    if query.dtype == torch.float32 or query.device.type != "cpu":
        return F.scaled_dot_product_attention(query, key, value, barrier)
    # In bfloat16, the CPU's fused kernel takes six times as long as these products, mostly in its backward pass.
    scores = torch.add(barrier, query @ key.contiguous().mT, alpha=query.shape[-1] ** -0.5)
    return scores.softmax(-1) @ value


def _join(h: Tensor, residual: Tensor, norm: Any, site: Site | None) -> Tensor:
    weight, bias = norm.weight, norm.bias
    if site:
        h, weight, bias = site.adapt(h), weight + site.norm_weight, bias + site.norm_bias
    if weight.ndim == 2:
        return torch.addcmul(bias, F.layer_norm(h + residual, h.shape[-1:], eps=norm.eps), weight)
    if h.device.type != "cpu":  # Only the CPU kernel takes float32 weights with a bfloat16 input.
        weight, bias = weight.to(h.dtype), bias.to(h.dtype)
    return F.layer_norm(h + residual, h.shape[-1:], weight, bias, norm.eps)
