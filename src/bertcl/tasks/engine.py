"""Any model's networks, run in torch."""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import groupby

import numpy as np
import torch
from torch import Tensor

from bertcl.encoders.backbone import Backbone
from bertcl.method.mixed import mixed_logits
from bertcl.method.network import Network, features_of_each
from bertcl.runtime.engine import Engine, Pass, calibrate
from bertcl.runtime.rows import Encoding
from bertcl.runtime.scores import by_row
from bertcl.store import Snapshot
from bertcl.store.memory import TRUNK, Task
from bertcl.tasks.base import Head

_READY_NETWORKS = 48


class TorchEngine(Engine):
    def __init__(self, snapshot: Snapshot, backbone: Backbone) -> None:
        super().__init__(snapshot, backbone.tokenizer)
        self.backbone = backbone = backbone.with_trunk(snapshot.memory.parts.get(TRUNK))
        memory, settings = snapshot.memory, snapshot.stamp.settings

        # The closure does not refer to `self`, so an old revision is freed as soon as its last request ends.
        @lru_cache(_READY_NETWORKS)
        def network(task: int, int8: bool) -> Network:
            encoder = backbone.encoder.at("int8" if int8 else "float32")
            return Network(encoder, memory.weights(memory.tasks[task], encoder.device), settings)

        self.network = network

    def head(self, number: int, int8: bool = False) -> Head:
        """Its logits are calibrated."""
        task = self.tasks[number]
        return Head(
            task.labels, task.offsets, lambda rows: torch.tensor(calibrate(task, self.logits(task, rows, int8)))
        )

    def logits(self, task: Task, rows: Sequence[Encoding], int8: bool) -> np.ndarray:
        network = self.network(task.id, int8)
        return torch.cat([network.logits(rows[part]) for part in self.batches(rows)]).numpy()

    def passes(self, finder: Task, polarity: Task, rows: Sequence[Encoding], int8: bool) -> Iterator[Pass]:
        """The layers without adapters run once for both tasks."""
        networks = [self.network(task.id, int8) for task in (finder, polarity)]
        for part in self.batches(rows):
            (_, tokens), (_, features) = features_of_each(networks, rows[part])
            opinions = by_row(networks[0].readout(tokens).cpu().numpy(), rows[part])
            states = features.split([len(row.ids) for row in rows[part]])
            yield from map(Pass, opinions, (partial(_read_out, networks[1], its) for its in states))

    def mixed(self, tasks: Sequence[Task], rows: Sequence[Encoding], int8: bool) -> Iterator[np.ndarray]:
        """Rows of any tasks share the encoder's passes."""
        for part in self.batches(rows):
            runs = groupby(zip(tasks[part], rows[part], strict=True), key=lambda pair: pair[0].id)
            for logits in mixed_logits([(self.network(n, int8), [row for _, row in its]) for n, its in runs]):
                yield from logits.unsqueeze(1).numpy()

    @torch.no_grad()
    def means(self, rows: Sequence[Encoding]) -> np.ndarray:
        encoder = self.backbone.stock
        vectors = [torch.zeros(0, encoder.hidden)]
        for part in self.batches(rows):
            states = encoder(batch := encoder.batch(rows[part]))[batch.tokens].cpu()
            vectors += [each.mean(0, keepdim=True) for each in states.split([len(row.ids) for row in rows[part]])]
        return torch.cat(vectors).numpy()


def _read_out(network: Network, states: Tensor, spans: Sequence[range]) -> np.ndarray:
    return network.readout(torch.stack([states[span.start : span.stop].mean(0) for span in spans])).cpu().numpy()
