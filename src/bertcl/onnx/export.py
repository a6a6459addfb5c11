"""One domain as a folder that needs neither torch nor bertcl: its graph, tokenizer and labels, and an example."""

import json
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch

from bertcl.inference.engine import Engine
from bertcl.nn.memory import Task
from bertcl.nn.network import Network
from bertcl.onnx.graph import Graph
from bertcl.onnx.network import Builder, site_weights
from bertcl.output.files import new_folder
from bertcl.store import Domain

__all__ = ["export"]

_LARGEST_FILE = 2_000_000_000  # of weights: one protobuf message holds 2 GiB
_BARRED = -1e30  # finite, so that a row of nothing but padding gives no NaN


def export(engine: Engine, domain: Domain, out: Path) -> None:
    """`out` must be new or empty. It appears whole or not at all."""
    task, encoder = engine.tasks[domain.task], engine.backbone.encoder
    network = Network(encoder, engine.snapshot.memory.weights(task, encoder.device), engine.snapshot.stamp.settings)
    with new_folder(out) as folder:
        model = _graph(network, task)
        is_large = sum(tensor.ByteSize() for tensor in model.graph.initializer) > _LARGEST_FILE
        onnx.save_model(model, folder / "model.onnx", save_as_external_data=is_large, location="model.onnx.data")
        texts = {
            "tokenizer.json": engine.tokenizer.backend.to_str(),
            "config.json": json.dumps(_config(engine, domain), indent=2) + "\n",
            "predict.py": files("bertcl.onnx").joinpath("example.py").read_text(encoding="utf-8"),
        }
        for name, text in texts.items():
            (folder / name).write_text(text, encoding="utf-8")


def _graph(network: Network, task: Task) -> onnx.ModelProto:
    """Rows padded on the right, which is what other runtimes and servers expect, to calibrated answers."""
    g, encoder = Graph(), network.encoder
    builder = Builder(g, network, lambda x, linear: g("Gemm", x, linear.weight, linear.bias, transB=1))
    head = network.weights["head_weight"].cpu() / task.temperature
    head_bias = (network.weights["head_bias"].cpu() + torch.tensor(task.offsets)) / task.temperature
    ids, attended, segments = (
        g.input(name, np.int64, ["batch", "tokens"]) for name in ("input_ids", "attention_mask", "token_type_ids")
    )
    read = g.input("read_mask", np.int64, ["batch", head.shape[1] // encoder.hidden, "tokens"])

    positions = g("Slice", encoder.positions, [0], g("Shape", ids, start=1))
    x = g("Add", g("Add", g("Gather", encoder.words, ids), positions), g("Gather", encoder.segments, segments))
    barrier = g("Where", g("Equal", g("Unsqueeze", attended, [1]), 0), _BARRED, 0.0)
    states = builder.encode(builder.normalise(x, *encoder.norm), barrier, site_weights(network))

    read = g("Cast", read, to=onnx.TensorProto.FLOAT)
    pool = g("Div", read, g("Max", g("ReduceSum", read, [2]), 1.0))
    features = g("Flatten", g("MatMul", pool, g("Reshape", states, g("Shape", x))))
    logits = g("Gemm", features, head, head_bias, transB=1)
    shape = ("batch", len(task.labels))
    return g.finish({"probabilities": (g("Softmax", logits), shape), "logits": (logits, shape)})


def _config(engine: Engine, domain: Domain) -> dict[str, Any]:
    tokenizer, stamp = engine.tokenizer, engine.snapshot.stamp
    if tokenizer.layout == "prompt":
        opening, closing = tokenizer.ask, [*tokenizer.answer, tokenizer.mask, *tokenizer.stop]
    else:
        opening, closing = [], tokenizer.divider
    return {
        "domain": domain.name,
        "revision": stamp.revision,
        "labels": engine.tasks[domain.task].labels,
        "layout": tokenizer.layout,
        "max_tokens": tokenizer.max_tokens,
        "cls_id": tokenizer.cls,
        "sep_id": tokenizer.sep,
        "mask_id": tokenizer.mask,
        "unknown_id": tokenizer.sep if tokenizer.unknown is None else tokenizer.unknown,
        "ids_before_aspect": opening,
        "ids_after_aspect": closing,
    }
