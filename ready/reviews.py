"""A review with all that is known of it. Places count characters, so teacher and student read the same labels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from bertcl.core.example import POLARITIES
from bertcl.data.spans import Span

Edit = tuple[int, int, str]
"""The text between two places, and what it becomes."""


@dataclass(frozen=True, slots=True)
class Mark:
    """Some words, and whatever is known of them."""

    span: Span
    role: int | None = None
    """ASPECT or OPINION, if they are to be found."""
    chance: float = 1.0
    about: Span | None = None
    linked: bool = False
    """Whether `about` is known to be an opinion's aspect, even if that is none."""
    polarity: Sequence[float] | None = None
    traits: Sequence[str] = ()
    """Its trait is one of these."""
    meaning: Sequence[str] = ()
    """Texts whose mean vector it should have."""


@dataclass(frozen=True, slots=True)
class Stretch:
    """A part of a review, and what its lack of marks means."""

    span: Span
    marked: Literal["fully", "but for events", "loosely"] | None = None
    """Loose marks follow other conventions. They say where opinions are, and not where they start and end."""
    holds: Sequence[str] = ()
    """It has an opinion of each of these polarities."""
    lacks: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class Review:
    text: str
    marks: Sequence[Mark] = ()
    stretches: Sequence[Stretch] = ()
    named: str | None = None
    """An aspect that the text does not name. The one mark then gives its polarity."""


def whole(text: str, *marks: Mark, **known: Any) -> Review:
    """A review that is one stretch."""
    return Review(text, marks, [Stretch((0, len(text)), **known)])


def surely(label: str) -> list[float]:
    return [float(each == label) for each in POLARITIES]


def edited(review: Review, edits: Iterable[Edit]) -> Review:
    """The edits must not overlap. What is inserted at the edge of a mark stays outside it."""
    edits, text = sorted(edits), review.text
    for start, end, new in reversed(edits):
        text = text[:start] + new + text[end:]

    def move(span: Span) -> Span:
        before = sum(len(new) - (end - start) for start, end, new in edits if end <= span[0])
        within = sum(len(new) - (end - start) for start, end, new in edits if end <= span[1] and start < span[1])
        return span[0] + before, span[1] + within

    marks = [replace(mark, span=move(mark.span), about=mark.about and move(mark.about)) for mark in review.marks]
    return Review(text, marks, [replace(each, span=move(each.span)) for each in review.stretches], review.named)


def joined(*reviews: Review) -> Review:
    text, marks, stretches = "", list[Mark](), list[Stretch]()
    for review in reviews:
        moved = edited(review, [(0, 0, text)])
        text, marks, stretches = moved.text, [*marks, *moved.marks], [*stretches, *moved.stretches]
    return Review(text, marks, stretches)
