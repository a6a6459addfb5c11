"""A prediction as JSON, as a row of a table and for the eye, and the sheet of the least certain ones."""

import heapq
from typing import TYPE_CHECKING, Any

from bertcl.cli.columns import passed_through
from bertcl.cli.terminal import shorten, tell
from bertcl.data import Row
from bertcl.results import Prediction

if TYPE_CHECKING:
    from bertcl import Model

COLUMNS = ("text", "aspect", "domain", "label", "confidence")
REVIEW_COLUMNS = ("text", "aspect", "label", "suggested", "confidence", "domain")
_OWN_NAMES = frozenset({*COLUMNS, *REVIEW_COLUMNS, "scores", "revision", "flags", "blended_with", "error"})


def labels_of(model: "Model", domain: str | None) -> list[str]:
    domains = model.domains.values() if domain is None else [model.domain(domain)]
    return list(dict.fromkeys(label for info in domains for label in info.labels))


def tell_failures(failed: int, done: int) -> None:
    if failed:
        tell(f"{failed:,} of {done:,} rows have no answer. Each one's error says why.")


def json_row(row: Row, prediction: Prediction | None) -> dict[str, Any]:
    names = ("domain", "label", "scores", "revision", "flags", "blended_with")
    cells = {"text": row.text, "aspect": row.aspect} | {name: getattr(prediction, name, None) for name in names}
    return cells | ({} if prediction else {"error": row.error}) | passed_through(row.columns, _OWN_NAMES)


def table_row(row: Row, prediction: Prediction | None, labels: list[str]) -> dict[str, Any]:
    """The same as `json_row`, with a column for each label's score."""
    scores = prediction.scores if prediction else {}
    cells = {
        "text": row.text,
        "aspect": row.aspect,
        "domain": prediction and prediction.domain,
        "label": prediction and prediction.label,
        "confidence": max(scores.values(), default=None),
        **{f"score_{label}": scores.get(label) for label in labels},
        "revision": prediction and prediction.revision,
        "flags": prediction and "; ".join(prediction.flags),
        "error": row.error,
    }
    return cells | passed_through(row.columns, _OWN_NAMES)


def readable(row: Row, prediction: Prediction | None) -> str:
    about = f"{shorten(row.aspect, 40)}  |  {shorten(row.text, 100)}"
    if prediction is None:
        return f"error on line {row.line}: {row.error}  |  {about}"
    remarks = ", ".join((" + ".join((prediction.domain, *prediction.blended_with)), *prediction.flags))
    return f"{prediction.label:<8} {max(prediction.scores.values()):4.0%}  {about}  ({remarks})"


class LeastCertain:
    """The `size` distinct rows whose best label has the lowest probability."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._heap: list[tuple[float, tuple[str, str, int]]] = []  # the most certain on top, to be dropped first
        self._rows: dict[tuple[str, str, int], dict[str, Any]] = {}

    def offer(self, row: Row, prediction: Prediction) -> None:
        key = (row.text, row.aspect, (row.example and row.example.start) or 0)
        if key in self._rows:
            return
        label, confidence = max(prediction.scores.items(), key=lambda item: item[1])
        values = (row.text, row.aspect, None, label, confidence, prediction.domain)
        self._rows[key] = dict(zip(REVIEW_COLUMNS, values, strict=True)) | passed_through(row.columns, _OWN_NAMES)
        heapq.heappush(self._heap, (-confidence, key))
        if len(self._heap) > self._size:
            del self._rows[heapq.heappop(self._heap)[1]]

    def rows(self) -> list[dict[str, Any]]:
        return sorted(self._rows.values(), key=lambda cells: cells["confidence"])
