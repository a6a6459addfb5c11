import json
import random
from datetime import date, timedelta

import numpy as np
import pytest
from opinions import findings
from python_calamine import CalamineWorkbook

from bertcl import BertclError
from bertcl.report import findings_file
from bertcl.report.files import summary_file
from bertcl.report.stars import parse_stars, read_stars
from bertcl.report.statistics import fisher, student

LEAK, RATTLE, FINE = "The [spout] {-leaks}.", "The [lid] {-rattles}.", "The [handle] is {+great}."


def dated(plant, days=365):
    """1,000 reviews with eight steady complaints. `plant` gives each day's chance of one about leaking."""
    chance, steady = random.Random(0), [f"The [part{n}] is {{-fault{n}}}." for n in range(8)]
    when = [date(2025, 12, 31) - timedelta(chance.randrange(days)) for _ in range(1000)]
    leaks = ["It {-leaks}.", "It {-drips}.", "{-Leaking} again.", "{-Dripping} all over.", "[It] {-leaks}."]
    texts = [chance.choice(leaks if chance.random() < plant(day) else steady + [FINE] * 12) for day in when]
    return [(text, {"when": day.isoformat()}) for text, day in zip(texts, when, strict=True)]


@pytest.mark.parametrize(("days", "period"), [(365, "month"), (1500, "quarter")])
def test_a_new_complaint_is_the_largest_change_with_its_month(days, period):
    reviews = dated(lambda day: 0.4 * (day >= date(2025, 11, 1)), days)
    summary = findings(reviews, date="When").summary()
    (change,) = (each for each in summary["changes"] if each["direction"] == "worse")
    late = [text for text, cells in reviews if cells["when"] >= "2025-11"]
    share = sum("leak" in text.lower() or "drip" in text.lower() for text in late) / len(late)
    assert (change["since"], change["before"], change["after"]) == ("2025-11-01", 0, pytest.approx(share))
    assert change == summary["changes"][0] and summary["trend"]["period"] == period
    assert any("starting in November 2025" in sentence for sentence in summary["headlines"])


def test_a_complaint_that_came_and_went_is_better():
    change, *_ = findings(dated(lambda day: 0.3 * (2 <= day.month <= 8)), date="when").summary()["changes"]
    assert (change["direction"], change["since"], change["after"]) == ("better", "2025-09-01", 0)


def test_shuffled_dates_name_no_change():
    texts, cells = zip(*dated(lambda day: 0.4 * (day.month > 10)), strict=True)
    _, figures = findings(zip(texts, cells, strict=True), date="when").worked_out()
    named = 0
    for seed in range(20):
        named += bool(figures.over_time("when", random.Random(seed).sample(figures.days, len(texts)))["changes"])
    assert named <= 1


def firms(**counts):
    return [
        (LEAK if number < bad else FINE, {"firm": firm, "size": "big" if total > 99 else "small"})
        for firm, (bad, total) in counts.items()
        for number in range(total)
    ]


def test_groups_rank_by_share_and_a_tiny_one_comes_last():
    groups = findings(firms(a=(14, 113), b=(10, 63), c=(3, 3)), by=["firm", "size"]).summary()["groups"]
    b, a, c = groups["firm"]
    assert [(each["group"], each["reviews"], each["differs"]) for each in (b, a, c)] == [
        ("b", 63, None),
        ("a", 113, None),
        ("c", 3, None),
    ]
    assert (b["complaint_share"], b["low"], b["high"]) == pytest.approx((10 / 63, 0.0886, 0.2681), abs=1e-4)
    assert [each["group"] for each in groups["size"]] == ["small", "big"]


def test_a_group_that_differs_beyond_chance_is_named():
    summary = findings(firms(a=(30, 100), b=(5, 100), c=(8, 100)), by="firm").summary()
    (spout,) = summary["groups"]["firm"][0]["topics"]
    assert (spout["topic"], spout["differs"], spout["rest"]) == ("Leaks", "worse", 13 / 200)
    assert (
        "By firm, a stands out: 30% of its reviews complain about “Leaks”, against 6.5% of the rest."
        in summary["headlines"]
    )


def test_groups_of_dates_are_periods():
    groups = findings(dated(lambda day: 0.6 * (day.month == 3)), by="when").summary()["groups"]["when"]
    assert (len(groups), groups[0]["group"]) == (12, "March 2025")


def test_stars_are_shared_out_among_complaints_and_disagreements_are_listed():
    rated = [(LEAK, 2), (RATTLE, 4), (f"{LEAK} {RATTLE}", 1), (FINE, 5)] * 10
    reviews = [(text, {"stars": stars}) for text, stars in [*rated, (FINE, "")]]
    stars = findings(reviews, stars="stars").summary()["stars"]
    assert [(each["topic"], each["cost"], each["total"]) for each in stars["costs"]] == [
        ("Leaks", pytest.approx(3), pytest.approx(1.5)),
        ("Lid rattles", pytest.approx(1), pytest.approx(0.5)),
    ]
    assert (stars["rated"], [each["row"] for each in stars["disagreements"]]) == (40, list(range(2, 40, 4)))


