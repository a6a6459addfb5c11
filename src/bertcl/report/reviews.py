"""What the findings keep of an analysed review."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from bertcl.core.review import NOT_MENTIONED, Analysis
from bertcl.report.quotes import Shown, Span

NEGATIVE, POSITIVE = "negative", "positive"

_EDGES = " .,;:!?*\"'()-…"
_DETERMINER = re.compile(r"^(?:the|an?|my|our|your|their|its|this|these|that|those) ")
_HANDLE = re.compile(r"(?<!\w)@\w+$")
_GRADED = re.compile(r"(?:very|[a-z]+ly|somewhat|strong|weak)[ _-](negative|positive)", re.IGNORECASE)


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
    """As it is shown. The mentions' spans are in this text."""
    mentions: list[Mention]
    cells: dict[str, Any]
    """Those of the columns that the findings use."""

    def says(self, label: str) -> bool:
        return any(mention.label == label for mention in self.mentions)


def mentions(analysis: Analysis, shown: Shown) -> Iterator[Mention]:
    """One for each opinion, in order, and then one for each aspect that no opinion is about."""
    is_named, covered = any(each.start is None for each in analysis.aspects), set[object]()
    for each in analysis.opinions:
        place, said = shown.span(each.aspect_start, each.aspect_end), shown.span(each.start, each.end)
        term = (each.topic or "") if is_named else _term(shown, place)
        covered.add(term if is_named else place)
        yield Mention(term, _tidy(shown.words(said)), ungraded(each.label), place, said, is_named)
    for aspect in analysis.aspects:
        place = shown.span(aspect.start, aspect.end)
        # A category that is "unsure" may be so about whether it was brought up at all.
        if (place or aspect.aspect) not in covered and aspect.scores.get(NOT_MENTIONED, 0.0) <= 0.5:
            term = _term(shown, place) if place else aspect.aspect
            yield Mention(term, "", ungraded(aspect.label), place, None, not place)


def ungraded(label: str) -> str:
    """A label such as "very negative" is a complaint too."""
    return graded[1].lower() if (graded := _GRADED.fullmatch(label)) else label


def _tidy(words: str) -> str:
    words = " ".join(words.replace("’", "'").lower().split())
    return words.strip(_EDGES) or words


def _term(shown: Shown, place: Span | None) -> str:
    """A handle says who is addressed, and not what about."""
    is_handle = place and _HANDLE.search(shown.text, max(0, place[0] - 40), place[1])
    return "" if is_handle else _DETERMINER.sub("", _tidy(shown.words(place)))
