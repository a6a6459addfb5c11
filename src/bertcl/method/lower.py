"""The layers without adapters give a row the same states every time, so they run once for each row of a task."""

from collections.abc import Sequence

import torch
from torch import Tensor

from bertcl.encoders.base import Encoder
from bertcl.encoders.batch import Batch
from bertcl.method.network import Network
from bertcl.runtime.rows import Encoding, chunks

_CACHE_BYTES = 256_000_000
# The cache grows by blocks, since many small tensors among the steps' temporaries would fragment the heap.
_BLOCK_TOKENS = 16_384


class LowerLayers:
    """The first `depth` layers of an encoder, with a cache that stops growing when it is full."""

    def __init__(self, encoder: Encoder, depth: int) -> None:
        self.encoder, self.depth = encoder, depth
        self.room = _CACHE_BYTES // (encoder.hidden * encoder.dtype.itemsize) if depth else 0
        self.free = torch.empty(0)
        self.cached: dict[tuple[int, ...], Tensor] = {}

    def __call__(self, batch: Batch, rows: Sequence[Encoding]) -> Tensor | None:
        """The states of the batch of these rows, or None if the layers cannot run alone. -> [bins * width, hidden]"""
        keys = [(row.second_segment, *row.ids) for row in rows]
        found = {key: self.cached[key] for key in keys if key in self.cached}
        if missing := {key: row for key, row in zip(keys, rows, strict=True) if key not in found}:
            part = batch if len(missing) == len(rows) else self.encoder.batch(list(missing.values()))
            if (states := self.encoder.lower(part, self.depth)) is None:
                return None
            states, lengths = states[part.tokens], [len(row.ids) for row in missing.values()]
            if len(states) <= self.room:
                if len(states) > len(self.free):
                    self.free = states.new_empty(max(len(states), _BLOCK_TOKENS), self.encoder.hidden)
                states, self.free = self.free[: len(states)].copy_(states), self.free[len(states) :]
                self.room -= len(states)
                self.cached |= zip(missing, states.split(lengths), strict=True)
            found |= zip(missing, states.split(lengths), strict=True)
        tokens = torch.cat([found[key] for key in keys])
        return tokens.new_zeros(batch.ids.numel(), self.encoder.hidden).index_put_((batch.tokens,), tokens)

    @torch.no_grad()
    def logits(self, network: Network, rows: Sequence[Encoding]) -> Tensor:
        """As `network.logits`. A task of the ready model has no adapters, so more of its layers are plain."""
        answers = []
        for part in chunks(rows):
            states = self(batch := self.encoder.batch(rows[part]), rows[part])
            answers.append(network(batch, self.encoder.lower(batch, network.depth, self.depth, states)).logits)
        return torch.cat(answers).cpu()
