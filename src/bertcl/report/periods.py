"""The periods that dates fall in."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import Literal, NamedTuple

Unit = Literal["week", "month", "quarter", "year"]

_MONTHS: dict[Unit, int] = {"month": 1, "quarter": 3, "year": 12}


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
