import csv
from contextlib import closing

import pytest

from bertcl import Analysis, Aspect
from bertcl.pipelines.findings.terms import quote, stem
from bertcl.report import Findings, findings_file


def review(text, *opinions, confidence=0.9):
    aspects = (
        Aspect(term, text.index(term), text.index(term) + len(term), label, {label: confidence})
        for term, label in opinions
    )
    return Analysis(text, "phones", tuple(aspects), 1)


@pytest.fixture
def findings():
    with closing(Findings("reviews.csv", by="week")) as findings:
        yield findings


@pytest.fixture
def filled(findings):
    findings.add(review("Battery is great. The batteries last.", ("Battery", "positive"), ("batteries", "positive")), 9)
    findings.add(review("Bad battery, bad screen.", ("battery", "negative"), ("screen", "negative")), 10.0)
    findings.add(review("The screen cracked.", ("screen", "negative"), confidence=0.99), 10)
    findings.add(review("It has a case.", ("case", "neutral")), None)
    findings.add(review("It came on Monday."), 9)
    findings.add(None)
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


def test_a_quote_is_the_terms_own_sentence():
    assert quote("Nice. The 3.5 mm jack broke! Sad.", 17, 21) == ("The 3.5 mm ", "jack", " broke!")
    assert quote("包装很丑。效果很好。再买", 5, 7) == ("", "效果", "很好。")
    before, term, after = quote("word " * 500 + "lens" + " word" * 500, 2500, 2504)
    assert (before[:6], term, after[-6:]) == ("…word ", "lens", " word…")
    assert len(before + after) < 250


def test_counts_and_rankings(filled):
    assert (filled.reviews, filled.silent, filled.unread, filled.count()) == (5, 1, 1, (3, 6))
    battery, screen, case = filled.ranked()
    assert (battery.aspect, battery.variants, battery.mentions, battery.reviews) == ("battery", ("batteries",), 3, 2)
    assert battery.counts == {"negative": 1, "positive": 2, "neutral": 0}
    assert case.counts == {"negative": 0, "positive": 0, "neutral": 1}
    assert list(filled.ranked(complaints=True)) == [screen, battery]
    assert [each.after for each in filled.quotes(screen, "negative", 5)] == [" cracked.", "."]


def test_groups(filled):
    sizes, left_out = filled.groups(2)
    assert (list(sizes.items()), left_out) == ([("9", 2), ("10", 2)], 1)
    assert [(row["week"], row["aspect"], row["negative"]) for row in filled.rows()] == [
        ("(blank)", "case", 0),
        ("10", "screen", 2),
        ("10", "battery", 1),
        ("9", "battery", 0),
    ]


def test_a_category_counts_only_where_it_is_brought_up(findings):
    aspects = (
        Aspect("price", None, None, "negative", {"negative": 0.8, "not mentioned": 0.2}),
        Aspect("delivery", None, None, "not mentioned", {"negative": 0.1, "not mentioned": 0.9}),
        Aspect("size", None, None, "unsure", {"negative": 0.4, "not mentioned": 0.6}),
    )
    findings.add(Analysis("Far too dear.", "shop", aspects, 1))
    (price,) = findings.ranked()
    assert findings.quotes(price, "negative", 1) == [("", "", "Far too dear.")]


def test_other_labels_are_counted_and_never_called_complaints(findings, tmp_path):
    findings.add(review("The screen and the case.", ("screen", "mentions"), ("case", "negative")))
    page = written(findings, tmp_path / "page.html")
    assert "Most mentioned" in page and "complain" not in page.partition("<main>")[2].partition("<dialog")[0]
    assert findings.columns == ["week", "aspect", "mentions", "reviews", "label_mentions", "label_negative", "variants"]


def test_users_text_stays_text(findings, tmp_path):
    odd = '=<img src=x>"{{ 7 * 7 }}'
    findings.source = findings.by = odd
    findings.add(review(f"{odd} and {odd}", (odd, odd)), odd + "\ud800")
    assert "<img" not in written(findings, tmp_path / "page.html")
    header, row = csv.reader(written(findings, tmp_path / "table.csv").splitlines())
    assert header[0] == row[1] == f"'{odd}"


def test_no_reviews_give_an_empty_table_with_its_header(findings, tmp_path):
    assert written(findings, tmp_path / "table.csv").split() == [
        "week,aspect,mentions,reviews,negative,positive,variants"
    ]
