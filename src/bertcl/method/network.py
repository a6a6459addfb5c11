"""One task's network: the frozen encoder, the task's adapters and LayerNorms in its upper layers, and its head."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from bertcl.core.settings import Settings
from bertcl.encoders.base import Encoder, Site
from bertcl.encoders.batch import Batch
from bertcl.method.adapter import Weights, adapters
from bertcl.method.corrections import firing
from bertcl.runtime.rows import Encoding, chunks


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
        self.by_sentence = settings.coupling == "sentence" and "project" in weights
        self.dropout = settings.dropout if noise else 0.0
        self.adapters = adapters(weights, settings, encoder.dtype)
        self.depth = encoder.layers - len(self.adapters) // 2
        """How many of the lower layers have no adapter."""

    def __call__(self, batch: Batch, lower: Tensor | None = None) -> Output:
        """`lower` is the output of the layers without adapters, if the caller has it: [bins * width, hidden]"""
        couplings: list[Tensor] = []
        features = self.encode(batch, lower, couplings)
        return Output(features, self.readout(features), couplings)

    def encode(self, batch: Batch, lower: Tensor | None, couplings: list[Tensor]) -> Tensor:
        x, size = self.states(batch, lower, couplings), self.weights["head_weight"].shape[1]
        if batch.pool is None:
            return x[batch.tokens].float()
        return self.encoder.pooled(batch.pool @ x.float()).view(-1, size)

    def states(self, batch: Batch, lower: Tensor | None, couplings: list[Tensor]) -> Tensor:
        """The encoder's last states, of the tokens that are read."""
        if not self.by_sentence:
            return self.encoder(batch, self.sites(couplings), lower)
        sites = self.sites(couplings, (batch.barrier == 0).to(self.encoder.dtype))
        return batch.chosen(self.encoder(replace(batch, read=None), sites, lower))  # Every token counts, to the end.

    def readout(self, features: Tensor) -> Tensor:
        """The head, and the correction units if there are any. [rows, features] -> [rows, labels]"""
        w = self.weights
        logits = F.linear(features, w["head_weight"], w["head_bias"])
        return logits + firing(features, w["centre"], w["radius"]) @ w["output"] if "centre" in w else logits

    def sites(self, couplings: list[Tensor], sentences: Tensor | None = None) -> list[Site]:
        """As they run, those with routing append their coupling."""

        def adapt(site: int, h: Tensor) -> Tensor:
            if self.dropout:
                h = h * torch.empty_like(h).bernoulli_(1 - self.dropout, generator=self.noise).div_(1 - self.dropout)
            adapted, coupling = self.adapters[site](h, sentences)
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
def features_of_each(networks: Iterable[Network], rows: Sequence[Encoding]) -> Iterator[tuple[Network, Tensor]]:
    """Each network of one encoder, with its features. Their common lower layers run once, so keep `rows` few."""
    shared: dict[int, list[tuple[Batch, Tensor | None]]] = {}
    for network in networks:
        encoder, depth = network.encoder, network.depth
        if depth not in shared:
            done = max((each for each in shared if each < depth), default=0)
            below = shared.get(done) or [(encoder.batch(rows[part]), None) for part in chunks(rows)]
            shared[depth] = [(batch, encoder.lower(batch, depth, done, states)) for batch, states in below]
        yield network, torch.cat([network.encode(batch, lower, []) for batch, lower in shared[depth]])


@torch.no_grad()
def logits_of_each(networks: Iterable[Network], rows: Sequence[Encoding]) -> Iterator[Tensor]:
    for network, features in features_of_each(networks, rows):
        yield network.readout(features).cpu()
