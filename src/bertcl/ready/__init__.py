"""The ready model: a trunk, and heads for polarity and opinions. `build` makes it, and model/README.md is its card."""

from pathlib import Path

FOLDER = Path(__file__).parent / "model"
DOMAIN = "general"
