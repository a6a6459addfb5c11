"""Stretches of a text that someone marked and tagged, as labelling tools and tagged tokens give them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

from bertcl.data import limits
from bertcl.data.labels import is_polarity, spell
from bertcl.data.record import Annotation, category_words

TOO_MANY = Annotation(problem=f"more annotations than the limit of {limits.SPANS:,}")

_ASPECT_WORDS = frozenset({"a", "ap", "asp", "aspect", "aspectterm", "opiniontarget", "target", "term", "span"})
_OPINION_WORDS = frozenset({"op", "opi", "opn", "opinion", "opinionterm", "expression", "polar", "sentiment"})
_DEGREE = re.compile(r"very|not|non|semi|somewhat|strong|weak|\w+ly")


@dataclass(slots=True)
class Mark:
    start: int | None
    end: int | None
    tags: list[str] = field(default_factory=list)
    words: str = ""  # as the file quotes them, if it does
    id: str = ""


class Link(NamedTuple):
    """A relation between two marks, by their ids. Its tag may be the polarity."""

    one: str
    other: str
    tag: str = ""


class Meaning(NamedTuple):
    polarity: str | None
    name: str | None  # what is left of the tags: a category beside a polarity, or else a label of the team's own
    is_opinion: bool


def marked_opinions(text: str, marks: Sequence[Mark], links: Iterable[Link] = ()) -> list[Annotation]:
    """An opinion for each aspect that is marked, with the opinion's words wherever those are marked and linked."""
    if len(marks) > limits.SPANS:
        return [TOO_MANY]
    found = [(mark.id, meaning(*mark.tags).is_opinion, _as_aspect(text, mark)) for mark in marks]
    aspects = [(name, opinion) for name, is_opinion, opinion in found if not is_opinion]
    words = {name: opinion for name, is_opinion, opinion in found if is_opinion}
    linked: dict[str, dict[str, str]] = {}
    for one, other, tag in links:
        if (one in words) != (other in words):
            aspect, said = (other, one) if one in words else (one, other)
            linked.setdefault(aspect, {})[said] = tag
    if not linked and len(aspects) == 1:
        linked = {aspects[0][0]: dict.fromkeys(words, "")}

    opinions = []
    for name, opinion in aspects:
        opinions += [_with_words(opinion, words[said], tag) for said, tag in linked.get(name, {}).items()] or [opinion]
    if linked or not aspects:  # With no links at all, words may be about any of the aspects.
        taken = {said for each in linked.values() for said in each}
        opinions += [_with_words(Annotation(), opinion, "") for said, opinion in words.items() if said not in taken]
    return opinions


@lru_cache(maxsize=1024)
def meaning(*tags: str) -> Meaning:
    """What tags such as `Positive`, `FOOD#NEG`, `Aspect` or `opinion-pos` say together."""
    polarity, name, is_opinion = None, None, False
    for tag in tags:
        words = [tag] if is_polarity(spell(tag)) else re.findall(r"[^#_:/|\s-]+", tag)
        rest = [word for word in words if not is_polarity(spell(word))]
        if len(words) - len(rest) == 1 and not (rest and all(_DEGREE.fullmatch(word.lower()) for word in rest)):
            polarity, tag = polarity or next(word for word in words if word not in rest), " ".join(rest)
        folded = set(map(str.lower, rest))
        if folded <= _ASPECT_WORDS | _OPINION_WORDS and tag == tag.lstrip("-"):
            is_opinion |= bool(folded & _OPINION_WORDS) and not folded & (_ASPECT_WORDS - {"term", "span"})
        else:
            name = name or tag
    return Meaning(polarity, name, is_opinion)


def _as_aspect(text: str, mark: Mark) -> Annotation:
    polarity, name, _ = meaning(*mark.tags)
    label, category = (polarity, category_words(name)) if polarity else (name, None)
    if not mark.words and not 0 <= (mark.start or 0) < (mark.end or 0) <= min(
        len(text), (mark.start or 0) + limits.SPANS
    ):
        return Annotation(label=label, problem="a span's offsets are outside its text, or too far apart")
    return Annotation(mark.words or text[mark.start : mark.end], label, mark.start, mark.end, category)


def _with_words(aspect: Annotation, words: Annotation, tag: str) -> Annotation:
    label, category = meaning(tag).polarity or words.label or aspect.label, aspect.category or words.category
    if label != aspect.label and not is_polarity(spell(aspect.label)):  # the aspect's tag was its category
        category = category or category_words(aspect.label)
    aspect = replace(aspect, label=label, category=category, problem=aspect.problem or words.problem)
    return aspect.said(words.aspect, words.start, words.end)
