"""Which spellings are one aspect, and how much of a review to quote for it."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

_JOINS_AND_ACCENTS = re.compile(r"[\s\-\u2010-\u2015\u0300-\u036f]+")
_SENTENCE_END = re.compile(r"[.!?…]+(?=\s)|[。！？]+|\n")
_ENDING = re.compile(r"(?<=ss)e?s?$|(?<=..)(?<!s)s(?:es?)?$|(?<=x)es?$|(?<=[cs]h)es?$")
_CONTEXT = 120  # characters on each side of the term


class Quote(NamedTuple):
    """A review's own words, around the term. A category has no term."""

    before: str
    term: str
    after: str


@lru_cache(maxsize=4096)
def stem(term: str) -> str:
    """What a term has in common with its variants in case, accents, spaces, hyphens and English number.

    A stemmer would go further, and merge "conditioner" with "condition" and "controller" with "controls".
    """
    word = _JOINS_AND_ACCENTS.sub("", unicodedata.normalize("NFKD", term).casefold()).replace("’", "'")
    word = word.removesuffix("'s").removesuffix("'")
    # Both numbers lose their ending, so that "lens" and "lenses", or "movie" and "movies", meet at one form.
    return _ENDING.sub("", re.sub("ies?$", "y", word)) if len(word) > 2 else word


def quote(text: str, start: int | None, end: int | None) -> Quote:
    """The sentence that holds the span, shortened if it is long. Without a span, the start of the review."""
    if start is None or end is None:
        return Quote("", "", _head(text.strip(), 2 * _CONTEXT))
    before, after = text[max(0, start - _CONTEXT - 1) : start], text[end : end + _CONTEXT + 1]
    before = _SENTENCE_END.split(before)[-1]
    if stop := _SENTENCE_END.search(after):
        after = after[: stop.end()]
    return Quote(_head(before[::-1], _CONTEXT)[::-1].lstrip(), text[start:end], _head(after, _CONTEXT).rstrip())


def _head(text: str, length: int) -> str:
    """At most `length` characters, cut between words where there are any."""
    return text if len(text) <= length else (text[:length].rpartition(" ")[0] or text[:length]) + "…"
