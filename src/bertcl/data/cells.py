"""What one cell holds: text, offsets, or a list."""

import ast
import json
import math
import re
import warnings
from collections.abc import Mapping
from typing import Any

from bertcl.data import limits

Cells = Mapping[str, Any]

SPREADSHEET_ERRORS = frozenset(
    {"#NAME?", "#VALUE!", "#REF!", "#DIV/0!", "#N/A", "#NUM!", "#NULL!", "#SPILL!", "#ERROR!", "#¿NOMBRE?", "#NOM?"}
)
_OFFSET = re.compile(r"\+?(\d{1,9})(?:[.,]0+)?")
_RANGE = re.compile(r"(\d{1,9}):(\d{1,9})")
_NUMPY_GAP = re.compile(r"""(?<=[^\s,\[]['"}\]])\s+(?=['"{\[])|(?<=\d)\s+(?=-?\d[-\d\s]{0,999}\]$)""")


def cell_text(value: Any) -> str:
    """A cell as a person would type it: a spreadsheet's 1.0 is 1, and a frame's NaN is empty."""
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        return "" if math.isnan(value) else str(int(value) if value.is_integer() else value)
    if isinstance(value, bytes):
        return value.decode("utf-8", "replace")
    return "" if value is None or type(value).__name__ in ("NAType", "NaTType") else str(value)


def whole_number(cell: str) -> int | None:
    return int(found[1]) if (found := _OFFSET.fullmatch(cell.strip())) else None


def offsets(start: str, end: str) -> tuple[int, int] | tuple[None, None]:
    """Two cells as offsets, or one cell such as `4:8`. Exports write 0 and 0, or -1, where there are none."""
    first, last = _OFFSET.fullmatch(start.strip()), _OFFSET.fullmatch(end.strip())
    if first and last:
        span = int(first[1]), int(last[1])
    elif both := _RANGE.fullmatch(start.strip()):
        span = int(both[1]), int(both[2])
    else:
        return None, None
    return span if span[1] else (None, None)


def as_list(value: Any) -> list[Any] | None:
    """The list that a cell holds, as an object or written out by JSON, Python or NumPy. None if it holds none."""
    if isinstance(value, str):
        value = value.strip()
        if not value.startswith("[") or len(value) > limits.LIST:
            return None
        try:
            return list(json.loads(value))
        except (ValueError, RecursionError):
            return python_list(_NUMPY_GAP.sub(", ", value))  # Python would run 'a' 'b' together
    if isinstance(value, dict):  # one object, or the lists that `datasets` makes of several
        is_columns = value and all(isinstance(each, list) for each in value.values())
        if is_columns and len(set(map(len, value.values()))) == 1:
            return [dict(zip(value, row, strict=True)) for row in zip(*value.values(), strict=True)]
        return [value]
    if getattr(value, "ndim", 0):
        return list(value.tolist())
    return list(value) if isinstance(value, list | tuple) else None


def python_list(literal: str) -> list[Any] | None:
    try:
        with warnings.catch_warnings(action="ignore"):  # Python warns of a backslash in a string
            items = ast.literal_eval(literal)  # parses constants, and runs nothing
    except (SyntaxError, ValueError, TypeError, MemoryError, RecursionError):
        return None
    return items if isinstance(items, list) else None
