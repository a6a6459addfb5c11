"""The one row type that every reader gives and every model takes."""

from dataclasses import dataclass

POLARITIES = ("negative", "neutral", "positive")


@dataclass(frozen=True, slots=True)
class Example:
    """One aspect of one text, with its label if it has one.

    `start` and `end` are the aspect's place in the text, in characters, end exclusive. `category` is the fixed topic
    that the row is filed under, such as "service general". Where the text names no term, `aspect` is that category.
    """

    text: str
    aspect: str
    label: str | None = None
    start: int | None = None
    end: int | None = None
    category: str | None = None
