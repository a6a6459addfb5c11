"""The one row type that every reader gives and every model takes."""

from collections.abc import Iterable
from dataclasses import dataclass

POLARITIES = ("negative", "neutral", "positive")
NO_OPINION = "no opinion"
"""The label of a row with no aspect, which says that its text holds nothing to find."""


@dataclass(frozen=True, slots=True)
class Example:
    """One aspect of one text, with its label if it has one.

    `start` and `end` are the aspect's place in the text, in characters, end exclusive. `category` is the fixed topic
    that the row is filed under, such as "service general". Where the text names no term, `aspect` is that category.

    `opinion` is the words that carry the label, with their place. If a text's rows have those, they are taken to be all
    of its opinions. `trait` says whether that opinion is "plain", a "request", or a kind of harm, if that is known.
    """

    text: str
    aspect: str
    label: str | None = None
    start: int | None = None
    end: int | None = None
    category: str | None = None
    opinion: str | None = None
    opinion_start: int | None = None
    opinion_end: int | None = None
    trait: str | None = None


def labels_of(examples: Iterable[Example]) -> list[str]:
    return sorted({str(example.label) for example in examples})
