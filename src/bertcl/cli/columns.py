"""An input's own columns, such as an id or a gold label, carried into the output."""

from collections.abc import Collection, Mapping
from typing import Any


def passed_through(columns: Mapping[str, Any], own_names: Collection[str]) -> dict[str, Any]:
    """The input's own cells. A name that the output uses too gets `input_` before it, until it is free."""
    names = {name: name for name in columns}
    for name in columns:
        if name.casefold() in own_names or name.startswith("score_"):
            taken = set(names.values())
            while names[name] in taken:
                names[name] = f"input_{names[name]}"
    return {names[name]: value for name, value in columns.items()}
