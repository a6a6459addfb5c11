"""Dates as exports write them. dateparser reads those in words, in any language, and is imported only for them."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from itertools import islice
from typing import Any, Literal, get_args

from bertcl.core.errors import DataError
from bertcl.data.cells import cell_text

DateOrder = Literal["dmy", "mdy", "ymd"]

_THREE_NUMBERS = re.compile(r"(?<![\d/.:-])(\d\d?)([ /.-]) ?(\d\d?)\2 ?(\d{4}|\d\d(?!:))(?!\d)")  # in any order
_YEAR_FIRST = re.compile(r"(?<!\d)(\d{4}) ?[ /.年년-] ?(\d\d?)(?: ?[ /.月월-] ?(\d\d?))?(?![\d:])")
_COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(?:(\d\d)(?:\d\d|\d{4}|\d{6}|\d{9}|[T _-]\d.*)?)?")  # 202503041030
_QUARTER = re.compile(r"(?=.*\b(\d{4}))(?=.*(?<![a-z])q([1-4])\b)[\dq /-]+", re.IGNORECASE)
_WEEK = re.compile(r"(\d{4})-?W(\d\d)", re.IGNORECASE)
_MONTH_AND_YEAR = re.compile(r"(\d\d?)(?: (\d\d?), |[/.-])(\d{4})")  # 03/2021, or Amazon's 03 14, 2021
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_CLOCK = re.compile(
    r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]\.?m\b\.?)?(?: ?(?:[+-]\d\d:?\d\d|(?-i:[A-Z]{1,4})\b))?", re.I
)
_MONTH, _DAY = r"[^\W\d_]{3,}\.?", r"\d\d?(?:st|nd|rd|th|er|º|\.)?"
_SHORT_YEAR = re.compile(rf"(?:(\d\d?)[ ./-]+)?({_MONTH})(?(1)[ /-]| ?['-])(\d\d)")  # Excel's 14-Mar-21 and Mar-21
_IN_WORDS = re.compile(rf"\b(?:{_DAY}[ /-]*(?:of |de )?)?{_MONTH}[ ,/-]*(?:del? )?(?:{_DAY}[ ,/-]+)?(?:19|20)\d\d\b")
_EXCEL_EPOCH, _UNIX_EPOCH = date(1899, 12, 30), date(1970, 1, 1)
_YEARS = range(1971, 2101)  # Outside these, a date stands for "unknown".
_SAMPLE = 50


def read_dates(
    cells: Iterable[object], column: str, order: DateOrder | None = None, as_of: Sequence[date | None] = ()
) -> list[date | None]:
    """Each cell's date. The whole column settles the order of day, month and year.

    A cell such as "3 weeks ago" is counted back from its row's day in `as_of`.
    """
    texts = list(map(cell_text, cells))
    distinct = [text for text in dict.fromkeys(texts) if text.strip()]
    order = order or _find_order(distinct, column)
    dates = {text: parse_date(text, order) for text in distinct}
    unread = [text for text in distinct if not dates[text]]
    relative = {text: None for text in unread[: 20 * _SAMPLE] if _counted_back(text, date.today())}
    if relative and not any(as_of):
        raise DataError(
            f"The column {column!r} has dates such as {next(iter(relative))[:40]!r}. Say which day to count back "
            "from, with --as-of 2025-09-01, or --as-of COLUMN if the file has it."
        )
    unread = [text for text in unread if text not in relative]
    # "n/a" is no date. But if many cells with digits are none, those that look like one may have been misread.
    with_digits = [text for text in unread if re.search(r"\d", text)]
    if texts and (len(unread) == len(distinct) or len(with_digits) > max(2, len(distinct) / 4)):
        unread = with_digits or unread
        found = f"{unread[0][:40]!r} is not a date with a year" if unread else "it is empty"
        raise DataError(
            f"Cannot read the column {column!r} as dates: {found}. Write them as 2025-03-04, or name another column."
        )
    return [
        _counted_back(text, base) if text in relative and (base := as_of[row]) else dates.get(text)
        for row, text in enumerate(texts)
    ]


def parse_date(text: str, order: DateOrder = "mdy") -> date | None:
    """A date with a year. Numbers that make no date in the given `order` are read in one that does."""
    text = " ".join(text[:100].split())
    if numbers := _THREE_NUMBERS.search(text):
        return next(filter(None, (_in_order(numbers, each) for each in (order, *get_args(DateOrder)))), None)
    with suppress(ValueError, OverflowError):
        day = _parse(text)
        return day if day and day.year in _YEARS else None
    return None


def are_dates(texts: Iterable[str]) -> bool:
    """Whether these are plainly dates, and not numbers or prose that could be read as such."""
    sample = list(islice(texts, _SAMPLE))
    likely = [text for text in sample if len(text) < 60 and not _NUMBER.fullmatch(text) and re.search(r"\d\d", text)]
    return len(likely) >= 0.8 * len(sample) > 0 and sum(bool(parse_date(it)) for it in likely) >= 0.8 * len(sample)


def _parse(text: str) -> date | None:
    if match := _MONTH_AND_YEAR.fullmatch(text):
        return date(int(match[3]), int(match[1]), int(match[2] or 1))
    if match := _QUARTER.fullmatch(text):
        return date(int(match[1]), 3 * int(match[2]) - 2, 1)
    if match := _COMPACT.fullmatch(text) or _YEAR_FIRST.match(text):
        return date(int(match[1]), int(match[2]), int(match[3] or 1))
    if _NUMBER.fullmatch(text):
        return _from_number(float(text.replace(",", ".")))
    if match := _WEEK.fullmatch(text):
        return date.fromisocalendar(int(match[1]), int(match[2]), 1)
    text = " ".join(_CLOCK.sub(" ", text).split())
    if match := _SHORT_YEAR.fullmatch(text):
        return _from_words(f"{match[1] or 1} {match[2]} {_full_year(match[3])}")
    if match := _IN_WORDS.search(text):  # as in "Reviewed in Spain on March 14, 2021"
        return _from_words(match[0]) or _from_words(text)
    if match := _YEAR_FIRST.search(text):
        return date(int(match[1]), int(match[2]), int(match[3])) if match[3] else None
    return _from_words(text) if re.search(r"\b(?:19|20)\d\d\b", text) and re.search(_MONTH, text) else None


def _from_number(number: float) -> date:
    """A year, a spreadsheet's count of days, or Unix time in seconds or any thousandths of them."""
    if number < 10_000:
        return date(int(number), 1, 1)
    if number < 100_000:
        return _EXCEL_EPOCH + timedelta(int(number))
    unit = next((unit for unit in (1, 1e3, 1e6) if number / unit < 1e10), 1e9)
    return _UNIX_EPOCH + timedelta(seconds=number / unit) if number / unit >= 1e8 else _UNIX_EPOCH


