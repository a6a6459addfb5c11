"""Trace the ready model's graph from the torch encoder, and save it without weights: python -m bertcl.export.trace"""

import json
from collections.abc import Sequence
from itertools import cycle
from pathlib import Path

import onnx_ir as ir
import torch
from torch import Tensor

from bertcl import ready
from bertcl.encoders.backbone import Backbone, same_backbone
from bertcl.encoders.batch import Batch
from bertcl.encoders.frozen import FrozenLinear
from bertcl.encoders.packed import PackedEncoder
from bertcl.export.graph import trace
from bertcl.runtime.weights import WORDS, Blueprint, digest, fill, vocabulary_digest
from bertcl.store import Folder, Snapshot
from bertcl.store.part import Arrays

_OPSET = 23  # the first with attention as one operator
_PRODUCT = "com.microsoft::DynamicQuantizeMatMul"


class _Quantised(FrozenLinear):
    """ONNX Runtime's operator, which rounds all the tokens of its input to one scale. weight: [inputs, outputs]"""

    def __init__(self, weight: Tensor, scale: Tensor, bias: Tensor) -> None:
        super().__init__(weight, bias)
        self.scale = scale

    def product(self, x: Tensor, *, backward: bool = False) -> Tensor:
        return self.rounded(x, self.bias)

    def rounded(self, x: Tensor, bias: Tensor | None) -> Tensor:
        inputs, shape = [x, self.weight, self.scale, None, bias], [x.shape[0], len(self.bias)]
        return torch.onnx.ops.symbolic(_PRODUCT, inputs, dtype=x.dtype, shape=shape, version=1)


class _ScaledByToken(_Quantised):
    """In the feed-forward block a few tokens are twenty times the size of the rest, and would take all of the range."""

    def product(self, x: Tensor, *, backward: bool = False) -> Tensor:
        sizes = x.abs().amax(1, keepdim=True).clamp(min=1e-6)
        return self.rounded(x * sizes.reciprocal(), None) * sizes + self.bias


class _Row(torch.nn.Module):
    """The encoder on one row, which needs no mask, and each task's head on every token."""

    def __init__(self, encoder: PackedEncoder, arrays: Arrays, tasks: Sequence[int]) -> None:
        super().__init__()
        w = {name: torch.from_numpy(array) for name, array in arrays.items()}
        kinds = enumerate(cycle([_Quantised, _Quantised, _ScaledByToken, _ScaledByToken]))
        layers = (kind(w[f"weight.{n}"], w[f"scale.{n}"], w[f"bias.{n}"]) for n, kind in kinds)
        self.encoder = encoder.mapped(lambda _: next(layers))
        self.encoder.attend = _attend
        self.heads = [(w[f"head_weight.{task}"], w[f"head_bias.{task}"]) for task in tasks]

    def forward(self, ids: Tensor, segments: Tensor) -> tuple[Tensor, ...]:
        """ids, segments: [1, tokens] -> for each task [tokens, labels]"""
        positions = torch.arange(ids.shape[1]).unsqueeze(0)
        states = self.encoder(Batch(ids, positions, segments, torch.zeros(1, 1, 1), positions, None, None))
        return tuple(torch.addmm(bias, states, weight) for weight, bias in self.heads)


def _attend(query: Tensor, key: Tensor, value: Tensor, barrier: Tensor) -> Tensor:
    """The operator splits the heads itself, so these transposes cancel the encoder's. Each: [1, heads, tokens, dim]"""
    heads, joined = query.shape[1], (part.transpose(1, 2).flatten(2) for part in (query, key, value))
    attended, *_ = torch.onnx.ops.attention(*joined, q_num_heads=heads, kv_num_heads=heads)
    return attended.unflatten(2, (heads, -1)).transpose(1, 2)


def write(snapshot: Snapshot, graph_file: Path, blueprint_file: Path) -> None:
    backbone, tasks = same_backbone(snapshot.stamp, None, "cpu"), list(snapshot.memory.tasks)
    encoder = backbone.stock
    assert isinstance(encoder, PackedEncoder)
    blueprint = _blueprint(snapshot, backbone, encoder)
    filled = fill(blueprint, snapshot, None)
    inputs = {name: torch.ones(1, 9, dtype=torch.int64) for name in ("ids", "segments")}
    outputs = [f"logits.{task}" for task in tasks]
    model = trace(_Row(encoder, filled.arrays, tasks), inputs, [{1: "tokens"}] * 2, outputs, _OPSET).model
    _take_out(model.graph, filled.arrays | {WORDS: encoder.embeddings.word_embeddings.weight.numpy()})
    ir.save(model, graph_file)
    blueprint_file.write_text(json.dumps(blueprint._asdict()) + "\n", encoding="utf-8")


def _blueprint(snapshot: Snapshot, backbone: Backbone, encoder: PackedEncoder) -> Blueprint:
    named = {name: each for name, each in encoder.stock.named_parameters() if not name.startswith("pooler.")}
    known = {digest(each.numpy()) for each in named.values()}

    def stack(tensor: Tensor) -> list[str]:
        """Query, key and value are one layer here, and three in the encoder's file."""
        return [digest(each.numpy()) for each in tensor.chunk(1 if digest(tensor.numpy()) in known else 3)]

    stacks = {WORDS: stack(encoder.embeddings.word_embeddings.weight)}
    for n, linear in enumerate(encoder.linears):
        stacks |= {f"weight.{n}": stack(linear.weight), f"bias.{n}": stack(linear.bias)}
    used = {each for its in stacks.values() for each in its}
    stacks |= {name: its for name, tensor in named.items() if (its := stack(tensor))[0] not in used}
    vocabulary = vocabulary_digest(json.loads(backbone.tokenizer.backend.to_str()))
    parts = {key: str(part.digest) for key, part in snapshot.memory.parts.items()}
    return Blueprint(parts, stacks, [*backbone.tokenizer.frame], vocabulary)


def _take_out(graph: ir.Graph, arrays: Arrays) -> None:
    """Give each weight its name in `arrays`, and leave only its type and shape. The table of words becomes an input."""
    names = {digest(array): name for name, array in arrays.items()}
    for value in list(graph.initializers.values()):
        tensor = value.const_value
        assert tensor is not None
        if (name := names.pop(digest(tensor.numpy()), None)) == WORDS:
            graph.initializers.pop(str(value.name))
            value.name, value.const_value, value.shape = name, None, ir.Shape(["rows", tensor.numpy().shape[1]])
            graph.inputs.append(value)
        elif name:
            value.name = name
            value.const_value = ir.ExternalTensor(
                name, 0, tensor.nbytes, tensor.dtype, shape=ir.Shape(tensor.numpy().shape), name=name
            )
    assert not names, f"The exporter changed these weights: {sorted(names.values())}"


if __name__ == "__main__":
    write(Folder(ready.FOLDER).load(), ready.GRAPH, ready.BLUEPRINT)
