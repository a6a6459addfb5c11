from datetime import date, datetime

import pytest
from opinions import findings

from bertcl import DataError
from bertcl.report.dates import parse_date, read_dates
from bertcl.report.periods import choose_calendar, without_strays


@pytest.mark.parametrize(
    "cell",
    [
        *("2021-03-14", "2021-03-14T23:30:00-08:00", "2021/3/14 9:05", "20210314", "2021年3月14日", "2021. 3. 14."),
        *("3/14/2021", "14/03/21", "14.03.2021", "3/14/2021 4:05 PM", "03 14, 2021", "14-Mar-21", "14th of March 2021"),
        *("Sun, 14 Mar 2021 10:00:00 GMT", "Sun Mar 14 10:00:00 +0000 2021", "Reviewed in Spain on March 14, 2021"),
        *("202103141030", "20210314103000", "2021031410", "20210314T103000Z", "44269,75", 1615716000000000),
        *("14. März 2021", "14 de marzo de 2021", "14 mars 2021 à 10:30", "14 марта 2021 г.", "14-Mrz-21"),
        *("Rezension aus Deutschland vom 14. März 2021", "Sunday, March 14th, 2021 at 4:05 PM", "2021-Mar-14"),
        *(44269, 44269.75, "1615716000", 1615716000000, date(2021, 3, 14), datetime(2021, 3, 14, 12)),
    ],
)
def test_dates_as_exports_write_them(cell):
    assert read_dates([cell], "when") == [date(2021, 3, 14)]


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
        "Leeds 2021",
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
    assert read_dates(["3/4/2021", "25/4/2021"], "when")[0] == date(2021, 4, 3)
    assert read_dates(["3/4/2021", "4/25/2021"], "when")[0] == date(2021, 3, 4)
    assert read_dates(["3/4/2021", "2021-03-04"], "when", "dmy") == [date(2021, 4, 3), date(2021, 3, 4)]
    for cells in (["3/4/2021", "5/5/2021"], ["25/4/2021", "4/25/2021"]):
        with pytest.raises(DataError, match="--date-order dmy"):
            read_dates(cells, "when")


@pytest.mark.parametrize("form", ["%y-%m-%d", "%d-%m-%y", "%y/%m/%d", "%m/%d/%y", "%d.%m.%y", "%y.%m.%d %H:%M"])
def test_the_column_shows_which_number_is_a_short_year(form):
    days = [date(2025, 3, 4), date(2025, 4, 19), date(2024, 12, 24)]
    assert read_dates([day.strftime(form) for day in days], "when") == days


def test_a_short_year_that_could_be_the_day_is_asked_about():
    with pytest.raises(DataError, match="--date-order ymd"):
        read_dates(["25-03-04"], "when")
    assert read_dates(["25-03-04"], "when", "ymd") == [date(2025, 3, 4)]


def test_a_column_is_refused_if_only_some_of_its_numbers_look_like_dates():
    with pytest.raises(DataError, match="'200313' is not a date"):
        read_dates([f"2003{day:02}" for day in range(1, 29)], "when")


def test_every_month_of_another_language_is_read():
    names = "Januar Februar März April Mai Juni Juli August September Oktober November Dezember"
    assert read_dates([f"{name} 2021" for name in names.split()], "when") == [date(2021, n, 1) for n in range(1, 13)]


def test_relative_dates_count_back_from_the_export():
    said = ["2 days ago", "vor 3 Wochen", "Edited a month ago", "2025-08-20", ""]
    reviews = [("Fine.", {"date": each, "scraped_at": "2025-09-01"}) for each in said]
    summary, figures = findings(reviews, date="date").worked_out()
    assert figures.days == [date(2025, 8, 30), date(2025, 8, 11), date(2025, 8, 1), date(2025, 8, 20), None]
    assert (summary["trend"]["approximate"], summary["trend"]["undated"]) == (3, 1)
    assert findings(reviews, date="date", as_of="2025-10-01").summary()["trend"]["last"] == "2025-09-29"
    with pytest.raises(DataError, match="--as-of"):
        read_dates(said, "date")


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
