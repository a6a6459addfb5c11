"""A pandas or polars frame in, and the same frame out with the answers beside its own columns."""

import io
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

import bertcl
from bertcl.core import arguments
from bertcl.core.errors import DataError
from bertcl.core.review import InputRow, fill
from bertcl.data import ReadOptions, stream, stream_texts
from bertcl.output.files import Writer
from bertcl.output.schema import Cells, write_predictions, write_reviews
from bertcl.pipelines.runner import batches, labels_of

_ALWAYS = ("domain", "label", "confidence", "revision", "flags", "error")
_TYPES = dict.fromkeys(("start", "end", "opinion_start", "opinion_end", "revision"), int) | {"request": bool}


def predict_frame(
    model: "bertcl.Model",
    frame: Any,
    domain: str | None = None,
    *,
    int8: bool = False,
    min_confidence: float = 0.0,
    **reading: Unpack[ReadOptions],
) -> Any:
    """The frame with each row's label and scores. A row that cannot be answered has nulls, and an `error`."""
    frame, writer = _as_frame(frame), Writer(io.BytesIO(), (), ".csv")
    rows = [replace(row, columns={}) for row in stream(frame, **reading)]
    passed_over = set(range(1, len(frame) + 1)) - {row.line for row in rows}
    rows = sorted([*rows, *(InputRow(line, None, "no aspect") for line in passed_over)], key=lambda row: row.line)
    ask = partial(model.predict, domain=domain, int8=int8, min_confidence=min_confidence)
    write_predictions(writer, (row for batch in batches(rows) for row in fill(ask, batch)), labels_of(model, domain))
    # A row that lists several aspects is repeated, and only then does the frame not say which one is meant.
    known = ("text", "aspect") if len(rows) == len(frame) else ("text",)
    return _joined(frame, [row.line - 1 for row in rows], writer, known)


def analyze_frame(
    model: "bertcl.Model",
    frame: Any,
    domain: str | None = None,
    *,
    aspects: Sequence[str] | None = None,
    int8: bool = False,
    min_confidence: float = 0.0,
    **reading: Unpack[ReadOptions],
) -> Any:
    """Each row of the frame, with its index, once for each opinion or aspect in its review, and at least once."""
    frame, writer = _as_frame(frame), Writer(io.BytesIO(), (), ".csv")
    rows, aspects = [replace(row, columns={}) for row in stream_texts(frame, **reading)], arguments.aspects(aspects)
    ask = partial(model.analyze, domain=domain, aspects=aspects, int8=int8, min_confidence=min_confidence)
    write_reviews(writer, (row for batch in batches(rows) for row in ask(batch)), labels_of(model, domain, aspects))
    # Offsets count in the text that was read, which the frame does not have if it was joined or given a heading.
    known = ("review_number",) if any(row.parts for row in rows) else ("review_number", "text")
    return _joined(frame, [cells["review_number"] - 1 for cells in writer.rows()], writer, known)


def _as_frame(frame: Any) -> Any:
    if hasattr(type(frame), "to_frame"):
        return frame.to_frame(frame.name or "text")
    if not (hasattr(frame, "itertuples") or hasattr(frame, "iter_rows")):
        raise DataError(f"Expected a pandas or polars DataFrame or Series, but got a {type(frame).__name__}.")
    return frame


def _joined(frame: Any, places: list[int], writer: Writer, known: Sequence[str]) -> Any:
    """The frame's own columns are never changed. An answer's column whose name is taken gets `predicted_` before it."""
    rows: list[Cells] = list(writer.rows())
    is_pandas = hasattr(frame, "iloc")
    taken = {*frame.columns, *(frame.index.names if is_pandas else ())}
    columns: dict[str, tuple[list[Any], type]] = {}
    for name in dict.fromkeys(name for name in (*writer.columns, *_ALWAYS) if name not in known):
        kind = _TYPES.get(name) or (float if name.startswith(("score_", "confidence")) else str)
        cells = [row.get(name) for row in rows]
        while name in taken:
            name = f"predicted_{name}"
        columns[name] = cells, kind
    if is_pandas:
        import pandas as pd

        types = {int: "Int64", float: "float64", bool: "boolean", str: "str"}
        return frame.iloc[places].assign(
            **{name: pd.Series(cells, dtype=types[kind]).array for name, (cells, kind) in columns.items()}
        )
    import polars as pl

    dtypes = {int: pl.Int64, float: pl.Float64, bool: pl.Boolean, str: pl.String}
    return frame[pl.Series(places, dtype=pl.UInt32)].with_columns(
        pl.Series(name, cells, dtype=dtypes[kind]) for name, (cells, kind) in columns.items()
    )
