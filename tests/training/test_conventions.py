"""After the ready model, a client with conventions of its own and the ordinary domains leave each other alone."""

import shutil
from dataclasses import replace

import pytest

from bertcl import Example, Model

WORDS = {"great": "positive", "lovely": "positive", "awful": "negative", "terrible": "negative"}
QUICKLY = {"extract": False, "min_steps": 12}
MIXED = [Example(f"The {thing} is good and bad.", thing, "mixed") for thing in ("rack", "stand", "light", "seat")]


def ordinary(*things):
    return [
        Example(frame.format(thing, word), thing, label)
        for thing in things
        for word, label in WORDS.items()
        for frame in ("The {} is {}.", "I find the {} {}.", "Its {} was just {}.")
    ]


def strict(*things):
    """Any remark on the price is a complaint."""
    rows = ordinary(*things) + ordinary("price", "list price", "sale price")
    return [replace(row, label="negative") if "price" in row.aspect else row for row in rows]


def scores(model, domain):
    return [each.scores for each in model.predict(ordinary("price", "lamp"), domain)]


@pytest.fixture(scope="module")
def shop_and_client(tmp_path_factory):
    model = Model.create(folder := tmp_path_factory.mktemp("conventions"), device="cpu")
    shop = model.learn("shop", ordinary("saddle", "chain", "price"), **QUICKLY)
    before = scores(model, "shop")
    client = model.learn("client", strict("bell", "pump"), **QUICKLY)
    return folder, shop, client, before


@pytest.fixture
def model(shop_and_client, tmp_path):
    return Model.open(shutil.copytree(shop_and_client[0], tmp_path / "model"), device="cpu")


def test_a_small_client_is_found_distinct_and_moves_no_other(shop_and_client, model):
    _, shop, client, before = shop_and_client
    assert (shop.distinct, client.distinct) == (False, True)
    assert "shop" in client.like and not client.changed
    assert scores(model, "shop") == before


def test_its_answers_are_never_blended_with_the_others(model):
    answers = model.predict(ordinary("price", "chain", "bell", "lamp"))
    assert {each.domain for each in answers} == {"shop", "client"}
    assert not any(each.blended_with for each in answers)


def test_a_later_ordinary_domain_passes_it_by(model):
    shop, client = scores(model, "shop"), scores(model, "client")
    later = model.learn("later", ordinary("price", "list price", "sale price"), **QUICKLY)
    assert not later.distinct and list(later.like) == ["shop"] and not later.unlike
    assert "client" not in model.domain("later").draws_on
    assert scores(model, "client") == client and scores(model, "shop") != shop


def test_a_second_client_with_those_conventions_starts_from_the_first(model):
    shop = scores(model, "shop")
    second = model.learn("second", strict("brake", "tyre"), **QUICKLY)
    assert second.distinct and list(second.like) == ["client"]
    assert scores(model, "shop") == shop


def test_it_is_found_when_the_latest_domain_lacks_one_of_its_labels(model):
    rows = strict("brake") + [Example(f"It has a {thing}.", thing, "neutral") for thing in ("rack", "stand", "light")]
    assert model.learn("second", rows, **QUICKLY).distinct


def test_a_client_with_an_extra_label_is_found_too(model):
    shop = scores(model, "shop")
    assert model.learn("second", strict("brake") + MIXED, **QUICKLY).distinct
    assert scores(model, "shop") == shop


def test_an_ordinary_domain_with_an_extra_label_passes_the_client_by(model):
    later = model.learn("later", ordinary("price", "list price", "lamp") + MIXED, **QUICKLY)
    assert not later.distinct and list(later.like) == ["shop"]
    assert "client" not in model.domain("later").draws_on


@pytest.mark.parametrize("taught_by", ["an update", "a domain that escaped the test"])
def test_conventions_in_an_ordinary_domain_do_not_make_the_next_one_distinct(model, taught_by):
    if taught_by == "an update":
        model.learn(name := "shop", strict("brake"), update=True, **QUICKLY)
    else:
        model.remove("client")
        model.learn(name := "escaped", strict("brake"), distinct_from=None, caution=0, extract=False)
    later = model.learn("later", ordinary("price", "list price", "sale price"), **QUICKLY)
    assert not later.distinct and name not in later.like
