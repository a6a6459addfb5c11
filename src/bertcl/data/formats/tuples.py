"""A sentence, `####`, and a list of tuples: `([1], [3], 'POS')` or `['lens', 'camera quality', 'positive']`."""

import ast
import re
import warnings
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from bertcl.data import limits
from bertcl.data.labels import is_polarity, spell
from bertcl.data.record import Opinion, Reading, Record, category_words, is_null
from bertcl.data.source import Text
from bertcl.data.spans import Span, clean

_SEPARATOR = re.compile(r"####\s{0,9}(?=\[)")
_END = re.compile(r"\](?:####[^#\]]*)?\s*$")  # DMASTE adds the product's type.


def recognises(lines: Sequence[str]) -> bool:
    return sum(bool(_SEPARATOR.search(line) and _END.search(line)) for line in lines) > len(lines) / 2


def records(text: Text, reading: Reading) -> Iterator[Record]:
    has_categories = _has_categories([_parse(line) for _, line in islice(text.filled_lines(), 200)])
    for number, line in text.filled_lines():
        sentence, items, problem = _parse(line)
        words = [word.span() for word in re.finditer(r"\S+", sentence)] if items else []
        opinions = [_opinion(sentence, words, item, has_categories) for item in items]
        for opinion, item in zip(opinions, items, strict=True):
            if _is_tuple(item):
                opinion.words, opinion.words_start, opinion.words_end = _quote(sentence, words, item, has_categories)
        yield Record(number, sentence, opinions, problem=problem)


def _parse(line: str) -> tuple[str, list[Any], str | None]:
    separator = _SEPARATOR.search(line)
    if not separator:
        return line, [], "no #### with a list after it"
    sentence, literal = line[: separator.start()], clean(_END.sub("]", line[separator.end() :]))
    if len(literal) > limits.TUPLES:
        return sentence, [], f"the list is longer than the limit of {limits.TUPLES:,} characters"
    try:
        with warnings.catch_warnings(action="ignore"):  # Python warns of a backslash in a string
            items = ast.literal_eval(literal)  # parses constants, and runs nothing
    except (SyntaxError, ValueError, TypeError, MemoryError, RecursionError):
        items = None
    return (sentence, items, None) if isinstance(items, list) else (sentence, [], "not a list of tuples after ####")


def _has_categories(parsed: list[tuple[str, list[Any], str | None]]) -> bool:
    """The string after the aspect is a category in some files and the opinion's words in others, which are quotes."""
    quoted = [
        other.lower() in sentence.lower()
        for sentence, items, _ in parsed
        for item in items
        if _is_tuple(item) and not is_null(other := _label_and_other(item)[1])
    ]
    return sum(quoted) < 0.8 * len(quoted)


def _is_tuple(item: Any) -> bool:
    return isinstance(item, tuple | list) and len(item) >= 2


def _label_and_other(item: Sequence[Any]) -> tuple[str | None, str]:
    """The label, which is usually third, and the first other string."""
    usual = min(2, len(item) - 1)
    places = (usual, *range(len(item) - 1, 0, -1))
    place = next((at for at in places if isinstance(item[at], str) and is_polarity(spell(item[at]))), usual)
    other = next((field for at, field in enumerate(item) if at not in (0, place) and isinstance(field, str)), "")
    label = item[place]
    return str(label) if isinstance(label, str) or label in range(-99, 100) else None, other


def _quote(
    sentence: str, words: list[Span], item: Sequence[Any], has_categories: bool
) -> tuple[str | None, int | None, int | None]:
    """The opinion's own words: a list of word indexes, or the string that is neither the label nor the category."""
    if isinstance(indexes := item[1], list | tuple):
        if indexes and all(isinstance(index, int) and 0 <= index < len(words) for index in indexes):
            start, end = words[min(indexes)][0], words[max(indexes)][1]
            return sentence[start:end], start, end
        return None, None, None
    label, _ = _label_and_other(item)
    others = [field for field in item[1:] if isinstance(field, str) and field != label][has_categories:]
    return others[0] if others and not is_null(others[0]) else None, None, None


def _opinion(sentence: str, words: list[Span], item: Any, has_categories: bool) -> Opinion:
    if not _is_tuple(item):
        return Opinion(problem="a tuple needs an aspect and a label")
    label, other = _label_and_other(item)
    target, category = item[0], category_words(other) if has_categories else None
    if target is None or isinstance(target, str):
        return (
            Opinion.implicit(category, label)
            if is_null(target or "")
            else Opinion(target or "", label, category=category)
        )
    indexes = list(target) if isinstance(target, list | tuple) else [target]
    if all(index == -1 for index in indexes):
        return Opinion.implicit(category, label)
    if not all(isinstance(index, int) and 0 <= index < len(words) for index in indexes):
        return Opinion(label=label, problem="a word index is outside the sentence")
    start, end = words[min(indexes)][0], words[max(indexes)][1]
    return Opinion(sentence[start:end], label, start, end, category)
