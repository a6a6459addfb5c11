"""What the findings keep of an analysed review."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from bertcl.output.results import NOT_MENTIONED, Analysis

Span = tuple[int, int]
NEGATIVE, POSITIVE = "negative", "positive"

_EDGES = " .,;:!?*\"'()-…"
_DETERMINER = re.compile(r"^(?:the|an?|my|our|your|their|its|this|these|that|those) ")


class Judged(NamedTuple):
    """An `Aspect` without its scores."""

    aspect: str
    start: int | None
    end: int | None
    label: str
    confidence: float


@dataclass(slots=True)
class Mention:
    """An opinion, or an aspect that has none. `term` and `words` are tidied, and either may be empty."""

    term: str
    words: str
    label: str
    term_span: Span | None
    words_span: Span | None
    is_named: bool = False
    """The topics were asked for by name, and `term` is one of them or empty."""
    about: str = ""
    """Its term, unless that stands for the whole product."""
    topic: int = 0
    reason: str = ""


@dataclass(slots=True)
class Review:
    row: int
    text: str
    aspects: list[Judged]
    mentions: list[Mention]
    groups: tuple[str, ...]
    date: object
    stars: object

    def says(self, label: str) -> bool:
        return any(mention.label == label for mention in self.mentions)


def judged(analysis: Analysis) -> list[Judged]:
    # A category that is "unsure" may be so about whether it was brought up at all.
    brought_up = (each for each in analysis.aspects if each.scores.get(NOT_MENTIONED, 0.0) <= 0.5)
    return [Judged(each.aspect, each.start, each.end, each.label, each.confidence) for each in brought_up]


def mentions(analysis: Analysis) -> Iterator[Mention]:
    """One for each opinion, in order, and then one for each aspect that no opinion is about."""
    is_named, covered = any(each.start is None for each in analysis.aspects), set[object]()
    for each in analysis.opinions:
        place = _span(each.aspect_start, each.aspect_end)
        term = (each.topic or "") if is_named else _term(each.aspect or "")
        covered.add(term if is_named else place)
        yield Mention(term, _tidy(each.opinion), each.label, place, (each.start, each.end), is_named)
    for aspect in judged(analysis):
        place = _span(aspect.start, aspect.end)
        if (place or aspect.aspect) not in covered:
            yield Mention(_term(aspect.aspect) if place else aspect.aspect, "", aspect.label, place, None, not place)


def _span(start: int | None, end: int | None) -> Span | None:
    return None if start is None or end is None else (start, end)


def _tidy(words: str) -> str:
    words = " ".join(html.unescape(words).replace("’", "'").lower().split())
    return words.strip(_EDGES) or words


def _term(words: str) -> str:
    return _DETERMINER.sub("", _tidy(words))
