"""What the columns beside the text look like, and which of them a flag could use."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from bertcl.core.errors import BertclError
from bertcl.data.cells import cell_text
from bertcl.data.columns import listed
from bertcl.report.dates import are_dates, parse_date
from bertcl.report.stars import parse_stars

EXPORT_HEADING = re.compile("scrap|crawl|export|retriev|collected|fetch|download|extract", re.IGNORECASE)
"""Of a column that may say when the file was made."""

_MOST_GROUPS = 50
_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?")
_DATE_HEADING = re.compile("date|time|created|posted|submitted|published", re.IGNORECASE)
_STARS_HEADING = re.compile(r"stars?(?![a-z])|rating|overall|^score$|review.?score|csat|nps", re.IGNORECASE)
_PRODUCT_HEADING = re.compile(r"(product|brand|firm|company|employer|model|phone|hotel|app|item).?(name|title)?", re.I)


def find_column(asked: str, names: Iterable[str], flag: str) -> str:
    """The file's own spelling of a column's name."""
    if matches := [name for name in names if name.strip().casefold() == asked.strip().casefold()]:
        return asked if asked in matches else matches[0]
    others = f"Choose one of {listed(list(names))}." if names else f"There is only the text, so leave out {flag}."
    raise BertclError(f"There is no column {asked!r} for {flag}. {others}")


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
        if len(values) < 2 or EXPORT_HEADING.search(name):
            return None
        are_numbers = all(map(_NUMBER.fullmatch, values))
        may_be_dates = all(map(parse_date, values)) if are_numbers else any(each.endswith(" ago") for each in values)
        if are_dates(values) or (may_be_dates and _DATE_HEADING.search(name)):
            return "--date"
        stars = [each for each in map(parse_stars, values) if each is not None and each <= 10]
        if _STARS_HEADING.search(name) and len(stars) >= 0.8 * len(values):
            return "--stars"
        is_few = len(values) <= min(_MOST_GROUPS, self._rows / 5)
        return "--by" if is_few and not are_numbers and 1 < max(map(len, values)) < 60 else None
