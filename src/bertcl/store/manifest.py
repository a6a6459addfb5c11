"""What the JSON files of a model folder hold."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from bertcl.nn.memory import Memory, Task
from bertcl.results import Evaluation
from bertcl.settings import Settings

FORMAT = 1

Digest = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Domain(_Record):
    """A domain's name is data: files and tensors are named after the numbers of its tasks."""

    name: str
    task: int
    finder: int | None = None
    """Its task that finds terms and categories in a review."""
    finds_terms: bool = False
    """False if its finder was shown categories only."""
    former: tuple[int, ...] = ()
    """Its tasks from before each update, whose capsules and units may still be read."""
    family: int
    """Domains of one family mean the same by their labels."""
    rows: int
    held_out: Evaluation | None = None
    terms: bool
    """Whether its aspects are words of the text, and not categories."""
    revision: int = 0

    @property
    def tasks(self) -> list[int]:
        return [self.task] if self.finder is None else [self.task, self.finder]


class Stamp(_Record):
    """Which revision this is, and what stays the same in all of them."""

    revision: int = 0
    change: str = "create"
    time: str = ""
    settings: Settings
    encoder_revision: str | None
    encoder_fingerprint: Digest

    def same_basis(self, other: "Stamp") -> bool:
        return (self.settings, self.encoder_fingerprint) == (other.settings, other.encoder_fingerprint)


class Manifest(_Record):
    """revisions/N.json"""

    stamp: Stamp
    domains: tuple[Domain, ...]
    tasks: tuple[Task, ...]
    next_task: int
    parts: dict[str, Digest]


class Pointer(_Record):
    """bertcl.json, the one file that a change replaces. It has the checksum of each manifest that is kept."""

    format: int = FORMAT
    current: int
    revisions: dict[int, Digest]

    def lineage(self, count: int) -> dict[int, str]:
        """The current revision and those before it. Any after it were rolled back, and go at the next change."""
        return dict([(n, digest) for n, digest in sorted(self.revisions.items()) if n <= self.current][-count:])


@dataclass(frozen=True)
class Snapshot:
    """One revision, whole and in memory."""

    stamp: Stamp
    domains: Mapping[str, Domain] = field(default_factory=dict)
    memory: Memory = field(default_factory=Memory)
    digest: str | None = None
    """The checksum of the manifest that it was read from or saved as."""
