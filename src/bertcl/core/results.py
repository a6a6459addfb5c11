"""What scoring, learning and the store return. Each is a frozen dataclass, so `dataclasses.asdict` makes it JSON."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from bertcl.core.pages import Shown

# The F1 of exact places is far noisier than accuracy, so it may fall by this many times the margin.
_EXACT_MARGINS = 5

OnProgress = Callable[[str, int, int | None], None]
"""Called with the stage of the work, the steps done, and the steps in all."""


@dataclass(frozen=True)
class Overlap:
    """How many of the things that were found are right, and how many there were to find."""

    right: int
    found: int
    gold: int
    precision: float
    recall: float
    f1: float


class Interval(NamedTuple):
    low: float
    high: float

    @classmethod
    def of_share(cls, share: float, count: int) -> Self:
        """Wilson's 95% interval."""
        prior = 1.96**2 / count
        reach = (prior * share * (1 - share) + prior**2 / 4) ** 0.5
        return cls(*(min(1.0, max(0.0, (share + prior / 2 + side) / (1 + prior))) for side in (-reach, reach)))

    def __str__(self) -> str:
        return f"{self.low:.1%} to {self.high:.1%}"


@dataclass(frozen=True)
class Evaluation(Shown):
    """Scores from 0 to 1. `commonest` is the accuracy of always giving the commonest label of these rows."""

    rows: int
    accuracy: float
    macro_f1: float
    commonest: float
    domains: dict[str, int] = field(default_factory=dict)
    """From `evaluate`: how many of the rows each domain answered."""
    unfamiliar: int = 0
    """From `evaluate` with no domain named: how many rows were unlike every known domain."""
    found: dict[str, Overlap] = field(default_factory=dict)
    """From `evaluate`: how well `analyze` finds what the rows mark. See `bertcl.evaluation.metrics.found_scores`."""
    accuracy_interval: Interval | None = None
    """At 95%. Unless it is given, it follows from the accuracy and the number of rows."""
    stale: bool = False
    """Of a stored score: the domain may have changed since it was measured."""

    def __post_init__(self) -> None:
        if self.accuracy_interval is None:
            object.__setattr__(self, "accuracy_interval", Interval.of_share(self.accuracy, self.rows))

    @property
    def summary(self) -> str:
        return "out of date" if self.stale else f"{self.accuracy:.1%} ({self.accuracy_interval})"


@dataclass(frozen=True)
class Change:
    """The accuracy on the same rows, and what `analyze` finds in their texts, before and after."""

    rows: int
    before: float
    after: float
    interval: Interval
    """Of `after - before`: paired, at 95%."""
    mended: int
    broke: int
    found: dict[str, Overlap] = field(default_factory=dict)
    """How well `analyze` did before."""
    found_after: dict[str, Overlap] = field(default_factory=dict)

    @property
    def watched(self) -> list[str]:
        """The keys of `found` that may not fall: complaints, and the most exact thing that the rows mark."""
        scored = self.found.keys() & self.found_after.keys()
        exact = "triplets" if "triplets" in scored else "labelled aspects"
        return [name for name in ("complaints", exact) if name in scored]

    def falls(self, max_drop: float) -> list[str]:
        """In words, each score that fell by more than this many points."""
        falls = []
        if round(100 * (self.broke - self.mended) / max(1, self.rows), 9) > max_drop:
            falls.append(f"the accuracy fell from {self.before:.1%} to {self.after:.1%}")
        for name in self.watched:
            old, new = self.found[name], self.found_after[name]
            lost = old.f1 - new.f1 if old.gold else new.found > old.found  # With nothing to find, F1 is always zero.
            if round(100 * lost, 9) > max_drop * (1 if name == "complaints" else _EXACT_MARGINS):
                falls.append(
                    f"the {name} found went from {old.right:,} to {new.right:,} of {new.gold:,}, "
                    f"with false alarms from {old.found - old.right:,} to {new.found - new.right:,}"
                )
        return falls

    def passes(self, max_drop: float) -> bool:
        return not self.falls(max_drop)


@dataclass(frozen=True)
class Learned(Shown):
    domain: str
    revision: int
    rows: int
    """The rows that it trained on."""
    held_out: Evaluation | None
    """Its score on `dev`, or on held-out rows before it learned them, if there were any."""
    like: dict[str, float]
    """The earlier domains that it shared knowledge with, each with its similarity from 0 to 1."""
    unlike: tuple[str, ...]
    """The earlier domains that it was compared with and kept apart from."""
    changed: dict[str, float]
    """For each earlier domain whose weights moved, the share of its answers that changed on a sample of the rows.

    Past 20 domains, it leaves out those that only borrow a capsule which moved.
    """
    seconds: float
    extraction_seconds: float | None
    """The time spent learning to find aspects, apart from `seconds`. None if that was not learned."""
    guard: dict[str, Change] = field(default_factory=dict)
    """With a guard, how each domain's rows of it fared. Those for which the model chose have an empty name."""
    distinct: bool = False
    """It has ways of its own, so later domains will not change its polarity."""
    corrected: bool = False
    """It holds corrections, so later domains will not change its polarity."""


@dataclass(frozen=True)
class DomainInfo:
    name: str
    labels: tuple[str, ...]
    rows: int
    held_out: Evaluation | None
    """Its score when it was last taught."""
    pinned: bool
    extracts: bool
    """Whether `analyze` can find its aspect terms."""
    categories: tuple[str, ...]
    """What `analyze` can be asked about with `aspects`."""
    revision: int
    """The revision in which it was last taught."""
    size: int
    """Bytes of the weights that it brought."""
    draws_on: dict[str, float]
    """Its mean coupling to each domain's capsule, its own included."""
    units: dict[str, int]
    """How many masked units it uses, by the domain that owns them."""
    private: bool = False
    """Whether it teaches no other domain, and answers only when it is named."""
    distinct: bool = False
    """Whether its polarity has ways of its own, so that later domains leave it as it is."""
    corrected: bool = False
    """Whether its polarity holds corrections, so that later domains leave it as it is."""
    damaged: bool = False
    """Whether a file that it answers with cannot be read."""

    @property
    def held_as(self) -> list[str]:
        """Each reason why it does not gain from later domains."""
        return [state for state in ("private", "pinned", "distinct", "corrected") if getattr(self, state)]


@dataclass(frozen=True)
class Purged:
    domain: str
    private: bool | None
    """If it was, nothing of it remains. None if only its name was left, so that this can no longer be told."""
    revisions: tuple[int, ...]
    """Those that were written again without it."""
    readers: tuple[str, ...]
    """The domains that read its capsules or units, which therefore stay."""
    dropped: tuple[int, ...]
    """The revisions that were too damaged to be written again."""
    in_card: bool
    """Whether README.md, which the user has taken over, still has its name."""


@dataclass(frozen=True)
class RevisionInfo:
    number: int
    change: str
    time: str
    current: bool
