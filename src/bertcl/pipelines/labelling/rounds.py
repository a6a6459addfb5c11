"""The times that a folder's labels were learned."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter

from bertcl.core.errors import DataError
from bertcl.output.files import atomic
from bertcl.pipelines.labelling.score import Score

_ROUNDS = "rounds.json"


@dataclass(frozen=True)
class Round:
    """One time of learning. Both scores are on the same test reviews."""

    reviews: int
    revision: int
    before: Score | None
    after: Score | None
    lesson: str | None = None
    """A checksum of the labels that were learned."""


def read_rounds(folder: Path) -> tuple[Round, ...]:
    try:
        path = folder / _ROUNDS
        return TypeAdapter(tuple[Round, ...]).validate_json(path.read_bytes()) if path.exists() else ()
    except ValueError as error:
        raise DataError(f"{path} is damaged. It holds only past scores, so it can be deleted.") from error


def write_rounds(folder: Path, rounds: tuple[Round, ...]) -> None:
    with atomic(folder / _ROUNDS) as draft:
        draft.write_bytes(TypeAdapter(tuple[Round, ...]).dump_json(rounds, indent=1))
