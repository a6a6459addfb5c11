"""One task's network: the frozen encoder, the task's adapters and LayerNorms in its upper layers, and its head."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from bertcl.nn.adapter import Weights, adapters
from bertcl.nn.batch import Batch, Row, chunks, pack
from bertcl.nn.encoder import Encoder, layer_norm
from bertcl.settings import Settings


class Output(NamedTuple):
    features: Tensor  # [rows, reads * hidden], or [tokens, hidden] for rows with no reads
    logits: Tensor  # [rows or tokens, labels]
    couplings: list[Tensor]  # for each site with routing: [tasks, capsules, 1, tokens]


def frozen_depth(encoder: Encoder, settings: Settings) -> int:
    """How many of the lower layers have no adapter."""
    return max(0, len(encoder.layers) - (settings.adapted_layers or len(encoder.layers)))


class Network:
    """A view of some weights that never changes them, so threads can share it."""

    def __init__(
        self, encoder: Encoder, weights: Weights, settings: Settings, dtype: torch.dtype = torch.float32
    ) -> None:
        self.encoder, self.weights, self.settings, self.dtype = encoder, weights, settings, dtype
        self.depth = frozen_depth(encoder, settings)
        self.adapters = adapters(weights, settings, dtype)
        stock = [norm for layer in encoder.layers[self.depth :] for norm in layer.norms]
        gains = torch.stack([gain for gain, _ in stock]) + weights["norm_weight"]
        biases = torch.stack([bias for _, bias in stock]) + weights["norm_bias"]
        self.norms = list(zip(gains.unbind(), biases.unbind(), strict=True))

    def __call__(self, batch: Batch, lower: Tensor | None = None) -> Output:
        """`lower` is the output of the layers without adapters, if the caller has it: [bins * width, hidden]"""
        couplings = []

        def join(site: int, h: Tensor, residual: Tensor) -> Tensor:
            adapted, coupling = self.adapters[site](h)
            if coupling is not None:
                couplings.append(coupling)
            return layer_norm(adapted + residual, self.norms[site], self.encoder.eps)

        x = self.encoder.lower(batch, self.depth, self.dtype) if lower is None else lower
        layers = self.encoder.layers[self.depth :]
        for index, layer in enumerate(layers):
            joins = partial(join, 2 * index), partial(join, 2 * index + 1)
            x = layer(x, batch, joins, only=batch.read if layer is layers[-1] else None)
        features = x[batch.tokens].float() if batch.pool is None else (batch.pool @ x.float()).flatten(1)
        return Output(features, F.linear(features, self.weights["head_weight"], self.weights["head_bias"]), couplings)

    def logits(self, rows: Sequence[Row]) -> Tensor:
        """-> [rows or tokens, labels], on the CPU"""
        return self._gather(rows, "logits")

    def features(self, rows: Sequence[Row]) -> Tensor:
        """-> [rows or tokens, features], on the CPU"""
        return self._gather(rows, "features")

    @torch.no_grad()
    def _gather(self, rows: Sequence[Row], field: str) -> Tensor:
        return torch.cat([getattr(self(pack(rows[part], self.encoder.device)), field) for part in chunks(rows)]).cpu()


@torch.no_grad()
def logits_of_each(networks: Iterable[Network], rows: Sequence[Row]) -> Iterator[Tensor]:
    """What `logits` gives for each of one model's networks. Their common lower layers run once, so keep `rows` few."""
    shared: list[tuple[Batch, Tensor]] = []
    for network in networks:
        if not shared:
            batches = (pack(rows[part], network.encoder.device) for part in chunks(rows))
            shared = [(batch, network.encoder.lower(batch, network.depth, network.dtype)) for batch in batches]
        yield torch.cat([network(batch, lower).logits for batch, lower in shared]).cpu()
