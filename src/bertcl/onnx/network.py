"""`bertcl.nn` in ONNX operators. The caller decides what a frozen product is, and where a task's weights come from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from bertcl.errors import ModelError
from bertcl.nn.adapter import Weights
from bertcl.nn.encoder import Layer
from bertcl.nn.frozen import FrozenLinear
from bertcl.nn.network import Network
from bertcl.onnx.graph import Graph, Value

Site = Mapping[str, Any]
"""What `site_weights` gives for one site, as tensors or as inputs of the graph."""

Join = Callable[[Value, Value], Value]

_ACTIVATIONS: list[tuple[Callable[[Tensor], Tensor], str, dict[str, str]]] = [
    (F.gelu, "Gelu", {}),
    (partial(F.gelu, approximate="tanh"), "Gelu", {"approximate": "tanh"}),
    (F.relu, "Relu", {}),
]


def site_weights(network: Network) -> list[Weights]:
    """All that a task brings to each site: its adapter and its LayerNorm."""
    return [
        adapter.weights | {"gain": gain, "bias": bias}
        for adapter, (gain, bias) in zip(network.adapters, network.norms, strict=True)
    ]


@dataclass(frozen=True)
class Builder:
    """No count of tasks or units enters the graph, so one graph can serve all the tasks of a model."""

    graph: Graph
    network: Network
    product: Callable[[Value, FrozenLinear], Value]

    def encode(self, x: Value, barrier: Value, sites: Sequence[Site], only: Value | None = None) -> Value:
        """The layers, from the normalised embeddings on. The last one computes just the tokens at `only`, if given.

        x: [bins, width, hidden]; barrier: [bins, width or 1, width]; only: [bins, read, 1] -> [tokens, hidden]
        """
        g, encoder = self.graph, self.network.encoder
        frozen = [norm for layer in encoder.layers[: self.network.depth] for norm in layer.norms]
        joins = [
            partial(self._join, site) for site in (*({"gain": gain, "bias": bias} for gain, bias in frozen), *sites)
        ]
        bins = g("Shape", x, end=1)
        x = g("Flatten", x, axis=2)
        for index, layer in enumerate(encoder.layers):
            is_last = layer is encoder.layers[-1]
            x = self._layer(layer, x, bins, barrier, joins[2 * index : 2 * index + 2], only if is_last else None)
        return x

    def normalise(self, x: Value, gain: Any, bias: Any) -> Value:
        return self.graph("LayerNormalization", x, gain, bias, epsilon=self.network.encoder.eps)

    def _layer(
        self, layer: Layer, x: Value, bins: Value, barrier: Value, joins: Sequence[Join], only: Value | None
    ) -> Value:
        g, hidden = self.graph, self.network.encoder.hidden
        dim = hidden // layer.heads
        by_head = g("Concat", bins, [-1, 3 * layer.heads, dim], axis=0)
        projected = g("Reshape", self.product(x, layer.query_key_value), by_head)
        query, key, value = g.several(3, "Split", projected, axis=2, num_outputs=3)  # [bins, width, heads, dim]
        if only is not None:
            x = g("Reshape", x, g("Concat", bins, [-1, hidden], axis=0))
            query, barrier, x = (g("GatherND", part, only, batch_dims=1) for part in (query, barrier, x))
            x = g("Flatten", x, axis=2)
        query, key, value = (g("Transpose", part, perm=[0, 2, 1, 3]) for part in (query, key, value))
        scores = g("Mul", g("MatMul", query, g("Transpose", key, perm=[0, 1, 3, 2])), dim**-0.5)
        attention = g("Softmax", g("Add", scores, g("Unsqueeze", barrier, [1])))
        attended = g("Reshape", g("Transpose", g("MatMul", attention, value), perm=[0, 2, 1, 3]), [-1, hidden])
        x = joins[0](self.product(attended, layer.attention_output), x)
        return joins[1](self.product(self._activate(layer, self.product(x, layer.expand)), layer.contract), x)

    def _activate(self, layer: Layer, x: Value) -> Value:
        # transformers has several classes for each function, so an activation is recognised by its values.
        probe = torch.linspace(-4, 4, 33)
        for function, operator, attributes in _ACTIVATIONS:
            if torch.allclose(layer.activation(probe), function(probe), atol=1e-5):
                return self.graph(operator, x, **attributes)
        raise ModelError(
            f"The encoder's activation, {type(layer.activation).__name__}, cannot be exported or run in int8. "
            "Predict without --int8, or make a model with an encoder that uses GELU or ReLU."
        )

    def _join(self, w: Site, h: Value, residual: Value) -> Value:
        return self.normalise(self.graph("Add", self._adapt(w, h), residual), w["gain"], w["bias"])

    def _adapt(self, w: Site, h: Value) -> Value:
        """CLA(h), or h itself at a site with no adapter. h: [tokens, hidden]"""
        g = self.graph
        informed = g("Gemm", self._share(w, h), w["project"], h, transA=1) if "project" in w else h
        if "down" not in w:
            return informed
        units = g("Gelu", g("Gemm", informed, w["down"], w["down_bias"], transB=1))
        return g("Add", g("Gemm", units, w["up"], informed if self.network.settings.bypass else h), w["up_bias"])

    def _share(self, w: Site, h: Value) -> Value:
        """The knowledge capsules s, after routing. h: [tokens, hidden] -> [capsules * dim, tokens]"""
        g, settings = self.graph, self.network.settings
        inner = g("Gelu", g("Gemm", w["capsule_weight"], h, w["capsule_bias"], transB=1))
        by_task = g("Concat", [-1, settings.capsule_width], g("Shape", h, end=1), axis=0)
        votes = g("Add", g("MatMul", w["vote_weight"], g("Reshape", inner, by_task)), w["vote_bias"])
        votes = g("Reshape", votes, [0, settings.knowledge_capsules, settings.knowledge_dim, -1])

        def gather(logits: Value) -> Value:
            """logits: [tasks, capsules or 1, 1, tokens or 1] -> [1, capsules, dim, tokens]"""
            return g("ReduceSum", g("Mul", g("Softmax", logits, axis=0), votes), [0])

        logits = g("Reshape", w["prior"], [-1, 1, 1, 1])
        for _ in range(settings.routing_iterations - 1):
            s = gather(logits)
            square = g("ReduceSum", g("Mul", s, s), [2])
            v = g("Mul", s, g("Div", g("Sqrt", square), g("Add", square, 1.0)))
            logits = g("Add", logits, g("ReduceSum", g("Mul", votes, v), [2]))
        return g("Flatten", gather(logits), axis=3)
