"""From each stored format to the next. They run in memory when a revision is opened, on its plain JSON and its parts.

A migration names nothing from the rest of the package, so that it goes on meaning what it meant.
"""

from collections.abc import Callable
from typing import Any

from bertcl.store.part import Part

Json = dict[str, Any]
Parts = dict[str, Part]

_TAGS = 3


def migrate(manifest: Json, parts: Parts) -> None:
    """Bring both to the current format, in place."""
    if manifest.get("format", 1) < 3:
        _mark_stale_scores(manifest)
    while step := _STEPS.get(version := manifest.get("format", 1)):
        step(manifest, parts)
        manifest["format"] = version + 1


def _mark_stale_scores(manifest: Json) -> None:
    """In formats 1 and 2, a later task moved any domain that was not held from the time when it was scored."""
    held = {task["id"] for task in manifest["tasks"] if task.get("distinct") or task.get("corrected")}
    for domain in manifest["domains"]:
        own = [*domain["tasks"].values()] if "tasks" in domain else [domain["task"], domain["finder"] or 0]
        if domain["held_out"] and own[0] not in held and max(own) + 1 < manifest["next_task"]:
            domain["held_out"]["stale"] = True


def _from_format_1(manifest: Json, parts: Parts) -> None:
    """A domain had one finder, whose head gave three tags and then its categories. Each half is now a task."""
    manifest["start"] = None
    manifest["stamp"]["settings"] |= {"start": "nothing", "recipe": "ours", "dropout": 0.0, "caution": 0.0}
    tasks = {task["id"]: task for task in manifest["tasks"]}
    for domain in manifest["domains"]:
        domain["tasks"] = kinds = {"polarity": domain.pop("task")}
        finder, finds_terms = tasks.get(domain.pop("finder")), domain.pop("finds_terms")
        if domain["held_out"]:
            del domain["held_out"]["domains"], domain["held_out"]["unfamiliar"]
        if finder and len(finder["labels"]) > _TAGS:
            categories = _copy(finder, manifest, parts) if finds_terms else finder
            _keep_rows(categories, parts, slice(_TAGS, None))
            kinds["categories"] = categories["id"]
        if finder and finds_terms:
            _keep_rows(finder, parts, slice(_TAGS))
            kinds["terms"] = finder["id"]


def _copy(task: Json, manifest: Json, parts: Parts) -> Json:
    """A new task with its own names for the same capsule and units, pinned or not."""
    old, new = task["id"], manifest["next_task"]
    copy = task | {"id": new} | {name: [new, *task[name][1:]] for name in ("route", "lenders") if task[name]}
    parts[f"own/{new}"] = parts[f"own/{old}"]
    for role, name in ("capsule", "route"), ("units", "lenders"):
        for source, target in zip(task[name], copy[name], strict=True):
            parts[f"{role}/{target}"] = parts[f"{role}/{source}"]
            if task["pinned"]:
                parts[f"{role}/{target}@{new}"] = parts[f"{role}/{source}@{old}"]
    manifest["tasks"].append(copy)
    manifest["next_task"] += 1
    return copy


def _keep_rows(task: Json, parts: Parts, rows: slice) -> None:
    task["labels"], task["offsets"] = task["labels"][rows], task["offsets"][rows]
    own = parts[key := f"own/{task['id']}"]  # It is read at its first use, so that damage to it stops no other.
    parts[key] = Part(lambda: own.arrays | {name: own.arrays[name][rows] for name in ("head_weight", "head_bias")})


_STEPS: dict[int, Callable[[Json, Parts], None]] = {1: _from_format_1}
