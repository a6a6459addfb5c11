"""Label Studio's full JSON export. Its JSON-MIN and CSV are tables with a list of spans in a cell."""

from collections.abc import Mapping
from typing import Any

from bertcl.data.cells import as_list
from bertcl.data.record import SKIPPED

_TASK_KEYS = ("annotations", "completions", "predictions")


def is_task(item: Any) -> bool:
    return (
        isinstance(item, Mapping)
        and isinstance(item.get("data"), Mapping)
        and (any(key in item for key in _TASK_KEYS) or item.keys() <= {"id", "data", "meta"})
    )


def as_row(task: Mapping[str, Any]) -> tuple[dict[str, Any], str | None]:
    """The task as a table's row, with the spans of its ground truth, or else of its last annotation.

    Predictions are a model's, and are never read.
    """
    done = [
        each for each in _objects(task.get("annotations") or task.get("completions")) if not each.get("was_cancelled")
    ]
    row = {key: task[key] for key in ("id",) if key in task} | dict(task["data"])
    if not done:
        return row, SKIPPED
    results = _objects(max(reversed(done), key=lambda each: bool(each.get("ground_truth"))).get("result"))
    spans: dict[str, dict[str, Any]] = {}
    for number, result in enumerate(results):
        value = next(iter(_objects(result.get("value"))), {})
        tags = as_list(value.get("labels") or value.get("choices")) or []
        if "start" in value:  # A choice about a span is a second result with the same id.
            name = str(result.get("id", number))
            place = {key: value.get(key) for key in ("start", "end", "text")}
            spans.setdefault(name, place | {"id": name, "labels": []})["labels"] += tags
        elif tags:
            row["label"] = tags[0]
    relations = [result for result in results if result.get("type") == "relation"]
    lists = {"spans": [*spans.values()], "relations": relations}
    return row | {name: found for name, found in lists.items() if found}, None


def _objects(value: Any) -> list[Mapping[str, Any]]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, Mapping)]
