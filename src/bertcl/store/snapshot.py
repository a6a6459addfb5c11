"""One revision in memory, and its way to and from a manifest."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from bertcl.core.results import Evaluation
from bertcl.core.settings import Settings
from bertcl.store.memory import Memory, Task
from bertcl.store.part import Part
from bertcl.store.schema import FORMAT, Manifest, StoredDomain, StoredScore


@dataclass(frozen=True, kw_only=True)
class Domain:
    """A domain's name is data: files and tensors are named after the numbers of its tasks."""

    name: str
    tasks: Mapping[str, int]
    """Its task of each kind that it has learned. The first is its main task, which keeps its word counts."""
    former: tuple[int, ...] = ()
    """Its tasks from before each update, whose capsules and units may still be read."""
    family: int
    """Domains of one family mean the same by their labels."""
    rows: int
    held_out: Evaluation | None = None
    terms: bool
    """Whether its aspects are words of the text, and not categories."""
    revision: int = 0
    private: bool = False

    @property
    def task(self) -> int:
        return next(iter(self.tasks.values()))

    @classmethod
    def of(cls, stored: StoredDomain) -> Self:
        score = Evaluation(**stored.held_out.model_dump()) if stored.held_out else None
        return cls(**stored.model_dump(exclude={"held_out"}), held_out=score)

    def stored(self) -> StoredDomain:
        score = self.held_out and {name: getattr(self.held_out, name) for name in StoredScore.model_fields}
        return StoredDomain.model_validate(vars(self) | {"held_out": score})

    def with_task(self, kind: str, number: int) -> Self:
        former = (*self.former, self.tasks[kind]) if self.tasks.get(kind, number) != number else self.former
        return replace(self, tasks={**self.tasks, kind: number}, former=former)


@dataclass(frozen=True, kw_only=True)
class Stamp:
    """Which revision this is, and what stays the same in all of them."""

    revision: int = 0
    change: str = "create"
    time: str = ""
    settings: Settings
    encoder_revision: str | None
    encoder_fingerprint: str
    tokenizer_fingerprint: str | None = None
    """How the tokenizer treats case, accents and spaces. A model that lacks it gets it when it next learns."""

    def same_basis(self, other: "Stamp") -> bool:
        tokenizers = {self.tokenizer_fingerprint, other.tokenizer_fingerprint} - {None}
        is_same = (self.settings, self.encoder_fingerprint) == (other.settings, other.encoder_fingerprint)
        return is_same and len(tokenizers) < 2


@dataclass(frozen=True)
class Snapshot:
    """One revision, whole and in memory."""

    stamp: Stamp
    domains: Mapping[str, Domain] = field(default_factory=dict)
    memory: Memory = field(default_factory=Memory)
    start: Domain | None = None
    """The ready model's domain, if the model began from it. It lends what a domain has not learned for itself."""
    digest: str | None = None
    """The checksum of the manifest that it was read from or saved as."""

    @classmethod
    def of(cls, manifest: Manifest, parts: Mapping[str, Part], digest: str) -> Self:
        settings = Settings.model_validate(manifest.stamp.settings)
        stamp = Stamp(**manifest.stamp.model_dump(exclude={"settings"}), settings=settings)
        domains = {each.name: Domain.of(each) for each in manifest.domains}
        tasks = {each.id: Task(**dict(each)) for each in manifest.tasks}
        start = Domain.of(manifest.start) if manifest.start else None
        return cls(stamp, domains, Memory(tasks, parts, manifest.next_task), start, digest)

    def tasks_of(self, domain: Domain) -> Mapping[str, int]:
        """Its own tasks, and those of the start for the kinds that it has not learned."""
        return {**self.start.tasks, **domain.tasks} if self.start else domain.tasks

    def without(self, names: Iterable[str]) -> Self:
        """Without these domains, and all that only they use."""
        domains = dict(self.domains)
        tasks = [number for name in names for number in domains.pop(name).tasks.values()]
        return replace(self, domains=domains, memory=self.memory.without(tasks))

    def following(self, before: Self) -> Self:
        """With the score marked as stale of each domain that has moved since `before`, and was not scored again."""
        domains = dict(self.domains)
        for name, old in before.domains.items():
            if domains.get(name) == old and old.held_out and self.memory.moved(old.task, before.memory):
                domains[name] = replace(old, held_out=replace(old.held_out, stale=True))
        return replace(self, domains=domains)

    def manifest(self, digests: Mapping[str, str]) -> Manifest:
        """`digests` are the checksums of its parts."""
        fields = {
            "format": FORMAT,
            "stamp": vars(self.stamp) | {"settings": self.stamp.settings.model_dump()},
            "domains": [domain.stored() for domain in self.domains.values()],
            "start": self.start and self.start.stored(),
            "tasks": [vars(task) for task in self.memory.tasks.values()],
            "next_task": self.memory.next_id,
            "parts": digests,
        }
        return Manifest.model_validate(fields)
