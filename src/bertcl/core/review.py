"""A review, and what a model says of it."""

from collections.abc import Callable, Sequence
from dataclasses import InitVar, asdict, dataclass, field, replace
from typing import Any, Self, TypeVar

from bertcl.core.example import Example
from bertcl.core.pages import Shown

UNSURE = "unsure"
NOT_MENTIONED = "not mentioned"
HARMS = ("health", "safety", "fraud", "discrimination", "privacy")
TRAITS = ("plain", "request", *HARMS)
"""An opinion is one of these."""

# Flags on an answer.
ASPECT_NOT_IN_TEXT = "aspect not in text"
OFFSETS_MISS = "offsets miss the aspect"
TEXT_CUT = "only the start of the text was read"
UNFAMILIAR = "unlike every known domain"
UNREAD = "in a language that the model cannot read"

_NO_ANSWER = {"exclude": True}  # pydantic leaves such a field out of the server's answers.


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

    @property
    def trait(self) -> str:
        return self.harm or ("request" if self.request else "plain")


@dataclass(frozen=True, slots=True)
class Part:
    """Where one cell's own words lie in a review's text, and the polarity that its heading implies, if any."""

    column: str
    start: int
    end: int
    polarity: str | None = None


@dataclass(frozen=True)
class Review(Shown, _Embedded):
    """A reader gives it its text and its place in the file, and `Model.analyze` fills in the rest."""

    text: str
    domain: str = ""
    aspects: tuple[Aspect, ...] = ()
    revision: int = 0
    flags: tuple[str, ...] = ()
    opinions: tuple[Opinion, ...] = ()
    language: str | None = None
    """Its ISO 639 code, such as "en". None if the text has no word."""
    vector: InitVar[Any] = None
    """As an opinion's, of the whole review."""
    row: int = field(default=0, compare=False, metadata=_NO_ANSWER)
    """From 1 under the header, as in a spreadsheet, so empty rows count too. 0 if it came from no file."""
    columns: dict[str, Any] = field(default_factory=dict, compare=False, metadata=_NO_ANSWER)
    """The row's other cells."""
    parts: tuple[Part, ...] = field(default=(), compare=False, metadata=_NO_ANSWER)
    """Where each column lies in a text that was joined from several."""
    error: str | None = field(default=None, metadata=_NO_ANSWER)
    """Why it gets no answer."""

    def answered(self, answer: "Review") -> "Review":
        return replace(answer, text=self.text, row=self.row, columns=self.columns, parts=self.parts)

    def to_json(self) -> dict[str, Any]:
        """The text and the answer."""
        return {
            "text": self.text,
            "domain": None if self.error else self.domain,
            "aspects": [asdict(each) for each in self.aspects],
            "revision": None if self.error else self.revision,
            "flags": self.flags,
            "opinions": [asdict(each) for each in self.opinions],
            "language": self.language,
        }

    @classmethod
    def from_json(cls, cells: dict[str, Any]) -> Self:
        """The inverse of `to_json`. Other keys are ignored."""
        aspects = tuple(Aspect(**each) for each in cells["aspects"])
        opinions = tuple(Opinion(**each) for each in cells.get("opinions", ()))
        flags, language, vector = tuple(cells["flags"]), cells.get("language"), cells.get("vector")
        return cls(cells["text"], cells["domain"], aspects, cells["revision"], flags, opinions, language, vector)


Analysis = Review
"""A review that has been answered."""


@dataclass(frozen=True, slots=True)
class InputRow:
    """A row that asks about one aspect: its example, or the reason why there is none, and its other cells.

    `text` and `aspect` are as the file has them, so that a row with an error can still be written out.
    """

    line: int
    example: Example | None
    error: str | None = None
    columns: dict[str, Any] = field(default_factory=dict)
    text: str = ""
    aspect: str = ""
    prediction: Prediction | None = None

    def answered(self, answer: Prediction) -> "InputRow":
        return replace(self, prediction=answer)


Row = TypeVar("Row", Review, InputRow)


def fill(ask: Callable[[list[Row]], Sequence[Any]], rows: Sequence[Row]) -> list[Row]:
    """The rows, in order, each with the answer that `ask` gives it. One that has an error is not asked about."""
    usable = [row for row in rows if not row.error]
    answers = iter(ask(usable) if usable else ())
    return [row if row.error else row.answered(next(answers)) for row in rows]
