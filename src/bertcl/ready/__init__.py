"""The ready model: a trunk, and heads for polarity and opinions. model/README.md is its card.

`training.ready.build` learns it, and `export.trace` makes the graph that runs it without torch.
"""

from pathlib import Path

FOLDER = Path(__file__).parent / "model"
GRAPH = Path(__file__).parent / "graph.onnx"
BLUEPRINT = Path(__file__).parent / "graph.json"
DOMAIN = "general"
