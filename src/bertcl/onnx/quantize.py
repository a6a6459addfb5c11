"""A frozen product in 8 bits: a scale for each output of the weights, and one for each token, found as it passes."""

from functools import cache

import numpy as np
import onnx
import onnxruntime
import torch

from bertcl.nn.encoder import Encoder
from bertcl.nn.frozen import FrozenLinear
from bertcl.nn.int8 import channel_shifts
from bertcl.onnx.graph import Graph, Value

_ZERO, _LEVELS = np.uint8(128), 127
_TINY = 1e-12


class Int8Products:
    def __init__(self, graph: Graph, encoder: Encoder) -> None:
        self._graph, self._shifts = graph, channel_shifts(encoder)

    def __call__(self, x: Value, linear: FrozenLinear) -> Value:
        """x: [tokens, inputs] -> [tokens, outputs]"""
        g, weight = self._graph, linear.weight.cpu()
        if (shift := self._shifts.get(linear)) is not None:
            x, weight = g("Mul", x, 1 / shift), weight * shift
        weight_step = weight.abs().amax(1).clamp(min=_TINY) / weight_levels()
        rounded_weight = (weight / weight_step.unsqueeze(1)).round().to(torch.int8).T

        peak = g("Max", g("ReduceMax", x, [1]), g("Neg", g("ReduceMin", x, [1])), _TINY)
        step = g("Div", peak, float(_LEVELS))  # [tokens, 1]
        steps = g("Reshape", step, [-1])
        rounded = g("QuantizeLinear", x, steps, g("Expand", _ZERO, g("Shape", steps)), axis=0)
        product = g("com.microsoft.MatMulIntegerToFloat", rounded, rounded_weight, step, weight_step, _ZERO)
        return g("Add", product, linear.bias)


def open_session(model: onnx.ModelProto) -> onnxruntime.InferenceSession:
    """A session that runs on the thread that calls it."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # It would keep a plan for each shape of batch.
    return onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])


@cache
def weight_levels() -> int:
    """The largest weight that this processor multiplies exactly.

    Without VNNI, x86 adds each pair of products in 16 bits and clips the sum. 2 * 255 * 64 still fits.
    """
    g, size = Graph(), 64
    x, weight = np.full((size, size), 255, np.uint8), np.full((size, size), _LEVELS, np.int8)
    product = g("com.microsoft.MatMulIntegerToFloat", g.input("x", np.uint8, x.shape), weight, 1.0, 1.0)
    (sums,) = open_session(g.finish({"sums": (product, x.shape)})).run(None, {"x": x})
    return _LEVELS if (sums == size * 255 * _LEVELS).all() else 64
