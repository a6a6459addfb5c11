"""Pairs, triplets and quads, such as `([1], [3], 'POS')` or `['lens', 'camera quality', 'positive', 'sharp']`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from bertcl.data.labels import is_polarity, spell
from bertcl.data.record import Annotation, category_words, is_null
from bertcl.data.spans import Span


@dataclass(frozen=True)
class Tuples:
    """What the fields of one file's tuples mean."""

    has_categories: bool  # the first string after the aspect is a category, and not the opinion's words
    pairs_have_labels: bool = True
    names_categories: bool = False  # the first field is a category, and not a term

    @classmethod
    def judging(cls, sample: Sequence[tuple[str, list[Any]]], may_name_categories: bool = False) -> "Tuples":
        """Terms and an opinion's words are quoted from the text, which labels and categories seldom are."""
        items = [(text.lower(), item) for text, found in sample for item in found if _is_tuple(item)]

        def are_quoted(fields: list[tuple[str, Any]]) -> bool:
            quoted = [field.lower() in text for text, field in fields if isinstance(field, str) and not is_null(field)]
            return sum(quoted) >= 0.8 * len(quoted)

        pairs = [(text, item[1]) for text, item in items if len(item) == 2]
        firsts = [(text, next((x for x in _split(item)[1] if isinstance(x, str)), "")) for text, item in items]
        return cls(
            not are_quoted(firsts),
            not are_quoted(pairs) or any(_is_polar(second) or isinstance(second, int) for _, second in pairs),
            may_name_categories and not are_quoted([(text, item[0]) for text, item in items if len(item) == 2]),
        )

    def opinions(self, text: str, items: Sequence[Any]) -> list[Annotation]:
        words = [word.span() for word in re.finditer(r"\S+", text)] if items else []
        return [self._opinion(text, words, item) for item in items]

    def _opinion(self, text: str, words: list[Span], item: Any) -> Annotation:
        if not _is_tuple(item):
            return Annotation(problem="a tuple needs an aspect and a label")
        label, others = _split(item) if len(item) > 2 or self.pairs_have_labels else (None, [item[1]])
        strings = [field for field in others if isinstance(field, str)]
        category = None
        if strings and (self.has_categories or len(others) > 1) and len(item) > 2:
            others.remove(name := strings[0 if self.has_categories else -1])
            category = None if is_null(name) else category_words(name)
        if not (term := _quote(text, words, item[0])):
            return Annotation(label=label, problem="a word index is outside the sentence")
        aspect, start, end = term
        if self.names_categories and len(item) == 2:
            aspect, category = "", category_words(aspect)
        opinion = Annotation(aspect, label, start, end, category) if aspect else Annotation.implicit(category, label)
        return opinion.said(*said) if others and (said := _quote(text, words, others[0])) else opinion


def _quote(text: str, words: list[Span], field: Any) -> tuple[str, int | None, int | None] | None:
    """A field's words and their place. It gives them as a string, or as all their indexes, or the first and last."""
    if field is None or isinstance(field, str):
        return "" if is_null(field or "") else field or "", None, None
    indexes = list(field) if isinstance(field, list | tuple) else [field]
    if all(index == -1 for index in indexes):
        return "", None, None
    if not all(isinstance(index, int) and 0 <= index < len(words) for index in indexes):
        return None
    start, end = words[min(indexes)][0], words[max(indexes)][1]
    return text[start:end], start, end


def _split(item: Sequence[Any]) -> tuple[str | None, list[Any]]:
    """The label, which is usually third, and the other fields after the aspect."""
    usual = min(2, len(item) - 1)
    place = next((at for at in (usual, *range(len(item) - 1, 0, -1)) if _is_polar(item[at])), usual)
    label, others = item[place], [field for at, field in enumerate(item) if at not in (0, place)]
    return str(label) if isinstance(label, str) or label in range(-99, 100) else None, others


def _is_tuple(item: Any) -> bool:
    return isinstance(item, tuple | list) and len(item) >= 2


def _is_polar(field: Any) -> bool:
    return isinstance(field, str) and is_polarity(spell(field))