@pytest.mark.parametrize("cell", [4, 4.0, "4,0", "4/5", "4 stars", "Rated 4.0 out of 5", "★★★★☆"])
def test_stars_as_exports_write_them(cell):
    assert parse_stars(cell) == 4


@pytest.mark.parametrize(
    ("cells", "top", "rated"),
    [
        ([1, 4, 5, 5, 99], 5, 4),
        ([1, 4, 5, 99, 99, 98, 999, -1, 0], 5, 3),
        ([1, 2, 3, 4, 5, 5, 9], 5, 6),
        ([1, 4, 5, 44], 5, 3),
        ([0, 4, 7, 9, 10, 99], 10, 5),
        ([5, 9, 9], 10, 3),
        ([5, 60, 88, 99], 100, 4),
        (["2/10", "4/10"], 10, 2),
    ],
)
def test_what_is_off_the_scale_is_no_rating(cells, top, rated):
    stars, found = read_stars(cells, "stars")
    assert (found, len(stars) - stars.count(None)) == (top, rated)


def test_the_headline_on_stars_quotes_what_it_ranks_by():
    rated = [(RATTLE, 4)] * 30 + [(LEAK, 2)] * 5 + [(FINE, 5)] * 15
    summary = findings([(text, {"stars": stars}) for text, stars in rated], stars="stars").summary()
    assert (
        "“Lid rattles” costs the most stars: 0.600 off the mean rating, "
        "since 30 reviews complain of it and each rates 1.0 lower." in summary["headlines"]
    )


def test_the_statistics_agree_with_their_tables():
    assert fisher(4, 4, 4, 8) == pytest.approx(2 / 70) and fisher(1, 4, 4, 8) == pytest.approx(34 / 70)
    assert student(np.array([4, 10, 100])) == pytest.approx([2.776, 2.228, 1.984], abs=0.01)


def test_spellings_of_a_name_are_one_group():
    names = ["iphone 13", "iphone 13", "iPhone13", "IPHONE-13 ", "iphone 1 3", "A+", "A-", "1-2", "12"]
    groups = findings([(FINE, {"kind": name}) for name in names], by="kind").summary()["groups"]["kind"]
    sizes = {each["group"]: each["reviews"] for each in groups}
    assert sizes == {"iphone 13": 4, "iphone 1 3": 1, "A+": 1, "A-": 1, "1-2": 1, "12": 1}


def test_likely_columns_are_named_with_their_flags():
    cells = [
        {"id": n, "votes": n % 3, "pay_rating": n % 5, "overall": n % 4, "at": f"3/{n}/2025", "shop": "ab"[n % 2] * 4}
        for n in range(1, 21)
    ]
    reviews = [(FINE, each) for each in cells]
    hints = [(each["flag"], each["column"]) for each in findings(reviews).summary()["hints"]]
    assert hints == [("--date", "at"), ("--stars", "overall"), ("--by", "shop")]
    assert findings(reviews, date="at", stars="overall", by="shop").summary()["hints"] == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"date": "shop"}, "'Leeds' is not a date"),
        ({"date": "blank"}, "it is empty"),
        ({"stars": "at"}, "'3/4/2025' is not a rating"),
        ({"date": "at"}, "day or the month first"),
        ({"stars": "rating"}, "no column 'rating' for --stars"),
    ],
)
def test_an_unusable_column_is_refused(options, message):
    with pytest.raises(BertclError, match=message):
        findings([(FINE, {"shop": "Leeds", "at": "3/4/2025", "blank": ""})], **options)


@pytest.mark.parametrize("reviews", [[], ["Nothing."], [FINE], [LEAK], ["It {-hums}."]])
def test_the_smallest_files_give_every_output(tmp_path, reviews):
    cells = {"at": "2025-03-04", "stars": 5, "shop": "Leeds"}
    found = findings([(each, cells) for each in reviews], date="at", stars="stars", by="shop")
    with (
        findings_file(tmp_path / "f.html", found),
        findings_file(tmp_path / "f.xlsx", found),
        summary_file(tmp_path / "f.json", found),
    ):
        pass
    summary = json.loads((tmp_path / "f.json").read_text(encoding="utf-8"))
    assert summary == found.summary() and (summary["reviews"], summary["changes"]) == (len(reviews), [])


def test_the_workbook_has_a_sheet_for_each_table(tmp_path):
    reviews = dated(lambda day: 0.4 * (day.month > 10))
    rated = [(text, cells | {"stars": 1 if "It" in text else 5, "shop": "=A"}) for text, cells in reviews]
    with findings_file(tmp_path / "f.xlsx", found := findings(rated, date="when", stars="stars", by="shop")):
        pass
    book = CalamineWorkbook.from_path(tmp_path / "f.xlsx")
    assert " ".join(book.sheet_names) == "topics summary reasons changes trends groups stars disagreements"
    worst = found.summary()["topics"][0]
    assert book.get_sheet_by_name("topics").to_python()[1][:3] == [worst["topic"], worst["reviews"], worst["negative"]]
    assert book.get_sheet_by_name("groups").to_python()[1][:4] == ["shop", "=A", "(any)", 1000]
