from dataclasses import replace

import numpy as np
import pytest
from opinions import analysed, answers, embed, findings

from bertcl import Aspect
from bertcl.report import Findings
from bertcl.report.vectors import embed_many

REVIEWS = [
    "The [delivery] was {-late}. The [handle] is {+great}.",
    "[Delivery] was {-slow}.",
    "The [shipping] was {-slow}.",
    "The [courier] was {-rude}.",
    "The [price] is {+great}. {+Wonderful}.",
    "{-Expensive}.",
    "It {-leaks}.",
    "[It] {-drips}. {-Awful}.",
    "It {-hums}.",
]


def topics(reviews, **options):
    return {each["topic"]: each for each in findings(reviews, **options).summary()["topics"]}


def test_aspects_that_mean_the_same_are_one_topic_with_counted_reasons():
    first, *_ = topics(REVIEWS).values()
    assert (first["topic"], set(first["terms"])) == ("delivery", {"delivery", "shipping", "courier"})
    assert (first["reviews"], first["negative"], first["positive"], first["neutral"]) == (4, 4, 0, 0)
    assert first["reasons"] == [
        {"reason": "slow", "label": "negative", "count": 3},
        {"reason": "rude", "label": "negative", "count": 1},
    ]


def test_an_opinion_with_no_aspect_joins_its_topic_or_others_like_it():
    summary = findings(REVIEWS).summary()
    _, leaks, price, _ = summary["topics"]
    assert (set(leaks["terms"]), leaks["negative"]) == ({"leaks", "drips"}, 2)
    assert (price["terms"], price["negative"], price["positive"]) == (["price", "expensive"], 1, 1)
    assert (summary["overall"]["negative"], summary["overall"]["positive"]) == (1, 1)
    assert [each["reason"] for each in summary["other"]["reasons"]] == ["hums"]


def test_things_that_draw_the_same_complaint_join_unless_they_are_mostly_praised():
    broken = [f"The [{thing}] {{-arrived badly crushed}}." for thing in ("box", "parcel", "lid")] * 4
    found = topics([*broken, *["The [lid] is {+great}."] * 9, *REVIEWS])
    assert found["lid"]["positive"] == 9
    assert any({"box", "parcel"} <= set(each["terms"]) for each in found.values())


def test_a_topics_own_name_is_a_complaint_but_no_reason():
    (price,) = topics(["{-Price}.", "{-Price}.", "The [price] is {-expensive}."]).values()
    assert (price["negative"], [each["reason"] for each in price["reasons"]]) == (3, ["expensive"])


def test_one_long_review_cannot_make_a_finding():
    found = topics(["The [lid] {-rattles}. " * 20, *["The [handle] is {-hot}."] * 2])
    assert [(name, each["negative"], each["reasons"][0]["count"]) for name, each in found.items()] == [
        ("handle", 2, 2),
        ("lid", 1, 1),
    ]


def test_the_products_own_names_are_no_topics():
    reviews = ["This [kettle] {-leaks}.", "My [steel kettle] {-drips}.", "[Acme] is {-awful}.", "The [lid] {-rattles}."]
    assert list(topics([(each, {"Brand": "Acme Ltd"}) for each in reviews * 3])) in (["leaks", "lid"], ["drips", "lid"])


def test_the_order_of_the_rows_changes_no_topic():
    assert topics(REVIEWS) == topics(REVIEWS[::-1])


def test_names_that_were_asked_for_are_the_topics():
    review = analysed("The [courier] was {-slow}. It {-leaks}.")
    scores = {"negative": 0.9, "not mentioned": 0.1}
    named = [Aspect(name, None, None, "negative", scores) for name in ("Delivery", "shipping")]
    named.append(Aspect("price", None, None, "not mentioned", {"not mentioned": 1.0}))
    opinions = tuple(map(lambda each, name: replace(each, topic=name), review.opinions, ["Delivery", None]))
    found = Findings(embed=embed)
    found.add(replace(review, aspects=tuple(named), opinions=opinions))
    listed = [(each["topic"], each["terms"], each["negative"]) for each in found.summary()["topics"]]
    assert listed == [("Delivery", ["courier"], 1), ("shipping", [], 1)]


@pytest.mark.parametrize(("encoder", "complaints"), [(embed, 4), (None, 2)])
def test_aspects_alone_give_topics_and_without_an_encoder_only_spellings_merge(encoder, complaints):
    found = Findings(embed=encoder)
    for review in REVIEWS:
        found.add(replace(analysed(review), opinions=()))
    first, *_ = found.summary()["topics"]
    assert (first["topic"], first["negative"], first["reasons"]) == ("delivery", complaints, [])


def test_answers_get_their_merged_topics():
    merged = findings(REVIEWS).with_topics(answers(REVIEWS))
    names = [[each.topic for each in analysis.opinions] for _, analysis in merged]
    assert (names[3:6], names[8]) == ([["delivery"], ["price", None], ["price"]], [None])


def test_past_the_bound_a_phrase_is_read_by_its_words():
    asked = []
    phrases = ["late", "slow courier", "expensive cost", "slow cost", "lid hums"]
    vectors = embed_many(lambda each: asked.extend(each) or embed(each), phrases, 1)
    assert asked == ["late", "slow", "courier", "expensive", "cost", "lid", "hums"]
    assert np.argmax(vectors @ embed(phrases).T, axis=1).tolist() == [0, 1, 2, 3, 4]


def test_a_reason_does_not_repeat_its_topic_and_bare_verdicts_are_one():
    said = ["{-slow}", "{-slow delivery}", "{-awful}", "{-junk}", "{-avoid}"]
    (found,) = topics([f"[Delivery]: {words}." for words in said]).values()
    assert [(each["count"], each["reason"] == "slow") for each in found["reasons"]] == [(3, False), (2, True)]
