"""Prediction with the encoder's products in 8 bits. Adapters, attention, LayerNorms and heads stay in float32."""

import threading
from collections import deque
from collections.abc import Hashable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from weakref import WeakKeyDictionary

import numpy as np
import torch
from onnxruntime import InferenceSession
from torch import Tensor

from bertcl.nn.batch import Batch, Row, chunks, pack
from bertcl.nn.encoder import Encoder
from bertcl.nn.network import Network
from bertcl.onnx.graph import Graph
from bertcl.onnx.network import Builder, site_weights
from bertcl.onnx.quantize import Int8Products, open_session

__all__ = ["Int8Network"]

_CHUNK_TOKENS = 512

# A task's weights are inputs of the graph, so all the tasks and revisions of a model share one session.
_sessions: WeakKeyDictionary[Encoder, dict[Hashable, InferenceSession]] = WeakKeyDictionary()
_compiling = threading.Lock()


class Int8Network:
    """Answers like the `Network` that it is made from, on the CPU. Threads can share it."""

    def __init__(self, network: Network) -> None:
        self._encoder = network.encoder
        self._head = network.weights["head_weight"].cpu(), network.weights["head_bias"].cpu()
        self._weights = {
            f"{name}_{index}": tensor.contiguous().numpy(force=True)
            for index, site in enumerate(site_weights(network))
            for name, tensor in site.items()
        }
        with _compiling:
            sessions, shape = _sessions.setdefault(network.encoder, {}), (network.settings, *self._weights)
            if shape not in sessions:
                sessions[shape] = _compile(network)
            self._session = sessions[shape]

    def logits(self, rows: Sequence[Row]) -> Tensor:
        """-> [rows or tokens, labels]"""
        # A thread for each chunk, because the many small operators between the products do not divide among threads.
        threads, done = torch.get_num_threads(), []
        running: deque[tuple[Batch, Future[list[np.ndarray]]]] = deque()
        with ThreadPoolExecutor(threads) as pool:
            for part in chunks(rows, _CHUNK_TOKENS):
                batch = pack(rows[part], self._encoder.device)
                running.append((batch, pool.submit(self._session.run, None, self._inputs(batch))))
                if len(running) > 2 * threads:
                    done.append(self._read_out(*running.popleft()))
            return torch.cat(done + [self._read_out(*each) for each in running])

    def _inputs(self, batch: Batch) -> dict[str, np.ndarray]:
        bins, width = batch.ids.shape
        tensors = {
            "embedded": self._encoder.lower(batch, 0, torch.float32).view(bins, width, -1),
            "barrier": batch.barrier,
            "only": (torch.arange(width).repeat(bins, 1) if batch.read is None else batch.read).unsqueeze(2),
        }
        return self._weights | {name: tensor.numpy(force=True) for name, tensor in tensors.items()}

    def _read_out(self, batch: Batch, outputs: Future[list[np.ndarray]]) -> Tensor:
        x = torch.from_numpy(outputs.result()[0])
        features = x[batch.tokens.cpu()] if batch.pool is None else (batch.pool.cpu() @ x).flatten(1)
        return torch.nn.functional.linear(features, *self._head)


def _compile(network: Network) -> InferenceSession:
    g = Graph()
    sites = [
        {name: g.input(f"{name}_{index}", np.float32, [None] * tensor.ndim) for name, tensor in site.items()}
        for index, site in enumerate(site_weights(network))
    ]
    embedded = g.input("embedded", np.float32, ["bins", "width", network.encoder.hidden])
    barrier = g.input("barrier", np.float32, ["bins", "width", "width"])
    only = g.input("only", np.int64, ["bins", "read", 1])
    states = Builder(g, network, Int8Products(g, network.encoder)).encode(embedded, barrier, sites, only)
    return open_session(g.finish({"states": (states, ["tokens", network.encoder.hidden])}))
