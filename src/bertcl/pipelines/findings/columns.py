"""The columns beside the text: groups, stars, and which of them a flag could use."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

from bertcl.data.cells import cell_text
from bertcl.errors import DataError
from bertcl.pipelines.findings.dates import parse_date

_MOST_GROUPS, _MOST_DAYS = 50, 12
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_STARS = re.compile(r"(?:[^\d\s-]+ )?(\d{1,3}(?:[.,]\d+)?)(?![\d.,]|[/-]\d+[/-])")
_DATE_HEADING = re.compile("date|time|created|posted|submitted|published", re.IGNORECASE)
_STARS_HEADING = re.compile(r"stars?(?![a-z])|rating|overall|^score$|review.?score|csat|nps", re.IGNORECASE)
_PRODUCT_HEADING = re.compile(r"(product|brand|firm|company|employer|model|phone|hotel|app|item).?(name|title)?", re.I)


def group_name(cell: object) -> str:
    return " ".join(cell_text(cell).encode(errors="replace").decode().split()) or "(blank)"


def parse_stars(cell: object) -> float | None:
    """From 4, "4,5", "4/5", "Rated 4.0 out of 5 stars" or "★★★★☆"."""
    text = cell_text(cell).strip()
    if match := _STARS.match(text):
        return stars if (stars := float(match[1].replace(",", "."))) <= 100 else None
    return sum(map(text.count, "★⭐*")) or None


def read_stars(cells: Iterable[object], column: str) -> list[float | None]:
    texts = list(map(cell_text, cells))
    stars = list(map(parse_stars, texts))
    unread = [text for text, each in zip(texts, stars, strict=True) if text.strip() and each is None]
    if texts and len(unread) >= len(stars) - stars.count(None):
        found = f"{unread[0][:40]!r} is not a rating from 0 to 100" if unread else "it is empty"
        raise DataError(f"Cannot read the column {column!r} as stars: {found}. Name another with --stars.")
    return stars


class Columns:
    """The first distinct values of each column, which are enough to tell what it is."""

    def __init__(self) -> None:
        self._values: dict[str, dict[str, None]] = defaultdict(dict)
        self._rows = 0

    def add(self, cells: Mapping[str, Any]) -> None:
        self._rows += 1
        for name, cell in cells.items():
            if len(values := self._values[name]) <= _MOST_GROUPS and (text := cell_text(cell).strip()):
                values[text[:100]] = None

    def product_names(self) -> list[str]:
        """With the headings themselves, since one such as "Phone Name" says what the products are."""
        columns = ([name, *values] for name, values in self._values.items() if _PRODUCT_HEADING.fullmatch(name))
        return [value for values in columns for value in values]

    def hints(self, flags: Collection[str], named: Collection[str | None]) -> Iterator[dict[str, str]]:
        """For each of `flags`, the likeliest column for it. Only --date takes one that is `named` already."""
        likeliest: dict[str | None, str] = {}
        for name in sorted(self._values, key=lambda name: not re.search("overall|stars", name, re.IGNORECASE)):
            if (flag := self._flag(name)) == "--date" or name not in named:
                likeliest.setdefault(flag, name)
        return ({"flag": flag, "column": likeliest[flag]} for flag in flags if flag in likeliest)

    def _flag(self, name: str) -> str | None:
        values = list(self._values[name])
        if len(values) < 2:
            return None
        are_numbers = all(map(_NUMBER.fullmatch, values))
        if _are_dates(values) or (are_numbers and _DATE_HEADING.search(name) and all(map(parse_date, values))):
            return "--date"
        stars = [each for each in map(parse_stars, values) if each is not None and each <= 10]
        if _STARS_HEADING.search(name) and len(stars) >= 0.8 * len(values):
            return "--stars"
        is_few = len(values) <= min(_MOST_GROUPS, self._rows / 5)
        return "--by" if is_few and not are_numbers and 1 < max(map(len, values)) < 60 else None


def is_daily(distinct: Sequence[str]) -> bool:
    """Whether a column has too many dates for each to be a group."""
    return len(distinct) > _MOST_DAYS and _are_dates(distinct[:_MOST_GROUPS])


def _are_dates(values: Collection[str]) -> bool:
    """Whether these are plainly dates, and not numbers or prose that could be read as such."""
    dates = [value for value in values if len(value) < 60 and not _NUMBER.fullmatch(value) and parse_date(value)]
    return len(dates) >= 0.8 * len(values)
