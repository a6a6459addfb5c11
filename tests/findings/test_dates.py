from datetime import date, datetime

import pytest

from bertcl import DataError
from bertcl.pipelines.findings.dates import choose_calendar, parse_date, read_dates, without_strays


@pytest.mark.parametrize(
    "cell",
    [
        *("2021-03-14", "2021-03-14T23:30:00-08:00", "2021/3/14 9:05", "20210314", "2021年3月14日", "2021. 3. 14."),
        *("3/14/2021", "14/03/21", "14.03.2021", "3/14/2021 4:05 PM", "03 14, 2021", "14-Mar-21", "14th of March 2021"),
        *("Sun, 14 Mar 2021 10:00:00 GMT", "Sun Mar 14 10:00:00 +0000 2021", "Reviewed in Spain on March 14, 2021"),
        *(44269, 44269.75, "1615716000", 1615716000000, date(2021, 3, 14), datetime(2021, 3, 14, 12)),
    ],
)
def test_dates_as_exports_write_them(cell):
    assert list(read_dates([cell], "when").values()) == [date(2021, 3, 14)]


@pytest.mark.parametrize(
    "cell", ["2021-04", "04/2021", "April 2021", "Apr-2021", "Apr-21", "202104", "2021-Q2", "Q2 2021"]
)
def test_a_month_or_a_quarter_is_its_first_day(cell):
    assert parse_date(cell) == date(2021, 4, 1)


@pytest.mark.parametrize(
    "cell",
    [
        "",
        "May",
        "14 March",
        "3 months ago",
        "3 de marzo de 2021",
        "3 mars 2021",
        "5",
        "0",
        "1970-01-01",
        "31/31/2021",
        "9" * 99,
    ],
)
def test_what_has_no_known_year_is_no_date(cell):
    assert parse_date(cell) is None


def test_a_week_is_its_monday():
    assert parse_date("2021-W12") == date(2021, 3, 22)


def test_the_whole_column_settles_the_order_and_else_the_user_is_asked():
    assert read_dates(["3/4/2021", "25/4/2021"], "when")["3/4/2021"] == date(2021, 4, 3)
    assert read_dates(["3/4/2021", "4/25/2021"], "when")["3/4/2021"] == date(2021, 3, 4)
    assert read_dates(["3/4/2021", "2021-03-04"], "when", "dmy") == {
        "3/4/2021": date(2021, 4, 3),
        "2021-03-04": date(2021, 3, 4),
    }
    for cells in (["3/4/2021", "5/5/2021"], ["25/4/2021", "4/25/2021"]):
        with pytest.raises(DataError, match="--date-order dmy"):
            read_dates(cells, "when")


@pytest.mark.parametrize(
    ("first", "last", "unit"),
    [
        ("2021-01-04", "2021-03-09", "week"),
        ("2021-01-01", "2021-03-01", "month"),
        ("2021-01-04", "2022-03-09", "month"),
        ("2011-01-04", "2021-03-09", "quarter"),
        ("2019-01-01", "2021-01-01", "year"),
    ],
)
def test_the_period_fits_the_dates(first, last, unit):
    assert choose_calendar([date.fromisoformat(first), date.fromisoformat(last)]).unit == unit


def test_a_mistyped_year_does_not_stretch_the_charts():
    days = [date(2021, month, 2) for month in range(1, 13)] * 10
    assert without_strays([date(2012, 5, 2), *days]) == [None, *days]