@lru_cache(maxsize=8192)
def _from_words(text: str) -> date | None:
    return _dateparser(text, PARSERS=["absolute-time"], REQUIRE_PARTS=["month", "year"], PREFER_DAY_OF_MONTH="first")


@lru_cache(maxsize=8192)
def _counted_back(text: str, base: date) -> date | None:
    """From "2 days ago", "vor 3 Wochen" or "Edited a month ago"."""
    settings = {"PARSERS": ["relative-time"], "RELATIVE_BASE": datetime.combine(base, time(12))}
    words = text.split() if len(text) < 50 else []
    return next(
        filter(None, (_dateparser(" ".join(words[first:]), **settings) for first in (0, 1) if words[first:])), None
    )


def _dateparser(text: str, **settings: Any) -> date | None:
    import dateparser

    found = dateparser.parse(text, settings=settings)
    return found and found.date()


def _full_year(digits: str) -> int:
    """No review is from years to come."""
    year = int(digits)
    return year if len(digits) > 2 else 2000 + year if 2000 + year <= date.today().year + 1 else 1900 + year


def _in_order(numbers: re.Match[str], order: DateOrder) -> date | None:
    parts = dict(zip(order, numbers.group(1, 3, 4), strict=True))
    with suppress(ValueError):
        if len(parts["y"]) > 1 and (year := _full_year(parts["y"])) in _YEARS:
            return date(year, int(parts["m"]), int(parts["d"]))
    return None


def _find_order(texts: Sequence[str], column: str) -> DateOrder:
    """The one order in which the cells make sense. If that leaves a doubt, the user is asked."""
    found = [match for text in texts if (match := _THREE_NUMBERS.search(text)) and parse_date(text)]
    readings = {order: [_in_order(match, order) for match in found] for order in get_args(DateOrder)}
    fitting = [order for order, days in readings.items() if all(days)]
    if not fitting:
        first, second = (found[readings[order].index(None)][0] for order in ("mdy", "dmy"))
        raise DataError(
            f"The column {column!r} has dates in different orders, such as {first} and {second}. Mend it, or say how "
            "to read those that could be either, with --date-order dmy or --date-order mdy."
        )
    if found and "ymd" in fitting and len(fitting) > 1:  # Days vary, where the years of reviews are few and recent.
        firsts, lasts = ([int(match[part]) for match in found] for part in (1, 4))
        first_span, last_span = (max(each) - min(each) + 1 for each in (firsts, lasts))
        if "mdy" not in fitting and 3 * first_span <= last_span:
            return "ymd"
        if 3 * last_span <= first_span or (found[0][2] != "-" and min(lasts) > max(firsts)):
            fitting.remove("ymd")
    if "dmy" in fitting and all(match[2] == "." for match in found):  # Those who write dots put the day first.
        fitting = [order for order in fitting if order != "mdy"]
    for row, match in enumerate(found):
        if len({readings[order][row] for order in fitting}) > 1:
            parts = "the year, the day or the month" if "ymd" in fitting else "the day or the month"
            flags = " or ".join(f"--date-order {order}" for order in fitting)
            raise DataError(f"In the column {column!r}, is {parts} first, as in {match[0]}? Say which with {flags}.")
    return fitting[0]
