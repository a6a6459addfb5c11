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
    while step := _STEPS.get(version := manifest.get("format", 1)):
        step(manifest, parts)
        manifest["format"] = version + 1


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


def _from_format_2(manifest: Json, parts: Parts) -> None:
    """What a domain was taught lay in its capsule, which later domains moved. So each is now frozen as it is."""
    settings, tasks = manifest["stamp"]["settings"], {task["id"]: task for task in manifest["tasks"]}
    settings.pop("distinct_from", None)
    settings |= {"coupling": "token", "squash_tasks": False}
    if (settings["units"], settings["free_units"]) == (8, 8):  # The default, too few to hold what a domain is taught.
        settings |= {"units": 32, "free_units": 32}
    for domain in manifest["domains"]:
        task = tasks[domain["tasks"]["polarity"]]
        was_frozen = task.get("distinct") or task.get("corrected") or task.get("private")
        if domain["held_out"] and not was_frozen and domain["revision"] < manifest["stamp"]["revision"]:
            domain["held_out"]["stale"] = True
        if settings["warm_start"] and task["route"]:
            if not (was_frozen or task["pinned"]):
                keys = [*(f"capsule/{n}" for n in task["route"]), *(f"units/{n}" for n in task["lenders"])]
                parts |= {f"{key}@{task['id']}": parts[key] for key in keys}
            task["distinct"] = True


_STEPS: dict[int, Callable[[Json, Parts], None]] = {1: _from_format_1, 2: _from_format_2}
