"""Sheets, baselines and alerts."""

import json
import random

import numpy as np
import pytest
from opinions import answers, embed, findings

from bertcl import DataError
from bertcl.pipelines import find
from bertcl.report import Findings
from bertcl.report.files import sheet_file

LATE, LEAK, WHISTLE = "The [delivery] was {-late}.", "It {-leaks}.", "The [gasket] {-whistles}."
FINE = "The [handle] is {+great}."


def month(late=20, leak=20, whistle=0, size=200):
    reviews = [LATE] * late + [LEAK] * leak + [WHISTLE] * whistle
    return reviews + [FINE] * (size - len(reviews))


def complaints(summary):
    return {each["topic"]: (each["negative"], each["new"]) for each in summary["topics"] if not each["positive"]}


def alerts(summary):
    return [(each["kind"], each["topic"]) for each in summary["alerts"]]


@pytest.mark.parametrize("name", ["topics.csv", "topics.xlsx", "topics.jsonl"])
def test_a_saved_sheet_sorts_a_later_export_and_the_rest_is_new(name, tmp_path):
    with sheet_file(tmp_path / name, findings(month())):
        pass
    summary = findings(month(5, 6, 30), topics=tmp_path / name).summary()
    assert complaints(summary) == {"Gasket whistles": (30, True), "Leaks": (6, False), "Late delivery": (5, False)}
    assert alerts(summary) == [("new", "Gasket whistles")] and summary["alerts"][0]["reviews"] == [*range(12, 42)]


@pytest.mark.parametrize("quotes", [True, False])
def test_an_unedited_sheet_gives_its_own_file_the_same_topics(quotes):
    chance, parts = random.Random(0), ["lid", "gasket", "handle", "delivery", "price"]
    faults = ["leaks", "drips", "whistles", "wobbles", "late", "rude", "rusts"]
    reviews = [f"The [{chance.choice(parts)}] {{-{' '.join(chance.sample(faults, 2))}}}." for _ in range(150)]
    reviews += ["It {!scalded my wrist}.", "{?Add a dark mode}.", "The [lid] {-leaks} {-whistles}."]
    first = findings(reviews, quotes=quotes)
    again = findings(reviews, topics=first.sheet(), quotes=quotes)
    assert [*again.with_topics(answers(reviews))] == [*first.with_topics(answers(reviews))]
    assert len(complaints(again.summary())) > 4 and complaints(again.summary()) == complaints(first.summary())


@pytest.mark.parametrize("has_baseline", [False, True])
def test_a_found_topic_that_a_name_stands_for_becomes_it(has_baseline):
    sheet = {"wheelchair access": []}
    last = findings(month(), topics=sheet).summary() if has_baseline else None
    reviews = [*month(), *["{-No wheelchair access}."] * 3, *["{-No wheelchair ramp, steps, no access}."] * 12]
    assert complaints(findings(reviews, topics=sheet, baseline=last).summary()) == {
        "Late delivery": (20, not has_baseline),
        "Leaks": (20, not has_baseline),
        "wheelchair access": (15, False),
    }


def test_a_sheet_splits_a_found_topic():
    reviews = ["The [lid] {-leaks}."] * 9 + ["The [base] {-leaks}."] * 6
    assert [*complaints(findings(reviews).summary()).values()] == [(15, False)]
    summary = findings(reviews, topics={"Leaks": ["lid leaks"], "Puddles": ["base leaks"]}).summary()
    assert complaints(summary) == {"Leaks": (9, False), "Puddles": (6, False)}


def test_a_clause_that_is_an_example_goes_to_its_topic():
    summary = findings(
        [*month(), "It {-leaks  oil}."], topics={"Leaks": [], "Late delivery": ["It leaks oil"]}
    ).summary()
    assert complaints(summary) == {"Late delivery": (21, False), "Leaks": (20, False)}


