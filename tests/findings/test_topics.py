from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from opinions import analysed, answers, embed, findings

from bertcl import Aspect
from bertcl.report import Findings

REVIEWS = [
    "The [delivery] was {-late}. The [handle] is {+great}.",
    "[Delivery] was {-slow}.",
    "The [shipping] was {-slow}.",
    "The [courier] was {-late}.",
    "The [price] is {+great}. {+Wonderful}.",
    "{-Expensive}.",
    "It {-leaks}.",
    "[It] {-drips}. {-Awful}.",
    "The [gasket] {-whistles}.",
]


def topics(reviews, **options):
    return {each["topic"]: each for each in findings(reviews, **options).summary()["topics"]}


def complaints(reviews, **options):
    return {name: each["negative"] for name, each in topics(reviews, **options).items() if each["negative"]}


def test_a_problem_is_named_by_the_catalogue_or_else_in_its_own_words():
    assert complaints(REVIEWS) == {"Late delivery": 4, "Leaks": 2, "Too expensive": 1, "Gasket whistles": 1}


def test_a_trades_name_is_only_for_reviews_that_use_its_word():
    assert "Late delivery" not in complaints(["The [courier] was {-late}.", "The [shipping] was {-slow}."])


def test_a_topic_takes_its_wording_from_its_commonest_language():
    reviews = answers(["{-Gasket whistles shrilly at night}."] * 4 + ["{-Gasket whistles}."])
    found = Findings(embed=embed)
    for review, language in zip(reviews, ["en"] * 4 + ["de"], strict=True):
        found.add(replace(review, language=language))
    assert found.summary()["topics"][0]["topic"] == "Gasket whistles shrilly at night"


def test_in_a_large_file_one_request_is_no_topic():
    assert findings(["It {-leaks}."] * 30 + ["{?Sell spare gaskets}."]).summary()["requests"] == []


def test_a_reason_never_only_repeats_its_topic():
    (leaks,) = topics(["It {-leaks}."] * 3 + ["It {-leaks oil}."] * 2).values()
    assert [(it["reason"], it["count"]) for it in leaks["reasons"]] == [("leaks oil", 2), ("no more detail", 3)]


def test_praise_is_never_under_a_problems_name():
    found = topics(["The [gasket] {-whistles}."] * 3 + ["The [gasket] {+never whistles}."] * 2)
    assert [(name, it["negative"], it["positive"]) for name, it in found.items()] == [
        ("Gasket whistles", 3, 0),
        ("Gasket never whistles", 0, 2),
    ]


def test_verdicts_on_the_whole_are_no_topics():
    reviews = ["This [kettle] is {-terrible}.", "[Acme] is {-the worst ever}.", "{-Never again}.", "It {-leaks}."]
    summary = findings([(each, {"Brand": "Acme Ltd"}) for each in reviews * 3]).summary()
    assert ([each["topic"] for each in summary["topics"]], summary["overall"]["negative"]) == (["Leaks"], 9)


@pytest.mark.parametrize(
    "review",
    ["[Alex] {-whistles}.", "{-[Alex] whistles}.", "{-@acme whistles}.", "{-1) Whistles}.", "[@acme] {-whistles}."],
)
def test_a_person_a_handle_or_a_number_is_in_no_name(review):
    text = review.replace("{-[Alex] whistles}", "[Alex] {-whistles}")
    analysis = analysed(text)
    if text != review:  # An event's words hold its aspect.
        analysis = replace(analysis, opinions=(replace(analysis.opinions[0], start=0),))
    (found := Findings(embed=embed)).add(analysis)
    assert [each["topic"] for each in found.summary()["topics"]] == ["Whistles"]


def test_a_name_stops_short_of_a_person():
    assert complaints(["{-Kept mooing at Daniel Okafor all night}."]) == {"Kept mooing": 1}


def test_without_quotes_a_name_is_the_catalogues_or_a_word_that_several_reviews_use():
    reviews = ["{-Sat weeping while they auctioned off grandma}.", "It {-leaks}.", *["My [Hubert] {-escaped}."] * 3]
    reviews += ["The [gasket] {-whistles}."] * 3 + ["The [tortoise] {-wobbles}."] * 2
    assert complaints(reviews, quotes=False) == {"escaped": 3, "gasket": 3, "Leaks": 1}


def test_reasons_divide_a_topic_with_bare_verdicts_last():
    said = ["whistles shrilly"] * 3 + ["perished quickly"] * 2 + ["bad"] * 6 + [f"x{n}" for n in "abcdefghi"]
    reviews = [f"The [gasket] {{-{words}}}." for words in said] + ["The [gasket] is {-bad}, {-whistles shrilly}."]
    (gasket,) = topics(reviews, topics={"Gasket": []}).values()
    reasons = [(each["reason"], each["count"], each["kind"]) for each in gasket["reasons"]]
    assert reasons[:2] == [("gasket whistles shrilly", 4, "cause"), ("gasket perished quickly", 2, "cause")]
    assert [kind for *_, kind in reasons[-2:]] == ["rest", "verdict"] and reasons[-1][1] == 6
    assert sum(count for _, count, _ in reasons) == gasket["negative"] == len(reviews)


