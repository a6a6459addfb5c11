"""A review, and what a model says of it."""

from dataclasses import InitVar, dataclass
from typing import Any, Self

from bertcl.core.pages import Shown

UNSURE = "unsure"
NOT_MENTIONED = "not mentioned"
HARMS = ("health", "safety", "fraud", "discrimination", "privacy")

# Flags on an answer.
ASPECT_NOT_IN_TEXT = "aspect not in text"
OFFSETS_MISS = "offsets miss the aspect"
TEXT_CUT = "only the start of the text was read"
UNFAMILIAR = "unlike every known domain"
UNREAD = "in a language that the model cannot read"


class _Scored:
    label: str
    scores: dict[str, float]

    @property
    def confidence(self) -> float:
        """The score of its label. A category is mentioned when its polarities together outweigh "not mentioned"."""
        return self.scores.get(self.label, max(self.scores.values()))


class _Embedded:
    """Its `vector` is no field of the dataclass, so equality, `repr` and `asdict` leave it out. `replace` keeps it."""

    def __post_init__(self, vector: Any) -> None:
        object.__setattr__(self, "vector", vector)


@dataclass(frozen=True)
class Prediction(_Scored, Shown):
    text: str
    aspect: str
    domain: str
    label: str
    scores: dict[str, float]
    revision: int
    flags: tuple[str, ...] = ()
    blended_with: tuple[str, ...] = ()
    """With no domain named, the other domains that have a share in the scores."""


@dataclass(frozen=True)
class Aspect(_Scored):
    """A term with its place in the review, or a category, which has no place."""

    aspect: str
    start: int | None
    end: int | None
    label: str
    scores: dict[str, float]


@dataclass(frozen=True)
class Opinion(_Scored, _Embedded):
    """The words of an opinion with their place in the review, and the aspect that it is about, if it names one."""

    opinion: str
    start: int
    end: int
    label: str
    scores: dict[str, float]
    topic: str | None = None
    aspect: str | None = None
    aspect_start: int | None = None
    aspect_end: int | None = None
    request: bool = False
    """It asks for something. A request is never praise."""
    harm: str | None = None
    """The kind of harm that it reports: one of `HARMS`."""
    vector: InitVar[Any] = None
    """What its clause means, as a NumPy array in the space of `Model.embed`. None if the model gives none."""


@dataclass(frozen=True)
class Analysis(Shown, _Embedded):
    text: str
    domain: str
    aspects: tuple[Aspect, ...]
    revision: int
    flags: tuple[str, ...] = ()
    opinions: tuple[Opinion, ...] = ()
    language: str | None = None
    """Its ISO 639 code, such as "en". None if the text has no word."""
    vector: InitVar[Any] = None
    """As an opinion's, of the whole review."""

    @classmethod
    def from_json(cls, cells: dict[str, Any]) -> Self:
        """The inverse of `dataclasses.asdict`. Other keys are ignored."""
        aspects = tuple(Aspect(**each) for each in cells["aspects"])
        opinions = tuple(Opinion(**each) for each in cells.get("opinions", ()))
        flags, language, vector = tuple(cells["flags"]), cells.get("language"), cells.get("vector")
        return cls(cells["text"], cells["domain"], aspects, cells["revision"], flags, opinions, language, vector)
