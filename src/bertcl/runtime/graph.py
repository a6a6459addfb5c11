"""The ready model on ONNX Runtime, in int8.

Each row is a call of its own, on a pool of threads. So nothing is padded, and no row sets the rounding of another.
"""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

import numpy as np
import onnxruntime

from bertcl import ready
from bertcl.runtime import weights
from bertcl.runtime.engine import Engine, Readout
from bertcl.runtime.pieces import PieceTokenizer
from bertcl.runtime.rows import Encoding
from bertcl.runtime.scores import pooling
from bertcl.runtime.tokens import Frame
from bertcl.store import Snapshot
from bertcl.store.memory import Task
from bertcl.store.part import Arrays

_ROWS_AHEAD = 4  # for each thread, so that none waits while answers are decoded

Outputs = list[np.ndarray]


class Graph:
    """Its outputs are for each token: `logits.N` for each task N. Threads may share it."""

    def __init__(self, arrays: Arrays, words: np.ndarray) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # It would keep a plan for each length of row.
        self._values = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in arrays.values()]
        options.add_external_initializers(list(arrays), self._values)
        # On a CPU, the fused kernel takes six times as long as the sum and the LayerNorm that it replaces.
        slower = ["SkipLayerNormFusion"]
        self._session = onnxruntime.InferenceSession(
            ready.GRAPH, options, providers=["CPUExecutionProvider"], disabled_optimizers=slower
        )
        self._words = words

    def __call__(self, outputs: list[str], row: Encoding) -> Outputs:
        ids, segments = np.zeros((2, 1, len(row.ids)), np.int64)
        ids[0], segments[0, row.second_segment :] = np.arange(len(row.ids)), 1
        words = self._words[list(row.ids)].astype(np.float32)  # The graph is given only this row's part of the table.
        return self._session.run(outputs, {"ids": ids, "segments": segments, weights.WORDS: words})


class GraphEngine(Engine):
    """The heads are linear, so the logits of a span are the mean of its tokens'."""

    def __init__(self, snapshot: Snapshot, elsewhere: str | None) -> None:
        filled, settings = weights.load(snapshot, elsewhere), snapshot.stamp.settings
        frame = Frame(*weights.shipped().frame)
        tokenizer = PieceTokenizer(filled.rules, filled.pieces, frame, settings.layout, settings.max_tokens)
        super().__init__(snapshot, tokenizer)
        self._graph = Graph(filled.arrays, filled.words)

    def logits(self, task: Task, rows: Sequence[Encoding], int8: bool) -> np.ndarray:
        pools = (pooling([[span] for span in row.reads], len(row.ids)) if row.reads else None for row in rows)
        return np.concatenate(
            [read(pool) for (read,), pool in zip(self.passes([task], rows, int8), pools, strict=True)]
        )

    def passes(self, tasks: Sequence[Task], rows: Sequence[Encoding], int8: bool) -> Iterator[list[Readout]]:
        for outputs in self._run(partial(self._graph, [f"logits.{task.id}" for task in tasks]), rows):
            yield [partial(_read_out, logits) for logits in outputs]

    def _run(self, graph: Callable[[Encoding], Outputs], rows: Sequence[Encoding]) -> Iterator[Outputs]:
        """Each row's outputs, in order. The pool ends with the call, so a fork never inherits a dead one."""
        if (count := min(threads(), len(rows))) < 2:
            yield from (graph(row) for part in self.batches(rows) for row in rows[part])
            return
        running: deque[Future[Outputs]] = deque()
        with ThreadPoolExecutor(count, "bertcl-graph") as pool:
            for part in self.batches(rows):
                running.extend(pool.submit(graph, row) for row in rows[part])
                while len(running) > _ROWS_AHEAD * count:
                    yield running.popleft().result()
            yield from (each.result() for each in running)


def threads() -> int:
    """As many as this process may use, or as OMP_NUM_THREADS says, which torch obeys and Ray sets."""
    if (asked := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
        return max(1, int(asked))
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _read_out(logits: np.ndarray, pool: np.ndarray | None) -> np.ndarray:
    """Unlike a product, einsum sums in one order whatever the shapes, and starts no threads."""
    return logits if pool is None else np.einsum("gt,tl->gl", pool, logits)
