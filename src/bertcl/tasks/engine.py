"""Any model's networks, run in torch."""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import groupby

import numpy as np
import torch
from torch import Tensor

from bertcl.encoders.backbone import Backbone
from bertcl.encoders.batch import send
from bertcl.method.mixed import mixed_logits
from bertcl.method.network import Network, features_of_each
from bertcl.runtime.engine import VECTORS, Engine, Readout, calibrate
from bertcl.runtime.rows import Encoding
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

    def passes(self, tasks: Sequence[Task], rows: Sequence[Encoding], int8: bool) -> Iterator[list[Readout]]:
        """The layers without adapters run once for all the tasks."""
        networks = [self.network(task.id, int8) for task in tasks]
        for part in self.batches(rows):
            lengths = [len(row.ids) for row in rows[part]]
            readouts = (
                [partial(_read_out, network, states) for states in features.split(lengths)]
                for network, features in features_of_each(networks, rows[part])
            )
            yield from map(list, zip(*readouts, strict=True))

    def mixed(self, tasks: Sequence[Task], rows: Sequence[Encoding], int8: bool) -> Iterator[np.ndarray]:
        """Rows of any tasks share the encoder's passes."""
        for part in self.batches(rows):
            runs = groupby(zip(tasks[part], rows[part], strict=True), key=lambda pair: pair[0].id)
            for logits in mixed_logits([(self.network(n, int8), [row for _, row in its]) for n, its in runs]):
                yield from logits.unsqueeze(1).numpy()

    @torch.no_grad()
    def meanings(self, rows: Sequence[Encoding]) -> np.ndarray:
        """A model with no head for vectors gives the mean of the stock encoder's states."""
        if any(self.labels(VECTORS, domain) for domain in self.domains):
            return super().meanings(rows)
        encoder = self.backbone.stock
        vectors = [torch.zeros(0, encoder.hidden)]
        for part in self.batches(rows):
            states = encoder(batch := encoder.batch(rows[part]))[batch.tokens].cpu()
            vectors += [each.mean(0, keepdim=True) for each in states.split([len(row.ids) for row in rows[part]])]
        return torch.cat(vectors).numpy()


def _read_out(network: Network, states: Tensor, pool: np.ndarray | None) -> np.ndarray:
    return network.readout(states if pool is None else send(pool, states.device) @ states).cpu().numpy()