def test_a_sheet_of_a_few_questions_raises_no_alert_for_what_it_leaves_out():
    summary = findings(month(30, 30, 6), topics={"gasket": []}).summary()
    assert (complaints(summary)["Leaks"], summary["alerts"]) == ((30, True), [])


def test_a_wide_sheet_gives_all_its_examples(tmp_path):
    (path := tmp_path / "topics.csv").write_text("topic,example 1,Example_2\nFaults,it drips,gasket whistles\n")
    assert complaints(findings(month(0, 6, 3), topics=path).summary()) == {"Faults": (9, False)}


def test_topics_are_renamed_merged_added_and_dropped_in_the_sheet(tmp_path):
    rows = [
        "Topic;Example;Owner",
        "FAULTS;it drips;Ann",
        "faults ;gasket whistles;",
        ";;",
        "wheelchair;;",
        "Other;late;",
    ]
    (path := tmp_path / "topics.csv").write_text("\n".join(rows))
    found = findings(month(20, 6, 3), topics=path)
    assert complaints(found.summary()) == {"FAULTS": (9, False), "wheelchair": (0, False)}
    assert (found.summary()["other"]["negative"], found.summary()["alerts"]) == (20, [])
    assert [row["example"] for row in found.sheet()] == ["it drips", "gasket whistles", "", "late"]


def test_a_topic_takes_praise_unless_its_kind_says_otherwise():
    reviews = ["The [gasket] is {+snug}.", WHISTLE]
    for kind, praise in ("", 1), ("Complaint", 0):
        gasket, *_ = findings(reviews, topics=[{"topic": "gasket", "example": None, "kind": kind}]).summary()["topics"]
        assert (gasket["topic"], gasket["negative"], gasket["positive"]) == ("gasket", 1, praise)


def test_a_review_with_no_opinion_is_sorted_by_a_sheet_too():
    reviews = ["Is it wheelchair friendly?", "Bought on Monday."]
    found = findings(reviews, topics={"wheelchair_access": ["wheelchair friendly"]})
    first, second = (analysis.opinions for analysis in found.with_topics(answers(reviews)))
    assert ([(it.opinion, it.label, it.topic) for it in first], second) == (
        [(reviews[0], "neutral", "wheelchair_access")],
        (),
    )
    assert [(each["topic"], each["reviews"]) for each in found.summary()["topics"]] == [("wheelchair_access", 1)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("name,sample\nLeaks,it drips\n", "has the columns 'name', 'sample'"),
        ("topic,sample\nLeaks,it drips\n", "has the columns 'topic', 'sample'"),
        ("topic,example\n", "names no topic"),
        ("topic,example\nLeaks,\n,it drips\n", "row 2 has an example and no topic"),
        ("topic,example\nLeaks,it drips\nLate,slow, and late\nDear,costly\n", "row 2 has more cells"),
        ("topic,example,kind\nLeaks,,gripe\n", "the kind 'gripe'"),
    ],
)
def test_a_sheet_that_cannot_be_used_is_refused(content, cause, tmp_path):
    (path := tmp_path / "topics.csv").write_text(content)
    with pytest.raises(DataError, match=cause):
        Findings(topics=path)


@pytest.mark.parametrize("quotes", [True, False])
def test_a_baseline_keeps_its_topics_and_tells_what_changed(quotes):
    last = json.loads(json.dumps(findings(month(10, 40), quotes=quotes).summary()))
    summary = findings(month(40, 0, 20, 250), baseline=last).summary()
    assert {each["topic"]: each["baseline"] for each in summary["topics"] if each["baseline"]} == {
        "Late delivery": {"before": 0.05, "after": 0.16, "complaints_before": 10, "direction": "worse"},
        "Gasket whistles": {"before": 0, "after": 0.08, "complaints_before": 0, "direction": "worse"},
        "Leaks": {"before": 0.2, "after": 0, "complaints_before": 40, "direction": "better"},
    }
    assert alerts(summary) == [("new", "Gasket whistles"), ("worse", "Late delivery")]
    assert findings(month(40, 0, 20, 250), baseline=summary).summary()["alerts"] == []


