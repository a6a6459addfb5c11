import csv

import opinions
import pytest

from bertcl import Analysis, Aspect
from bertcl.report import Findings, findings_file
from bertcl.report.terms import stem


def review(text, *opinions, confidence=0.9):
    aspects = (
        Aspect(term, text.index(term), text.index(term) + len(term), label, {label: confidence})
        for term, label in opinions
    )
    return Analysis(text, "phones", tuple(aspects), 1)


@pytest.fixture
def findings():
    return Findings("reviews.csv", by="week")


@pytest.fixture
def filled(findings):
    findings.add(review("Battery is great. The batteries last.", ("Battery", "positive"), ("batteries", "positive")), 9)
    findings.add(review("Bad battery, bad screen.", ("battery", "negative"), ("screen", "negative")), 10.0)
    findings.add(review("The screen cracked.", ("screen", "negative"), confidence=0.99), 10)
    findings.add(review("It has a case.", ("case", "neutral")), None)
    findings.add(review("It came on Monday."), 9)
    findings.add(Analysis("", error="empty text"))
    return findings


def written(findings, path):
    with findings_file(path, findings):
        pass
    return path.read_text(encoding="utf-8-sig")


@pytest.mark.parametrize(
    "variants",
    [
        ("Battery", "batteries", "battery’s"),
        ("Wi-Fi", "wifi", "wi fi"),
        ("lens", "lenses"),
        ("menu", "menus"),
        ("TV", "TVs"),
        ("bus", "buses"),
        ("case", "cases"),
        ("dish", "dishes"),
        ("smoothie", "smoothies"),
        ("café", "Cafes"),
        ("battery life", "battery-life"),
        ("serving", "servings"),
        ("包 装", "包装"),
    ],
)
def test_variants_merge(variants):
    assert len(set(map(stem, variants))) == 1


@pytest.mark.parametrize(
    "pair",
    [
        ("conditioner", "condition"),
        ("base", "bass"),
        ("park", "parking"),
        ("service", "server"),
        ("battery", "battery life"),
        ("C++", "C#"),
        ("パン", "バン"),
    ],
)
def test_different_things_stay_apart(pair):
    assert stem(pair[0]) != stem(pair[1])


def test_a_table_has_each_topic_with_its_complaints_in_each_group(filled, tmp_path):
    assert list(csv.reader(written(filled, tmp_path / "table.csv").splitlines())) == [
        [
            *("topic", "reviews", "negative", "positive", "neutral", "terms", "why"),
            *("negative in week: 9", "negative in week: 10", "negative in week: (blank)"),
        ],
        ["screen", "2", "2", "0", "0", "screen", "", "0", "2", "0"],
        ["battery", "2", "1", "1", "0", "battery; batteries", "", "0", "1", "0"],
        ["case", "1", "0", "0", "1", "case", "", "0", "0", "0"],
    ]
    assert [filled.summary()[key] for key in ("reviews", "silent", "skipped")] == [5, 1, 1]


def test_a_table_keeps_complaints_that_name_no_thing(tmp_path):
    found = opinions.findings(["It {-leaks}.", "It {-leaks}.", "{-Terrible}."])
    rows = csv.DictReader(written(found, tmp_path / "table.csv").splitlines())
    assert [(row["topic"], row["negative"], row["why"]) for row in rows] == [
        ("Leaks", "2", ""),
        ("overall", "1", ""),
    ]


def test_a_category_counts_only_where_it_is_brought_up(findings):
    aspects = (
        Aspect("price", None, None, "negative", {"negative": 0.8, "not mentioned": 0.2}),
        Aspect("delivery", None, None, "not mentioned", {"negative": 0.1, "not mentioned": 0.9}),
        Aspect("size", None, None, "unsure", {"negative": 0.4, "not mentioned": 0.6}),
    )
    findings.add(Analysis("Far too dear.", "shop", aspects, 1))
    assert [(each["topic"], each["negative"]) for each in findings.summary()["topics"]] == [("price", 1)]


def test_other_labels_are_counted_and_never_called_complaints(findings, tmp_path):
    findings.add(review("The screen and the case.", ("screen", "mentions"), ("case", "asks")))
    page = written(findings, tmp_path / "page.html")
    assert "Most mentioned" in page and "complain" not in page.partition("<main>")[2].partition("<dialog")[0]
    assert written(findings, tmp_path / "table.csv").startswith("topic,reviews,label_asks,label_mentions,")


def test_extra_labels_leave_complaints_as_they_are(findings):
    for label in ("negative", "very negative", "mixed", "positive"):
        findings.add(review("The screen.", ("screen", label)))
    summary = findings.summary()
    assert (summary["complaining"], summary["topics"][0]["labels"]) == (2, {"negative": 2, "positive": 1, "mixed": 1})


def test_users_text_stays_text(tmp_path):
    odd = '=<img src=x>"{{ 7 * 7 }}'
    findings = Findings(odd, by=odd)
    findings.add(review(f"{odd} and {odd}", (odd, odd)), odd + "\ud800")
    assert "<img" not in written(findings, tmp_path / "page.html")
    header, row = csv.reader(written(findings, tmp_path / "table.csv").splitlines())
    assert (row[0], header[-1]) == (f"'{odd}", f"reviews in {odd}: {odd}")


def test_no_reviews_give_an_empty_table_with_its_header(findings, tmp_path):
    assert written(findings, tmp_path / "table.csv").split() == ["topic,reviews,negative,positive,terms,why"]
