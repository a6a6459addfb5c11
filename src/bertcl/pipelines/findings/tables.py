"""The summary as the sheets of a workbook."""

from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]


def tables(summary: Json) -> dict[str, list[Json]]:
    """Those that have any rows, by name."""
    topics, stars = summary["topics"], summary["stars"] or {}
    counts = {label: label if summary["is_polar"] else f"label_{label}" for label in summary["labels"]}
    found = {
        "summary": [{"text": sentence} for sentence in summary["headlines"]],
        "topics": [
            {"topic": each["topic"], "reviews": each["reviews"]}
            | {name: each["labels"][label] for label, name in counts.items()}
            | {"terms": "; ".join(each["terms"])}
            for each in topics
        ],
        "reasons": [{"topic": each["topic"]} | reason for each in topics for reason in each["reasons"]],
        "changes": summary["changes"],
        "trends": list(_trends(summary["trend"], topics)) if summary["trend"] else [],
        "groups": list(_groups(summary["groups"])),
        "stars": stars.get("costs"),
        "disagreements": stars.get("disagreements"),
    }
    return {name: rows for name, rows in found.items() if rows}


def _trends(trend: Json, topics: list[Json]) -> Iterator[Json]:
    for topic in topics:
        for start, size, count in zip(
            trend["starts"], trend["reviews"], topic.get("complaints_by_period", ()), strict=False
        ):
            share = count / size if size else None
            yield {
                "topic": topic["topic"],
                trend["period"]: start,
                "reviews": size,
                "complaints": count,
                "share": share,
            }


def _groups(by: dict[str, list[Json]]) -> Iterator[Json]:
    for column, groups in by.items():
        for group in groups:
            for each in (group, *group["topics"]):
                row = {"column": column, "group": group["group"], "topic": "(any)", "reviews": group["reviews"]} | each
                yield {name: cell for name, cell in row.items() if name != "topics"}
