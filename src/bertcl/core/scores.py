"""What `evaluate` returns. Scores run from 0 to 1."""

from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any

from bertcl.core.pages import Shown
from bertcl.core.results import Change, Evaluation, Interval

if TYPE_CHECKING:
    from bertcl.core.example import Example


@dataclass(frozen=True)
class LabelScore:
    rows: int
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class Verdict:
    """A labelled row, with what the model answered."""

    line: int
    example: "Example"
    domain: str
    answer: str
    confidence: float

    @property
    def is_right(self) -> bool:
        return self.answer == self.example.label


@dataclass(frozen=True, kw_only=True)
class Comparison(Change, Shown):
    against: int
    """The revision that answered before."""
    domains: dict[str, Change]
    """For the rows that named a domain. Those for which the model chose have an empty name."""
    changed: tuple[tuple[Verdict, Verdict], ...] = field(repr=False)
    """Each row that was mended or broke, before and after."""

    def falls(self, max_drop: float) -> list[str]:
        """Each domain is held to the margin by itself, so that a large one cannot hide the fall of a small one."""
        return [
            f"{fall} for {name!r}" if name else fall
            for name, change in self.domains.items()
            for fall in change.falls(max_drop)
        ]

    def to_json(self) -> dict[str, Any]:
        """A changed row is given once, with both answers."""
        changed = [
            {"line": new.line, "text": new.example.text, "aspect": new.example.aspect, "label": new.example.label}
            | {"before": old.answer, "after": new.answer}
            for old, new in self.changed
        ]
        return asdict(replace(self, changed=())) | {"changed": changed}


@dataclass(frozen=True, kw_only=True)
class Assessment(Evaluation):
    """An `Evaluation` that also says where the model is wrong."""

    accuracy_interval: Interval
    macro_f1_interval: Interval
    labels: dict[str, LabelScore]
    confusion: dict[str, dict[str, int]]
    """For each label of the rows, how often each answer was given."""
    set_aside: int
    """The file's rows that could not be scored."""
    verdicts: tuple[Verdict, ...] = field(repr=False)
    comparison: Comparison | None = None

    @property
    def wrong(self) -> list[Verdict]:
        """The surest mistakes come first, since those are the likeliest to be mistakes of the file."""
        return sorted((each for each in self.verdicts if not each.is_right), key=lambda each: -each.confidence)

    def to_json(self) -> dict[str, Any]:
        """Without each row's verdict."""
        cells = asdict(replace(self, verdicts=(), comparison=None))
        del cells["verdicts"]
        return cells | {"comparison": self.comparison and self.comparison.to_json()}
