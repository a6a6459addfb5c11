"""Whose labels a folder holds, so that one client's reviews never teach another's model."""

import os
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from bertcl.core.errors import DataError, ModelError
from bertcl.output.files import atomic
from bertcl.store import Folder

OWNER = "owner.json"


class Owner(BaseModel):
    model: str
    """The model's folder, as seen from that of the labels."""
    model_id: str | None
    private: bool
    """Whether the labels are for a private domain."""


def require_own(folder: Path, model: Path) -> Owner | None:
    """What the folder says of its labels, unless they are for another model than this.

    A model that has moved is still the same one. A copy of it is not, and nor is a new model in its place.
    """
    if not ((path := folder / OWNER).exists() and any(each.stat().st_size for each in folder.glob("*.jsonl"))):
        return None
    try:
        owner = Owner.model_validate_json(path.read_bytes())
    except ValueError as error:
        raise DataError(f"{path} is damaged. If the labels beside it are for {model}, delete it.") from error
    was = (folder.resolve() / owner.model).resolve()
    if _id_of(model) != owner.model_id or (_id_of(was) == owner.model_id and was != model.resolve()):
        raise DataError(
            f"{folder} holds the labels of another model, which was in {was}. Name a new folder with --out. Or, "
            f"to teach them to this model too, delete {path} and name their folder with --out."
        )
    return owner


def claim(folder: Path, model: Path, *, private: bool) -> None:
    folder, model = folder.resolve(), model.resolve()
    place = str(model)
    with suppress(ValueError):  # On Windows, no path leads from one drive to another.
        place = os.path.relpath(model, folder)
    with atomic(folder / OWNER) as draft:
        draft.write_bytes(Owner(model=place, model_id=_id_of(model), private=private).model_dump_json().encode())


def _id_of(model: Path) -> str | None:
    try:
        return Folder(model).pointer().model_id
    except ModelError:
        return None