def test_one_long_review_cannot_make_a_finding():
    found = topics(["The [lid] {-wobbles}. " * 20, *["The [gasket] {-whistles}."] * 2])
    assert [(name, each["negative"], each["reasons"][0]["count"]) for name, each in found.items()] == [
        ("Gasket whistles", 2, 2),
        ("Lid wobbles", 1, 1),
    ]


def test_among_many_reviews_a_lone_remark_is_no_topic():
    summary = findings(["It {-leaks}."] * 30 + ["The [gasket] {-whistles}."]).summary()
    assert ([each["topic"] for each in summary["topics"]], summary["other"]["negative"]) == (["Leaks"], 1)


def test_the_order_of_the_rows_changes_no_topic():
    assert topics(REVIEWS) == topics(REVIEWS[::-1])


def test_requests_are_ranked_apart():
    summary = findings(["{?Add a dark mode}."] * 2 + ["{?Sell spare gaskets}.", "It {-leaks}."]).summary()
    assert [(it["topic"], it["reviews"]) for it in summary["requests"]] == [("Dark mode", 2), ("Sell spare gaskets", 1)]
    assert (summary["complaining"], summary["requesting"], len(summary["topics"])) == (1, 3, 1)


def test_an_opinions_own_vector_is_used_and_its_clause_is_not_read():
    review, asked = analysed("Es {-tropft}."), []
    review = replace(review, opinions=(replace(review.opinions[0], vector=embed(["leaks"])[0]),))
    (found := Findings(embed=lambda texts: asked.extend(texts) or embed(texts))).add(review)
    assert found.summary()["topics"][0]["topic"] == "Leaks" and not any("tropft" in each for each in asked)


def test_the_catalogue_is_read_once_for_a_slow_encoder(tmp_path, monkeypatch):
    monkeypatch.setenv("BERTCL_CACHE", str(tmp_path))
    monkeypatch.setattr("bertcl.report.catalogue._WORTH_CACHING", -1)

    def read(turn=1):
        asked = []
        (found := Findings(embed=lambda it: asked.extend(it) or np.roll(embed(it), turn, 1))).add(
            analysed("It {-leaks}.")
        )
        assert found.summary()["topics"][0]["topic"] == "Leaks"
        return len(asked)

    assert read() > 1000 > read() and read(turn=2) > 1000
    for path in tmp_path.glob("*.npy"):
        path.write_bytes(path.read_bytes()[:200])
    assert read() > 1000 > read()


def test_names_that_were_asked_for_are_the_topics():
    review = analysed("The [courier] was {-slow}. It {-leaks}.")
    scores = {"negative": 0.9, "not mentioned": 0.1}
    named = [Aspect(name, None, None, "negative", scores) for name in ("Delivery", "shipping")]
    named.append(Aspect("price", None, None, "not mentioned", {"not mentioned": 1.0}))
    opinions = tuple(map(lambda each, name: replace(each, topic=name), review.opinions, ["Delivery", None]))
    found = Findings(embed=embed)
    found.add(replace(review, aspects=tuple(named), opinions=opinions))
    assert [(each["topic"], each["negative"]) for each in found.summary()["topics"]] == [
        ("Delivery", 1),
        ("shipping", 1),
    ]


def test_names_that_the_model_has_not_learned_are_sorted_as_a_sheet_and_each_row_agrees():
    unsorted = tuple(
        Aspect(name, None, None, "not mentioned", {"not mentioned": 1.0}) for name in ("Delivery", "price")
    )
    marked = ["The [courier] was {+great}. The [courier] was {-slow}.", "It {-leaks}.", "{?Cut the price}."]
    reviews, found = [replace(each, aspects=unsorted) for each in answers(marked)], Findings()
    found.use(SimpleNamespace(embed=embed, domains={}), ["Delivery", "price"])
    for review in reviews:
        found.add(review)
    assert [(it["topic"], it["negative"]) for it in found.summary()["topics"]] == [("Delivery", 1), ("price", 0)]
    assert [[it.label for it in each.aspects] for each in found.with_topics(reviews)] == [
        ["negative", "not mentioned"],
        ["not mentioned", "not mentioned"],
        ["not mentioned", "neutral"],
    ]


def test_the_products_own_name_draws_no_complaints_together():
    reviews = [f"This [kettle] kettle {{-{words}}}." for words in ("whistles", "wobbles")] * 12
    assert list(complaints(reviews).values()) == [12, 12]


@pytest.mark.parametrize(("encoder", "first"), [(embed, ("Late delivery", 4)), (None, ("delivery", 2))])
def test_aspects_alone_give_topics_and_without_an_encoder_only_spellings_merge(encoder, first):
    found = Findings(embed=encoder)
    for review in REVIEWS:
        found.add(replace(analysed(review), opinions=()))
    worst, *_ = found.summary()["topics"]
    assert (worst["topic"], worst["negative"]) == first


def test_answers_get_the_summarys_topics():
    names = [[each.topic for each in analysis.opinions] for analysis in findings(REVIEWS).with_topics(answers(REVIEWS))]
    assert (names[3], names[5], names[7]) == (["Late delivery"], ["Too expensive"], ["Leaks", None])
