"""The ready model on ONNX Runtime, in int8.

Each row is a call of its own, on a pool of threads. So nothing is padded, and no row sets the rounding of another.
"""

import os
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, partial

import numpy as np
import onnxruntime

from bertcl import ready
from bertcl.runtime import weights
from bertcl.runtime.engine import Engine, Pass
from bertcl.runtime.rows import Encoding
from bertcl.runtime.tokens import Frame, Tokenizer
from bertcl.store import Snapshot
from bertcl.store.memory import Task
from bertcl.store.part import Arrays

_ROWS_AHEAD = 4  # for each thread, so that none waits while answers are decoded


class Graph:
    """Its outputs are for each token: `states`, and `logits.N` for each task N. Threads may share it."""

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

    def __call__(self, outputs: list[str], row: Encoding) -> list[np.ndarray]:
        ids, segments = np.zeros((2, 1, len(row.ids)), np.int64)
        ids[0], segments[0, row.second_segment :] = row.ids, 1
        return self._session.run(outputs, {"ids": ids, "segments": segments, weights.WORDS: self._words})


class GraphEngine(Engine):
    """The heads are linear, so the logits of a span are the mean of its tokens'."""

    def __init__(self, snapshot: Snapshot, elsewhere: str | None) -> None:
        filled, settings = weights.load(snapshot, elsewhere), snapshot.stamp.settings
        frame = Frame(*weights.shipped().frame)
        super().__init__(snapshot, Tokenizer(filled.tokenizer, frame, settings.layout, settings.max_tokens))
        self._tuned, self._stock = (cache(partial(Graph, its, filled.words)) for its in (filled.tuned, filled.stock))
        self._hidden = filled.words.shape[1]

    def logits(self, task: Task, rows: Sequence[Encoding], int8: bool) -> np.ndarray:
        answers = zip(rows, self._run(self._tuned(), [f"logits.{task.id}"], rows), strict=True)
        return np.concatenate([_means(logits, row.reads) if row.reads else logits for row, (logits,) in answers])

    def passes(self, finder: Task, polarity: Task, rows: Sequence[Encoding], int8: bool) -> Iterator[Pass]:
        for opinions, labels in self._run(self._tuned(), [f"logits.{finder.id}", f"logits.{polarity.id}"], rows):
            yield Pass(opinions, partial(_means, labels))

    def means(self, rows: Sequence[Encoding]) -> np.ndarray:
        vectors = [states.mean(0) for (states,) in self._run(self._stock(), ["states"], rows)]
        return np.array(vectors, np.float32).reshape(len(rows), self._hidden)

    def _run(self, graph: Graph, outputs: list[str], rows: Sequence[Encoding]) -> Iterator[list[np.ndarray]]:
        """Each row's outputs, in order. The pool ends with the call, so a fork never inherits a dead one."""
        if (count := min(threads(), len(rows))) < 2:
            yield from (graph(outputs, row) for part in self.batches(rows) for row in rows[part])
            return
        running: deque[Future[list[np.ndarray]]] = deque()
        with ThreadPoolExecutor(count, "bertcl-graph") as pool:
            for part in self.batches(rows):
                running.extend(pool.submit(graph, outputs, row) for row in rows[part])
                while len(running) > _ROWS_AHEAD * count:
                    yield running.popleft().result()
            yield from (each.result() for each in running)


def threads() -> int:
    """As many as this process may use, or as OMP_NUM_THREADS says, which torch obeys and Ray sets."""
    if (asked := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
        return max(1, int(asked))
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _means(logits: np.ndarray, spans: Sequence[range]) -> np.ndarray:
    """logits: [tokens, labels] -> [spans, labels]"""
    return np.array([logits[span.start : span.stop].sum(0) / len(span) for span in spans])
