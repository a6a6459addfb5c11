"""The exported folder: the graph, the tokenizer, the labels and an example."""

import json
from importlib.resources import files
from pathlib import Path
from typing import Any

from bertcl.export.graph import write_graph
from bertcl.output.files import new_folder
from bertcl.store import Domain
from bertcl.tasks.engine import TorchEngine


def export(engine: TorchEngine, domain: Domain, out: Path, int8: bool) -> None:
    """`out` must be new or empty. It appears whole or not at all."""
    network, settings = engine.network(domain.task, False), engine.snapshot.stamp.settings
    with new_folder(out) as folder:
        write_graph(network.encoder, network.weights, engine.tasks[domain.task], settings, folder / "model.onnx", int8)
        texts = {
            "tokenizer.json": engine.tokenizer.backend.to_str(),
            "config.json": json.dumps(_config(engine, domain), indent=2) + "\n",
            "predict.py": _example(),
        }
        for name, text in texts.items():
            (folder / name).write_text(text, encoding="utf-8")


def _example() -> str:
    """example.py, with the one module of bertcl that it imports written into it."""
    example, prose = ((files("bertcl") / name).read_text("utf-8") for name in ("export/example.py", "data/prose.py"))
    return example.replace(
        "from bertcl.data.prose import respell, restore, windows\n", prose.split('"""', 2)[2].lstrip()
    )


def _config(engine: TorchEngine, domain: Domain) -> dict[str, Any]:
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
