"""Jobs on a folder that may hold no model yet, or a damaged one."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bertcl
from bertcl.errors import BertclError
from bertcl.output.files import FilePath
from bertcl.output.results import RevisionInfo


@contextmanager
def open_or_create(
    path: FilePath, preset: str | None = None, *, encoder: str | None = None, device: str | None = None, **settings: Any
) -> Iterator["bertcl.Model"]:
    """The model in `path`, or else a new one, which is deleted again if the block fails before it has learned."""
    from bertcl.store import Folder

    folder = Folder(path := Path(path))
    if not folder.is_vacant():
        model = bertcl.Model.open(path, device=device, encoder=encoder)
        if preset not in (None, model.settings["preset"]):
            raise BertclError(
                f"The model in {path} has the preset {model.settings['preset']!r}, not {preset!r}. "
                "Leave out --preset, or name a new folder."
            )
        yield model
        return
    existed = path.exists()
    model = bertcl.Model.create(path, preset or "fast", encoder=encoder, device=device, **settings)
    try:
        yield model
    except BaseException:
        with folder.writing():
            untouched = not model.refresh() and model.revision == 0
        if untouched:
            shutil.rmtree(path, ignore_errors=True)
            if existed:
                path.mkdir(exist_ok=True)
        raise


def rollback(path: FilePath, to: int | None = None) -> tuple[int, RevisionInfo]:
    """As `Model.rollback`, for a model that need not open. Gives the number that was undone, and the revision now."""
    from bertcl.store import Folder

    folder = Folder(Path(path))
    undone = folder.pointer().current
    with folder.writing():
        folder.rollback(to)
        return undone, next(each for each in folder.history() if each.current)