def test_a_baseline_hides_no_new_problem_in_a_topic_that_is_like_it():
    last = ["{-Seat request ignored}."] * 30 + [FINE] * 170
    week = [*last, *["{-Wheelchair ramp request unmet}."] * 25]
    summary = findings(week, baseline=findings(last).summary()).summary()
    assert [count for count, _ in complaints(findings(week).summary()).values()] == [30, 25]
    assert [*complaints(summary).values()] == [(30, False), (25, True)]
    assert [kind for kind, _ in alerts(summary)] == ["new"]


@pytest.mark.parametrize("quotes", [True, False])
def test_names_that_the_baseline_lacks_raise_no_alert_on_the_same_reviews(quotes):
    reviews, sheet = (
        [*month(30, 30), *["The [lid] {-leaks}."] * 20],
        {"shipping": [], "lid": ["lid leaks"], "drips": []},
    )
    summary = findings(reviews, baseline=findings(reviews, quotes=quotes).summary(), topics=sheet).summary()
    assert (complaints(summary)["shipping"], summary["alerts"]) == ((30, False), [])


@pytest.mark.parametrize("quotes", [True, False])
def test_a_sheet_that_merges_topics_makes_nothing_worse(quotes):
    last = findings(month(30, 30), quotes=quotes).summary()
    summary = findings(month(30, 30), baseline=last, topics={"Leaks": ["drips", "late delivery"]}).summary()
    assert (summary["topics"][0]["baseline"]["complaints_before"], summary["topics"][0]["negative"]) == (60, 60)
    assert summary["alerts"] == []


def test_a_baseline_from_another_encoder_keeps_its_names():
    last = find(
        answers(month()), embed=lambda texts: np.roll(embed(texts), 1, 1), topics={"Puddles": ["leaks"]}
    ).summary()
    summary = findings(month(20, 60), baseline=last).summary()
    assert alerts(summary) == [("worse", "Puddles")] and summary["topics"][0]["baseline"]["before"] == 0.1


def test_random_halves_seldom_raise_an_alert():
    reviews = [f"The [part{n}] is {{-fault{n}}}." for n in range(30) for _ in range(1 + 60 // (n + 1))]
    fired = 0
    for seed in range(10):
        random.Random(seed).shuffle(reviews)
        fired += bool(findings(reviews[::2], baseline=findings(reviews[1::2]).summary()).summary()["alerts"])
    assert fired <= 1


def test_a_summary_without_quotes_holds_no_vector_of_a_review():
    assert findings(month(), quotes=False).summary()["centres"]["sample"] == ""


def test_a_baseline_that_cannot_be_used_is_refused(tmp_path):
    good = findings(month()).summary()
    cut = good | {"centres": good["centres"] | {"sample": good["centres"]["sample"][:-8]}}
    for content in "{", "[]", '{"reviews": 5}', json.dumps(cut), json.dumps(good | {"reviews": 1}):
        (path := tmp_path / "last.json").write_text(content)
        with pytest.raises(DataError, match="is not a whole summary"):
            Findings(baseline=path)
    with pytest.raises(DataError, match="For a first run"):
        Findings(baseline=tmp_path / "none.json")


def test_any_harm_is_an_alert_with_its_rows_and_a_topic():
    reviews = [*month(), "It {!scalded my wrist}.", "It {!leaks}.", "{!Awful}."]
    found = findings(reviews, topics={"other": ["scalded wrist"]})
    harm = [(it["topic"], it["reviews"], it["harm"]) for it in found.summary()["alerts"] if it["kind"] == "harm"]
    assert harm == [("Unsafe conditions", [201, 203], "safety"), ("Leaks", [202], "safety")]
    assert found.summary()["alerts"][0]["text"] == "2 reports of a danger: “Unsafe conditions”."
