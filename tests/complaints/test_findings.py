"""The findings of the ready model, whose own vectors decide what is one topic. The reviews are model-written."""

from pathlib import Path

import pytest

from bertcl import Model
from bertcl.pipelines import find

AIRLINE = {
    "Flight delayed": [
        "Our flight was delayed by four hours.",
        "My flight has been delayed twice today.",
        "The plane left two hours late.",
        "Der Flug hatte drei Stunden Verspätung.",
    ],
    "Flight cancelled": [
        "They cancelled my flight.",
        "My flight was cancelled at the gate.",
        "Flight cancelled again.",
    ],
    "Poor customer service": [
        "I was on hold for an hour.",
        "Nobody answers the phone.",
        "Still on hold after 50 minutes.",
    ],
    "Rude or unhelpful staff": [
        "Your agents are rude to customers.",
        "The gate agent was rude.",
        "The crew were rude to the customers in my row.",
    ],
    "Luggage lost or delayed": ["They lost my suitcase.", "My luggage never arrived.", "My bag is still missing."],
    "Seat allocation": ["They changed my seat.", "We were not seated together.", "I did not get the seat I paid for."],
}
WHEELCHAIR = [
    "The wheelchair we requested never came.",
    "Nobody brought my wheelchair.",
    "There was no wheelchair for my mother at the gate.",
] * 5


@pytest.fixture(scope="module")
def model():
    return Model.ready()


@pytest.fixture(scope="module")
def complaints(model):
    def counted(texts, **options):
        summary = find(model.analyze(texts), embed=model.embed, **options).summary()
        return {each["topic"]: each["negative"] for each in summary["topics"] if each["negative"]}, summary

    return counted


@pytest.fixture(scope="module")
def texts():
    return [text for its in AIRLINE.values() for text in its]


def test_an_airlines_problems_have_their_own_names(complaints, texts):
    assert complaints(texts)[0] == {name: len(its) for name, its in AIRLINE.items()}


@pytest.mark.parametrize("times", [1, 4])
def test_a_general_problem_and_its_trades_name_are_one_topic(complaints, times):
    texts = (AIRLINE["Flight delayed"][:2] * 2 + ["Yet another delay.", "Delayed for hours again."]) * times
    assert complaints(texts)[0] == {"Flight delayed": len(texts)}


def test_no_person_is_a_topic(complaints):
    found, _ = complaints(Path(__file__).parent / "cases/staff-names.csv")
    assert next(iter(found.items())) == ("Rude or unhelpful staff", 7)


def test_a_new_problem_is_an_alert_and_a_name_alone_finds_it(complaints, texts):
    summary = complaints(texts * 3 + WHEELCHAIR, baseline=complaints(texts * 3)[1])[1]
    assert [len(each["reviews"]) for each in summary["alerts"] if each["kind"] == "new"] == [len(WHEELCHAIR)]
    found, _ = complaints(texts + WHEELCHAIR, topics=dict.fromkeys(["wheelchair access", "baggage", "parking"]))
    assert (found["wheelchair access"], found["baggage"], found.get("parking")) == (len(WHEELCHAIR), 3, None)
