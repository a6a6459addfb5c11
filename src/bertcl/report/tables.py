"""The findings as a table of topics, and as the other sheets of a workbook."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from bertcl.core.example import POLARITIES
from bertcl.report.headlines import reasons
from bertcl.report.reviews import NEGATIVE
from bertcl.report.summary import Figures

Json = dict[str, Any]

_MOST_GROUPS = 30
_MOST_REASONS = 5
_MOST_ROWS = 1000  # of an alert, so that they fit a cell
_COMPARED = ("new", "before", "after", "direction")


def topic_table(summary: Json, figures: Figures) -> tuple[list[str], list[Json]]:
    """Its columns and its rows. Every opinion is in one of them, so `overall` and `other` follow the ranked topics."""
    counts = {label: label if label in POLARITIES else f"label_{label}" for label in summary["labels"]}
    by_group = _by_group(figures, NEGATIVE if summary["is_polar"] else None)
    is_compared = bool(summary["baseline"]) or any(each["new"] for each in figures.listed)
    rows = [
        {"topic": each["topic"], "reviews": each["reviews"]}
        | {name: each["labels"][label] for label, name in counts.items()}
        | {"terms": "; ".join(each["terms"])}
        | {"why": "; ".join(f"{it['reason']} ({it['count']})" for it in reasons(each, NEGATIVE, _MOST_REASONS))}
        | _since_baseline(each, is_compared)
        | {name: its[place] for name, its in by_group.items()}
        for place, each in enumerate(figures.listed)
        if each["reviews"] or each["given"]
    ]
    return ["topic", "reviews", *counts.values(), "terms", "why", *_COMPARED * is_compared, *by_group], rows


def tables(summary: Json) -> dict[str, list[Json]]:
    """Those that have any rows, by name."""
    topics, stars = [*summary["topics"], *summary["requests"]], summary["stars"] or {}
    found = {
        "summary": [{"text": sentence} for sentence in summary["headlines"]],
        "alerts": [each | {"reviews": ", ".join(map(str, each["reviews"][:_MOST_ROWS]))} for each in summary["alerts"]],
        "reasons": [{"topic": each["topic"]} | reason for each in topics for reason in each["reasons"]],
        "changes": summary["changes"],
        "trends": list(_trends(summary["trend"], topics)) if summary["trend"] else [],
        "groups": list(_groups(summary["groups"])),
        "stars": stars.get("costs"),
        "disagreements": stars.get("disagreements"),
    }
    return {name: rows for name, rows in found.items() if rows}


def _since_baseline(topic: Json, is_compared: bool) -> Json:
    figures = {"new": topic["new"]} | (topic["baseline"] or {})
    return {name: figures.get(name) for name in _COMPARED if is_compared}


def _by_group(figures: Figures, label: str | None) -> dict[str, Counter[int]]:
    """A table's column for each of the largest groups: its reviews with that label, or any, by their topic's place."""
    found: dict[str, Counter[int]] = {}
    for column, names in figures.groups.items():
        counts = {name: Counter[int]() for name, _ in Counter(names).most_common(_MOST_GROUPS)}
        for name, review in zip(names, figures.reviews, strict=True):
            if name in counts:
                counts[name].update({figures.place[it.topic] for it in review.mentions if label in (None, it.label)})
        found |= {f"{label or 'reviews'} in {column}: {name}": its for name, its in counts.items()}
    return found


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
