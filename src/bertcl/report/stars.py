"""Ratings as exports write them, and their scale."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from bertcl.core.errors import DataError
from bertcl.data.cells import cell_text

_STARS = re.compile(r"(?:[^\d\s-]+ )?(\d{1,3}(?:[.,]\d+)?)(?![\d.,]|[/-]\d+[/-])")
_OUT_OF = re.compile(r"\d ?(?:/|[^\W\d][^\d]{0,15} )(5|10|20|100)(?:[.,]0)?\b")  # 8/10, 4 out of 5, 4 von 5
_SCALES = (5, 10, 100)
_NO_ANSWER = {9, 77, 88, 97, 98, 99}  # the codes that surveys use
_STRAY = 0.02  # Fewer ratings than this beyond a scale are typing mistakes.


def parse_stars(cell: object) -> float | None:
    """From 4, "4,5", "4/5", "Rated 4.0 out of 5 stars" or "★★★★☆"."""
    text = cell_text(cell).strip()
    if match := _STARS.match(text):
        return stars if (stars := float(match[1].replace(",", "."))) <= _SCALES[-1] else None
    return sum(map(text.count, "★⭐*")) or None


def read_stars(cells: Iterable[object], column: str) -> tuple[list[float | None], int]:
    """Each rating, and the top of their scale. What is off the scale, such as 99 for "no answer", is no rating."""
    texts = list(map(cell_text, cells))
    stars = list(map(parse_stars, texts))
    given = [each for each in stars if each is not None]
    unread = [text for text, each in zip(texts, stars, strict=True) if text.strip() and each is None]
    if texts and len(set(unread)) >= len(given):
        found = f"{unread[0][:40]!r} is not a rating from 0 to 100" if unread else "it is empty"
        raise DataError(f"Cannot read the column {column!r} as stars: {found}. Name another with --stars.")
    stated = Counter(int(match[1]) for text in texts if (match := _OUT_OF.search(text)))
    top = stated.most_common(1)[0][0] if stated else next(top for top in _SCALES if _fits(given, top))
    lowest = 0.5 if top == 5 and top in given else 0  # Where stars run from 1 to 5, a 0 means that none were given.
    return [each if each is not None and lowest <= each <= top else None for each in stars], top


def _fits(ratings: Sequence[float], top: int) -> bool:
    beyond = [each for each in ratings if each > top]
    uncoded = [each for each in beyond if each not in _NO_ANSWER]
    if beyond.count(9) > len(ratings) / 4 or len(beyond) == len(ratings) > 0:
        return False
    is_one_slip = len(uncoded) == 1 and uncoded[0] > 2 * top and len(ratings) > 2 * len(beyond)
    return is_one_slip or len(uncoded) <= _STRAY * len(ratings)
