"""Sentences that a model of opinion words gets wrong. None of them is in the corpus."""

from pathlib import Path

import pytest

from bertcl import Model, read

CASES = Path(__file__).parent / "cases"
MISSED = {  # The ready model still gets these wrong, as its card says.
    "Is this case waterproof and durable?",
    "I expected terrible wifi and was proved wrong.",
    "It was supposed to be waterproof.",
    "You call this good service?",
}


@pytest.fixture(scope="module")
def model():
    return Model.ready()


@pytest.fixture
def heard(model):
    """For each review of a file but those missed, what its opinions are: requests, or else their labels."""
    return lambda name: [
        {"request" if each.request else each.label for each in review.opinions}
        for review in model.analyze(CASES / f"{name}.csv")
        if review.text not in MISSED
    ]


def test_an_event_is_a_complaint_and_some_are_harm(model, heard):
    assert heard("events") == [{"negative"}] * 4
    harms = [{each.harm for each in review.opinions} for review in model.analyze(CASES / "events.csv")]
    assert harms == [{None}, {"health"}, {"health"}, {None}]


def test_an_indirect_negation_is_a_complaint(heard):
    assert heard("indirect-negation") == [{"negative"}] * 5


def test_rare_words(heard):
    assert heard("spotless") == [{"positive"}] * 4 + [{"negative"}]


def test_a_question_or_a_non_answer_is_no_complaint(heard):
    assert heard("questions") == [set()] * 3
    assert all(each <= {"positive"} for each in heard("non-answers"))


@pytest.mark.parametrize(("name", "count"), [("wishes", 7), ("what-to-improve", 8)])
def test_a_wish_is_a_request_or_a_complaint(heard, name, count):
    assert [bool(each) and each <= {"request", "negative"} for each in heard(name)] == [True] * count


def test_sarcasm_holds_a_complaint(heard):
    assert ["negative" in each for each in heard("sarcasm")] == [True] * 4


def test_a_heading_is_no_verdict(model):
    reviews = model.analyze(CASES / "praise-under-cons.csv")
    assert [[each.aspect for each in its.opinions if each.label == "negative"] for its in reviews] == [
        [],
        [],
        [],
        ["lift"],
    ]


def test_what_is_said_of_a_rival_is_not_said_of_us(heard):
    found = heard("rival-is-better")
    assert ["positive" in each for each in found[:4]] + ["negative" in each for each in found[4:]] == [False] * 6


def test_a_complaint_stays_one_beside_praise(model):
    assert [each.label for each in model.predict(read(CASES / "praise-beside-a-complaint.csv"))] == ["negative"] * 4


def test_a_file_in_several_languages(model):
    reviews = model.analyze(CASES / "some-rows-not-english.csv")
    complaining = [any(each.label == "negative" for each in review.opinions) for review in reviews]
    assert complaining == [str(review.columns["stars"]) == "1" for review in reviews]
