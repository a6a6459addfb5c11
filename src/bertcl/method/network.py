"""One task's network: the frozen encoder, the task's adapters and LayerNorms in its upper layers, and its head."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from bertcl.config import Settings
from bertcl.encoders.base import Encoder, Site
from bertcl.encoders.batch import Batch, Encoding, chunks
from bertcl.method.adapter import Weights, adapters


class Output(NamedTuple):
    features: Tensor  # [rows, reads * hidden], or [tokens, hidden] for rows with no reads
    logits: Tensor  # [rows or tokens, labels]
    couplings: list[Tensor]  # for each site with routing: [tasks, capsules, 1, tokens]


def adapted_layers(encoder: Encoder, settings: Settings) -> int:
    return min(encoder.layers, settings.adapted_layers or encoder.layers)


class Network:
    """A view of some weights that never changes them, so threads can share it."""

    def __init__(
        self, encoder: Encoder, weights: Weights, settings: Settings, noise: torch.Generator | None = None
    ) -> None:
        """With `noise`, it is training, and each site drops out."""
        self.encoder, self.weights, self.noise = encoder, weights, noise
        self.dropout = settings.dropout if noise else 0.0
        self.adapters = adapters(weights, settings, encoder.dtype)
        self.depth = encoder.layers - len(self.adapters) // 2
        """How many of the lower layers have no adapter."""

    def __call__(self, batch: Batch, lower: Tensor | None = None) -> Output:
        """`lower` is the output of the layers without adapters, if the caller has it: [bins * width, hidden]"""
        couplings: list[Tensor] = []
        x = self.encoder(batch, self.sites(couplings), lower)
        weight, bias = self.weights["head_weight"], self.weights["head_bias"]
        features = x[batch.tokens].float() if batch.pool is None else (batch.pool @ x.float()).view(-1, weight.shape[1])
        return Output(features, F.linear(features, weight, bias), couplings)

    def sites(self, couplings: list[Tensor]) -> list[Site]:
        """As they run, those with routing append their coupling."""

        def adapt(site: int, h: Tensor) -> Tensor:
            if self.dropout:
                h = h * torch.empty_like(h).bernoulli_(1 - self.dropout, generator=self.noise).div_(1 - self.dropout)
            adapted, coupling = self.adapters[site](h)
            if coupling is not None:
                couplings.append(coupling)
            return adapted

        norms = zip(self.weights.get("norm_weight", ()), self.weights.get("norm_bias", ()), strict=True)
        return [Site(partial(adapt, site), *norm) for site, norm in enumerate(norms)]

    def logits(self, rows: Sequence[Encoding]) -> Tensor:
        """-> [rows or tokens, labels], on the CPU"""
        return self._gather(rows, "logits")

    def features(self, rows: Sequence[Encoding]) -> Tensor:
        """-> [rows or tokens, features], on the CPU"""
        return self._gather(rows, "features")

    @torch.no_grad()
    def _gather(self, rows: Sequence[Encoding], field: str) -> Tensor:
        return torch.cat([getattr(self(self.encoder.batch(rows[part])), field) for part in chunks(rows)]).cpu()


@torch.no_grad()
def logits_of_each(networks: Iterable[Network], rows: Sequence[Encoding]) -> Iterator[Tensor]:
    """What `logits` gives for each network of one encoder. Their common lower layers run once, so keep `rows` few."""
    shared: dict[int, list[tuple[Batch, Tensor | None]]] = {}
    for network in networks:
        encoder, depth = network.encoder, network.depth
        if depth not in shared:
            batches = (encoder.batch(rows[part]) for part in chunks(rows))
            shared[depth] = [(batch, encoder.lower(batch, depth)) for batch in batches]
        yield torch.cat([network(batch, lower).logits for batch, lower in shared[depth]]).cpu()
