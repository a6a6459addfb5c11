"""The ready models: each is a trunk, and heads for opinions and their polarity, traits and vectors.

model/README.md is their card. `make ready` learns them, and traces the graph that runs the default one without torch.
"""

from pathlib import Path

from bertcl.core.errors import BertclError

FOLDER = Path(__file__).parent / "model"
FOLDERS = {"fast": FOLDER, "accurate": Path(__file__).parent / "accurate"}
GRAPH = Path(__file__).parent / "graph.onnx"
BLUEPRINT = Path(__file__).parent / "graph.json"
DOMAIN = "general"


def folder(preset: str) -> Path:
    if preset not in FOLDERS:
        raise BertclError(f"The preset {preset!r} has no ready model. Choose one of: {', '.join(FOLDERS)}.")
    return FOLDERS[preset]
