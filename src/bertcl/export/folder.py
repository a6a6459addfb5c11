"""The exported folder: the graph, the tokenizer, the labels and an example."""

import ast
import json
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any

from bertcl.export.graph import write_graph
from bertcl.output.files import new_folder
from bertcl.store import Domain
from bertcl.tasks.engine import TorchEngine

_PACKAGE = "bertcl_runtime"


def export(engine: TorchEngine, domain: Domain, out: Path, int8: bool) -> None:
    """`out` must be new or empty. It appears whole or not at all."""
    network, settings = engine.network(domain.task, False), engine.snapshot.stamp.settings
    with new_folder(out) as folder:
        write_graph(network.encoder, network.weights, engine.tasks[domain.task], settings, folder / "model.onnx", int8)
        texts = {
            "tokenizer.json": engine.tokenizer.backend.to_str(),
            "config.json": json.dumps(_config(engine, domain), indent=2) + "\n",
            **_sources(),
        }
        for name, text in texts.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8")


def _sources() -> dict[str, str]:
    """example.py as predict.py, and each module of bertcl that it needs, in a package of another name."""
    sources, wanted = {}, {"predict.py": "export/example.py"}
    while wanted:
        name, path = wanted.popitem()
        source = files("bertcl").joinpath(path).read_text("utf-8")
        sources[name] = source.replace("from bertcl.", f"from {_PACKAGE}.")
        wanted |= {f"{_PACKAGE}/{each}": each for each in _imported(source) if f"{_PACKAGE}/{each}" not in sources}
    return sources


def _imported(source: str) -> Iterator[str]:
    for node in ast.parse(source).body:
        if isinstance(node, ast.ImportFrom) and str(node.module).startswith("bertcl."):
            path = "/".join(str(node.module).split(".")[1:])
            is_package = files("bertcl").joinpath(path).is_dir()
            yield from (f"{path}/{each.name}.py" for each in node.names) if is_package else [f"{path}.py"]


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
        "headings": engine.needs_heading_rules(domain),
        "layout": tokenizer.layout,
        "max_tokens": tokenizer.max_tokens,
        "cls_id": tokenizer.cls,
        "sep_id": tokenizer.sep,
        "mask_id": tokenizer.mask,
        "unknown_id": tokenizer.sep if tokenizer.unknown is None else tokenizer.unknown,
        "separators": len(tokenizer.divider),
        "ids_before_aspect": opening,
        "ids_after_aspect": closing,
    }
