"""The frozen weights of a stock Hugging Face encoder, arranged to run on packed tokens."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from bertcl.errors import ModelError
from bertcl.nn.batch import Batch
from bertcl.nn.frozen import FrozenLinear

# Where each family keeps its layers, and in a layer: query, key, value, attention output and its norm, the two
# feed-forward products and their norm, and the activation.
_BERT = (
    "encoder.layer",
    "attention.self.query attention.self.key attention.self.value attention.output.dense attention.output.LayerNorm "
    "intermediate.dense output.dense output.LayerNorm intermediate.intermediate_act_fn",
)
_DISTILBERT = (
    "transformer.layer",
    "attention.q_lin attention.k_lin attention.v_lin attention.out_lin sa_layer_norm "
    "ffn.lin1 ffn.lin2 output_layer_norm ffn.activation",
)
FAMILIES = {"bert": _BERT, "roberta": _BERT, "xlm-roberta": _BERT, "camembert": _BERT, "distilbert": _DISTILBERT}

Norm = tuple[Tensor, Tensor]
# What happens at a site: (block output, residual) -> the normalised sum.
Join = Callable[[Tensor, Tensor], Tensor]


def check_supported(config: Any, name: str) -> None:
    """Refuse an encoder that this module would run wrongly."""
    absolute = getattr(config, "position_embedding_type", "absolute") == "absolute"
    if config.model_type not in FAMILIES or getattr(config, "is_decoder", False) or not absolute:
        raise ModelError(
            f"The encoder {name!r} (type {config.model_type!r}) is not supported. Choose a "
            f"bidirectional encoder with absolute positions, of one of these types: {', '.join(FAMILIES)}."
        )


@dataclass(frozen=True)
class Layer:
    heads: int
    query_key_value: FrozenLinear
    attention_output: FrozenLinear
    expand: FrozenLinear
    activation: Callable[[Tensor], Tensor]
    contract: FrozenLinear
    norms: tuple[Norm, Norm]

    def __call__(self, x: Tensor, batch: Batch, joins: tuple[Join, Join], only: Tensor | None = None) -> Tensor:
        """x: [bins * width, hidden] -> the same, or just the tokens at `only`: [bins, read] -> [bins * read, hidden]"""
        bins, width = batch.ids.shape
        query, key, value = self.query_key_value(x).view(bins, width, 3, self.heads, -1).unbind(2)
        barrier = batch.barrier
        if only is not None:
            where = torch.arange(bins, device=x.device).unsqueeze(1), only
            query, barrier, x = query[where], barrier[where], x.view(bins, width, -1)[where].flatten(0, 1)
        query, key, value = (part.transpose(1, 2) for part in (query, key, value))
        attended = attend(query, key, value, barrier.unsqueeze(1).to(x.dtype))
        x = joins[0](self.attention_output(attended.transpose(1, 2).reshape(x.shape)), x)
        return joins[1](self.contract(self.activation(self.expand(x))), x)


class Encoder:
    """It holds no state of any task, so one copy serves every domain and thread."""

    def __init__(self, stock: Any) -> None:
        config = stock.config
        stock.requires_grad_(False)
        embeddings = stock.embeddings
        self.hidden: int = config.hidden_size
        self.eps: float = embeddings.LayerNorm.eps
        self.words: Tensor = embeddings.word_embeddings.weight
        # The RoBERTa family numbers its positions from just after the padding index.
        self.positions: Tensor = embeddings.position_embeddings.weight[getattr(embeddings, "padding_idx", -1) + 1 :]
        segments = getattr(embeddings, "token_type_embeddings", None)
        segments = self.words.new_zeros(1, self.hidden) if segments is None else segments.weight
        self.segments: Tensor = segments[[0, min(1, len(segments) - 1)]]
        self.norm: Norm = embeddings.LayerNorm.weight, embeddings.LayerNorm.bias
        stack, parts = FAMILIES[config.model_type]
        self.layers = [
            _layer(config.num_attention_heads, *attrgetter(*parts.split())(layer)) for layer in attrgetter(stack)(stock)
        ]

    @property
    def device(self) -> torch.device:
        return self.words.device

    def join(self, norm: Norm) -> Join:
        """A site with no adapter."""
        return lambda h, residual: layer_norm(h + residual, norm, self.eps)

    def lower(self, batch: Batch, depth: int, dtype: torch.dtype) -> Tensor:
        """The embeddings and the first `depth` layers, which no task changes. -> [bins * width, hidden]"""
        x = F.embedding(batch.ids, self.words) + F.embedding(batch.positions, self.positions)
        x = layer_norm(x + F.embedding(batch.segments, self.segments), self.norm, self.eps).flatten(0, 1).to(dtype)
        for layer in self.layers[:depth]:
            x = layer(x, batch, (self.join(layer.norms[0]), self.join(layer.norms[1])))
        return x


def attend(query: Tensor, key: Tensor, value: Tensor, barrier: Tensor) -> Tensor:
    """query: [bins, heads, read, dim]; key, value: [bins, heads, width, dim]; barrier: [bins, 1, read, width]"""
    if query.dtype == torch.float32 or query.device.type != "cpu":
        return F.scaled_dot_product_attention(query, key, value, barrier)
    # In bfloat16, the CPU's fused kernel takes six times as long as these products, mostly in its backward pass.
    scores = torch.add(barrier, query @ key.contiguous().mT, alpha=query.shape[-1] ** -0.5)
    return scores.softmax(-1) @ value


def layer_norm(x: Tensor, norm: Norm, eps: float) -> Tensor:
    # Only the CPU kernel takes float32 weights with a bfloat16 input.
    weight, bias = norm if x.device.type == "cpu" else (part.to(x.dtype) for part in norm)
    return F.layer_norm(x, x.shape[-1:], weight, bias, eps)


def _layer(heads: int, *parts: Any) -> Layer:
    *projections, output, first_norm, expand, contract, second_norm, activation = parts
    return Layer(
        heads=heads,
        query_key_value=FrozenLinear(
            torch.cat([part.weight for part in projections]), torch.cat([part.bias for part in projections])
        ),
        attention_output=FrozenLinear(output.weight, output.bias),
        expand=FrozenLinear(expand.weight, expand.bias),
        activation=activation,
        contract=FrozenLinear(contract.weight, contract.bias),
        norms=((first_norm.weight, first_norm.bias), (second_norm.weight, second_norm.bias)),
    )
