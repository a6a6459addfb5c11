"""Jobs on a folder that may hold no model yet, or a damaged one."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import bertcl
from bertcl.core.errors import BertclError, ModelError, log
from bertcl.core.paths import expanded
from bertcl.core.results import DomainInfo, RevisionInfo
from bertcl.output.files import FilePath
from bertcl.store import Folder


@dataclass(frozen=True)
class RolledBack:
    was: int
    now: RevisionInfo
    undone: tuple[RevisionInfo, ...]
    restored: tuple[RevisionInfo, ...]
    """Those that an earlier rollback had undone."""
    damage: str | None


@dataclass(frozen=True)
class ModelInfo:
    revision: int
    settings: dict[str, Any]
    domains: list[DomainInfo]
    revisions: list[RevisionInfo]
    damage: str | None
    """Which file is damaged, which domains that stops, and the way back."""


def info(path: FilePath, revision: int | None = None) -> ModelInfo:
    """All that `bertcl info` shows."""
    model = bertcl.Model.open(path, revision=revision)
    damage = Folder(model.path).damage(model.revision)
    return ModelInfo(model.revision, dict(model.settings), list(model.domains.values()), model.history(), damage)


@contextmanager
def open_or_create(
    path: FilePath,
    preset: str | None = None,
    *,
    create: bool = True,
    encoder: str | None = None,
    device: str | None = None,
    **settings: Any,
) -> Iterator["bertcl.Model"]:
    """The model in `path`, or else a new one, which is deleted again if the block fails before it has learned."""
    folder = Folder(path := expanded(path))
    if not (create and folder.is_vacant()):
        if not create and folder.is_vacant():
            raise ModelError(f"There is no model in {path} to update. Check the path, or leave out --update.")
        model = bertcl.Model.open(path, device=device, encoder=encoder)
        if preset not in (None, model.settings["preset"]):
            raise BertclError(
                f"The model in {path} has the preset {model.settings['preset']!r}, not {preset!r}. "
                "Leave out --preset, or name a new folder."
            )
        yield model
        return
    missing, made = [each for each in (path, *path.parents) if not each.exists()], None
    try:
        made = bertcl.Model.create(path, preset or "fast", encoder=encoder, device=device, **settings)
        log.info("There was no model in %s, so this is a new one.", path)
        yield made
    except BaseException:
        with suppress(OSError, ModelError):
            if made or (path.exists() and folder.is_vacant()):
                folder.discard()
            for each in missing:
                each.rmdir()  # This fails if a file has appeared in it meanwhile.
        raise


def rollback(path: FilePath, to: int | None = None) -> RolledBack:
    """As `Model.rollback`, for a model that need not open."""
    folder = Folder(expanded(path))
    folder.pointer()  # Taking the lock would make a folder that is missing.
    with folder.writing():
        pointer = folder.pointer()
        now, history = folder.rollback(to).stamp.revision, {each.number: each for each in folder.history()}
    old, new = set(pointer.lineage(pointer.current)), set(pointer.lineage(now))
    undone, restored = (tuple(history[number] for number in sorted(numbers)) for numbers in (old - new, new - old))
    return RolledBack(pointer.current, history[now], undone, restored, folder.damage())
