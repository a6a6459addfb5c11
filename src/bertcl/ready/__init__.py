"""The ready model: a trunk, and heads for opinions, their polarity, traits and vectors.

model/README.md is its card. `make ready` learns it, and traces the graph that runs it without torch.
"""

from pathlib import Path

FOLDER = Path(__file__).parent / "model"
GRAPH = Path(__file__).parent / "graph.onnx"
BLUEPRINT = Path(__file__).parent / "graph.json"
DOMAIN = "general"
