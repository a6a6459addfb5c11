"""One pass of the encoder for the rows of several tasks. Only the adapters run task by task."""

from collections.abc import Sequence
from functools import partial

import torch
from torch import Tensor

from bertcl.encoders.base import Site
from bertcl.method.network import Network
from bertcl.runtime.rows import Encoding


@torch.no_grad()
def mixed_logits(asked: Sequence[tuple[Network, Sequence[Encoding]]]) -> list[Tensor]:
    """Networks of one model, each with its own rows, which have reads. -> for each, [rows, labels] on the CPU"""
    networks, encoder = [network for network, _ in asked], asked[0][0].encoder
    if networks[0].by_sentence:  # Its adapters need each sentence whole and in its place.
        return [network.logits(rows) for network, rows in asked]
    batch = encoder.batch([row for _, rows in asked for row in rows])
    assert batch.pool is not None
    lengths = torch.tensor([sum(len(row.ids) for row in rows) for _, rows in asked], device=encoder.device)
    owners = torch.zeros_like(batch.ids).flatten().index_put_((batch.tokens,), torch.repeat_interleave(lengths))
    each_site = list(zip(*(network.sites([]) for network in networks), strict=True))
    whole = len(each_site) - encoder.trimmed_sites
    sites = [_mixed(each, owners if place < whole else batch.chosen(owners)) for place, each in enumerate(each_site)]
    reads = encoder.pooled(batch.pool @ encoder(batch, sites).float())
    features = reads.split([sum(len(row.reads) for row in rows) for _, rows in asked])
    return [
        network.readout(part.view(-1, network.weights["head_weight"].shape[1])).cpu()
        for network, part in zip(networks, features, strict=True)
    ]


def _mixed(sites: Sequence[Site], owners: Tensor) -> Site:
    """A site that treats each token as its owner's does. owners: [tokens]"""
    weights, biases = (torch.stack(each)[owners] for each in list(zip(*sites, strict=True))[1:])
    return Site(partial(_adapt, sites, owners), weights, biases)


def _adapt(sites: Sequence[Site], owners: Tensor, h: Tensor) -> Tensor:
    order, counts = owners.argsort(stable=True), owners.bincount(minlength=len(sites)).tolist()
    adapted = [site.adapt(part) for site, part in zip(sites, h[order].split(counts), strict=True)]
    return h.index_put((order,), torch.cat(adapted))
