"""What the JSON files of a model folder hold, in the current format. `migrations` brings older ones to it."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field

FORMAT = 3

Digest = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class StoredTask(_Record):
    id: int
    labels: tuple[str, ...]
    offsets: tuple[float, ...]
    temperature: float
    route: tuple[int, ...]
    coupling: tuple[float, ...]
    lenders: tuple[int, ...]
    evidence: float
    pinned: bool
    corrected: bool = False
    distinct: bool = False
    private: bool = False


class StoredScore(_Record):
    rows: int
    accuracy: float
    macro_f1: float
    commonest: float
    stale: bool = False


class StoredDomain(_Record):
    name: str
    tasks: dict[str, int]
    former: tuple[int, ...]
    family: int
    rows: int
    held_out: StoredScore | None
    terms: bool
    revision: int
    private: bool = False


class StoredStamp(_Record):
    revision: int
    change: str
    time: str
    settings: dict[str, Any]
    encoder_revision: str | None
    encoder_fingerprint: Digest
    tokenizer_fingerprint: Digest | None = None


class Header(BaseModel):
    """What a manifest has in every format, which is enough to list the revisions and to keep their files."""

    format: int = 1
    stamp: StoredStamp
    parts: dict[str, Digest]


class Manifest(_Record, Header):
    """revisions/N.json"""

    domains: tuple[StoredDomain, ...]
    start: StoredDomain | None
    tasks: tuple[StoredTask, ...]
    next_task: int


class Pointer(_Record):
    """bertcl.json, the one file that a change replaces. It has the checksum of each manifest that is kept."""

    format: int = FORMAT
    """That of the bertcl which last changed the folder."""
    current: int
    parents: dict[int, int] = {}
    """The revision that each was made from, where that is not the number before it."""
    used: int = 0
    """The highest number that was ever given, even if that revision is gone."""
    identity: str | None = None
    """It tells this model from any other, through all its changes."""
    revisions: dict[int, Digest]

    @property
    def highest(self) -> int:
        return max(self.used, *self.revisions)

    @property
    def model_id(self) -> str:
        """A model of format 1 or 2 has no identity, and takes the checksum of its oldest manifest."""
        return self.identity or self.revisions[min(self.revisions)]

    def lineage(self, number: int) -> list[int]:
        """A revision and those that led to it, the newest first, as far as they are kept."""
        numbers = [number]
        while (last := numbers[-1]) > 0:
            numbers.append(min(self.parents.get(last, last), last - 1))
        return [each for each in numbers if each in self.revisions]

    def changed(self, **fields: Any) -> Self:
        return self.model_copy(update={"format": FORMAT, "used": self.highest, "identity": self.model_id} | fields)

    def extended(self, number: int, digest: str) -> Self:
        """With a new current revision."""
        parents = self.parents | ({} if number == self.current + 1 else {number: self.current})
        return self.changed(current=number, revisions=self.revisions | {number: digest}, parents=parents)
