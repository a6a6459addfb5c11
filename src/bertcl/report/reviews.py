"""What the findings keep of an analysed review."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from bertcl.core.review import NOT_MENTIONED, Analysis
from bertcl.report.quotes import Shown, Span, clause
from bertcl.report.vectors import unit

NEGATIVE, POSITIVE, NEUTRAL = "negative", "positive", "neutral"
REQUEST = "request"
"""In the findings, the label of an opinion that asks for something."""
KINDS = COMPLAINT, PRAISE, _, REMARK = "complaint", "praise", REQUEST, "remark"
"""Each kind of mention forms topics of its own, so that a name can say what is wrong, or right."""

_CONTEXT = 2.5  # the weight of a short review's vector in that of its only opinion
_SHORT = 150  # characters. A longer review is about more things, and weighs less.
_KIND_OF = {NEGATIVE: COMPLAINT, POSITIVE: PRAISE, REQUEST: REQUEST}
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
    clause: Span
    named: str | None = None
    """If the model was asked for topics by name, the one that it gave, which may be empty."""
    harm: str | None = None
    vector: np.ndarray | None = None
    topic: int = 0
    reason: str = ""

    @property
    def kind(self) -> str:
        return _KIND_OF.get(self.label, REMARK)


@dataclass(slots=True)
class Counted:
    row: int
    text: str
    """As it is shown. The mentions' spans are in this text."""
    mentions: list[Mention]
    cells: dict[str, Any]
    """Those of the columns that the findings use."""
    language: str | None = None
    whole: Mention | None = None
    """With a sheet, a review that holds no opinion may still be about one of its topics."""

    def says(self, label: str) -> bool:
        return any(mention.label == label for mention in self.mentions)


def mentions(review: Analysis, shown: Shown, is_unnamed: bool) -> Iterator[Mention]:
    """One for each opinion, in order, and then one for each aspect that no opinion is about.

    With `is_unnamed`, the topics that the model gave by name are left for the findings to give.
    """
    is_named, covered = not is_unnamed and any(each.start is None for each in review.aspects), set[object]()
    context = _CONTEXT * min(1, _SHORT / max(1, len(review.text))) / max(1, len(review.opinions))
    for each in review.opinions:
        place, said = shown.span(each.aspect_start, each.aspect_end), shown.span(each.start, each.end)
        label = REQUEST if each.request and not each.harm else ungraded(each.label)
        named = (each.topic or "") if is_named else None
        covered.add(named if is_named else place)
        words, around = _tidy(shown.words(said)), clause(shown.text, said, place)
        vector = _vector(each, review, context)
        yield Mention(_term(shown, place), words, label, place, said, around, named, each.harm, vector)
    for aspect in () if is_unnamed else review.aspects:
        place = shown.span(aspect.start, aspect.end)
        if place and getattr(review, "vector", None) is not None:
            continue  # A model that gives vectors marks every complaint as an opinion.
        # A category that is "unsure" may be so about whether it was brought up at all.
        if (place or aspect.aspect) not in covered and aspect.scores.get(NOT_MENTIONED, 0.0) <= 0.5:
            around, named = clause(shown.text, place), None if place else aspect.aspect
            yield Mention(_term(shown, place), "", ungraded(aspect.label), place, None, around, named)


def whole(review: Analysis, shown: Shown) -> Mention:
    span = 0, len(shown.text)
    return Mention("", _tidy(shown.text), NEUTRAL, None, span, span, vector=_vector(review, review, 0))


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


def _vector(own: Any, review: Any, context: float) -> np.ndarray | None:
    """In half precision, since a large file has hundreds of thousands."""
    if own.vector is None:
        return None
    vector, around = (np.asarray(it, np.float16).astype(np.float32) for it in (own.vector, review.vector))
    return unit(vector + context * around if around.shape == vector.shape else vector).astype(np.float16)
