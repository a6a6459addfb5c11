"""What the JSON files of a model folder hold, in the current format. `migrations` brings older ones to it."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

FORMAT = 2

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
    """The newest format among the kept revisions."""
    current: int
    revisions: dict[int, Digest]

    def lineage(self, count: int) -> dict[int, str]:
        """The current revision and those before it. Any after it were rolled back, and go at the next change."""
        return dict([(n, digest) for n, digest in sorted(self.revisions.items()) if n <= self.current][-count:])
