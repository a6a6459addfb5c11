"""Which spellings are one aspect, and how names sort."""

import re
import unicodedata
from functools import lru_cache

_JOINS_AND_ACCENTS = re.compile(r"[\s\-\u2010-\u2015\u0300-\u036f]+")
_ENDING = re.compile(r"(?<=ss)e?s?$|(?<=..)(?<!s)s(?:es?)?$|(?<=x)es?$|(?<=[cs]h)es?$")


@lru_cache(maxsize=4096)
def stem(term: str) -> str:
    """What a term has in common with its variants in case, accents, spaces, hyphens and English number.

    A stemmer would go further, and merge "conditioner" with "condition" and "controller" with "controls".
    """
    word = _JOINS_AND_ACCENTS.sub("", unicodedata.normalize("NFKD", term).casefold()).replace("’", "'")
    word = word.removesuffix("'s").removesuffix("'")
    # Both numbers lose their ending, so that "lens" and "lenses", or "movie" and "movies", meet at one form.
    return _ENDING.sub("", re.sub("ies?$", "y", word)) if len(word) > 2 else word


def natural(name: str) -> list[str]:
    """A sort key that puts "week 9" before "week 10"."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name.casefold())]
