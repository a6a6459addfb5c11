"""Dates as exports write them, and the periods that they fall in."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import Literal, NamedTuple

from dateutil import parser

from bertcl.data.cells import cell_text
from bertcl.errors import DataError

DateOrder = Literal["dmy", "mdy"]
Unit = Literal["week", "month", "quarter", "year"]

_YEAR_LAST = re.compile(r"(?<![\d/.:-])(\d\d?)([/.-])(\d\d?)\2(?:\d{4}|\d\d)(?!\d)")
_YEAR_FIRST = re.compile(r"(?<!\d)(\d{4}) ?[/.年년-] ?(\d\d?)(?: ?[/.月월-] ?(\d\d?))?(?!\d)")
_QUARTER = re.compile(r"(?=.*\b(\d{4}))(?=.*(?<![a-z])q([1-4])\b)[\dq /-]+", re.IGNORECASE)
_MONTH = "(?:" + "|".join(name for names in parser.parserinfo.MONTHS for name in names) + ")"
_MONTH_NAME = re.compile(r"(?:\d\d?\w*[ .-]+(?:of )?)?\b" + _MONTH + r"(?![^\W\d]).*", re.I)
_SHORT_MONTH = re.compile(rf"({_MONTH})[-'](\d\d)", re.I)  # Excel's Mar-21
_WEEK = re.compile(r"(\d{4})-?W(\d\d)", re.I)
_MONTH_AND_YEAR = re.compile(r"(\d\d?)(?: (\d\d?), |[/.-])(\d{4})")  # 03/2021, or Amazon's 03 14, 2021
_MONTHS: dict[Unit, int] = {"month": 1, "quarter": 3, "year": 12}
_EXCEL_EPOCH, _UNIX_EPOCH = date(1899, 12, 30), date(1970, 1, 1)


def read_dates(cells: Iterable[object], column: str, order: DateOrder | None = None) -> dict[str, date | None]:
    """The date of each distinct cell, by its text. The whole column settles whether the day or the month is first."""
    texts = list(dict.fromkeys(map(cell_text, cells)))
    is_day_first = order == "dmy" if order else _is_day_first(texts, column)
    dates = {text: parse_date(text, is_day_first) for text in texts}
    unread = [text for text, day in dates.items() if text.strip() and not day]
    if texts and len(unread) >= 2 * sum(map(bool, dates.values())):
        found = f"{unread[0][:40]!r} is not a date with a year" if unread else "it is empty"
        raise DataError(f"Cannot read the column {column!r} as dates: {found}. Name another with --date.")
    return dates


def parse_date(text: str, is_day_first: bool = False) -> date | None:
    text = text.strip()[:100]
    with suppress(ValueError, OverflowError):
        day = _parse(text, is_day_first)
        return day if day and 1971 <= day.year <= 2100 else None  # Outside these it stands for "unknown".
    return None


def _parse(text: str, is_day_first: bool) -> date | None:
    if re.fullmatch(r"\d+(\.\d+)?", text) and not _MONTH_AND_YEAR.fullmatch(text):
        return _from_number(float(text))
    if match := _YEAR_LAST.search(text):
        return parser.parse(match[0], dayfirst=is_day_first).date()
    if match := _MONTH_AND_YEAR.fullmatch(text):
        return date(int(match[3]), int(match[1]), int(match[2] or 1))
    if match := _QUARTER.fullmatch(text):
        return date(int(match[1]), 3 * int(match[2]) - 2, 1)
    if match := _YEAR_FIRST.match(text):
        return date(int(match[1]), int(match[2]), int(match[3] or 1))
    if match := _WEEK.fullmatch(text):
        return date.fromisocalendar(int(match[1]), int(match[2]), 1)
    if match := _SHORT_MONTH.fullmatch(text):
        return parser.parse(f"1 {match[1]} 20{match[2]}").date()
    if match := _MONTH_NAME.search(text):  # With no year it gets the default's, which is then refused.
        return parser.parse(match[0], default=datetime(4, 1, 1), fuzzy=True, ignoretz=True).date()
    return None


def _from_number(number: float) -> date | None:
    """A year, a spreadsheet's count of days, YYYYMM, YYYYMMDD, or Unix time in seconds or milliseconds."""
    whole = int(number)
    if whole < 10_000:
        return date(whole, 1, 1)
    if whole < 100_000:
        return _EXCEL_EPOCH + timedelta(whole)
    if whole < 10**8:
        return datetime.strptime(str(whole).ljust(7, "1"), "%Y%m%d").date()
    return _UNIX_EPOCH + timedelta(seconds=number / 1000 if number > 1e11 else number)


def _is_day_first(texts: Sequence[str], column: str) -> bool:
    found = [match for text in texts if (match := _YEAR_LAST.search(text)) and match[1] != match[3]]
    day_first, month_first = (next((m[0] for m in found if 12 < int(m[part]) < 32), None) for part in (1, 3))
    if day_first and month_first:
        raise DataError(
            f"The column {column!r} has the day first in {day_first} and the month first in {month_first}. Mend it, "
            "or say how to read those that could be either, with --date-order dmy or --date-order mdy."
        )
    if day_first or month_first or all(match[2] == "." for match in found):  # Those who write dots put the day first.
        return not month_first
    raise DataError(
        f"In the column {column!r}, is the day or the month first, as in {found[0][0]}? "
        "Say which with --date-order dmy or --date-order mdy."
    )


class Calendar(NamedTuple):
    """Periods of one length, each with a number."""

    unit: Unit

    def number(self, day: date) -> int:
        if self.unit == "week":
            return (day.toordinal() - 1) // 7
        return (12 * day.year + day.month - 1) // _MONTHS[self.unit]

    def start(self, number: int) -> date:
        if self.unit == "week":
            return date.fromordinal(7 * number + 1)
        year, month = divmod(number * _MONTHS[self.unit], 12)
        return date(year, month + 1, 1)

    def name(self, day: date) -> str:
        """Of the period that holds the day."""
        start = self.start(self.number(day))
        names = {"week": f"the week of {start.day} {start:%B %Y}", "month": f"{start:%B %Y}", "year": f"{start:%Y}"}
        return names.get(self.unit, f"Q{(start.month + 2) // 3} {start:%Y}")


def choose_calendar(days: Sequence[date]) -> Calendar:
    """Periods that are few enough to draw, and no finer than the dates are."""
    span, are_months = (max(days) - min(days)).days, all(day.day == 1 for day in days)
    if are_months and span and all(day.month == 1 for day in days):
        return Calendar("year")
    if span > 4 * 366 or (are_months and span and all(day.month % 3 == 1 for day in days)):
        return Calendar("quarter")
    return Calendar("month" if span > 120 or are_months else "week")


def without_strays(days: Sequence[date | None]) -> list[date | None]:
    """A few dates that lie years from all the rest are typing mistakes, and would flatten every chart."""
    known = sorted(filter(None, days))
    if not known:
        return list(days)
    first, last = known[len(known) // 100], known[-1 - len(known) // 100]
    margin = max(last - first, timedelta(366))
    return [day if day and first - margin <= day <= last + margin else None for day in days]
