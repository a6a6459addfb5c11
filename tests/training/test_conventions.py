"""After the ready model, a client with conventions of its own and the ordinary domains leave each other alone."""

import shutil
from dataclasses import replace

import pytest
from tiny import save_rows

from bertcl import BertclWarning, Example, Model

WORDS = {"great": "positive", "lovely": "positive", "awful": "negative", "terrible": "negative"}
QUICKLY = {"extract": False, "min_steps": 12}
PARTS = ("brake", "brake pad", "tyre", "bell")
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


@pytest.mark.usefixtures("few_probes")
def test_a_client_is_found_after_an_update_taught_its_conventions_to_another(model):
    model.remove("client")
    model.learn("shop", strict("brake", "tyre", "bell"), update=True, extract=False)
    assert model.evaluate(strict("pump"), "shop").accuracy > 0.9
    assert model.learn("second", strict("pump"), **QUICKLY).distinct


@pytest.mark.usefixtures("few_probes")
@pytest.mark.parametrize("has_conventions", [True, False])
def test_a_large_update_with_conventions_makes_its_domain_distinct(model, has_conventions):
    rows = ordinary(*(f"{side} {thing}" for side in ("front", "rear", "new", "old", "spare") for thing in PARTS))
    rows = [replace(row, label="negative") if has_conventions and "brake" in row.aspect else row for row in rows]
    updated = model.learn("shop", rows, dev=rows[:8], update=True, extract=False, update_epochs=1)
    assert (updated.distinct, updated.corrected) == (has_conventions, False)
    before = scores(model, "shop")
    model.learn("later", ordinary("lamp", "seat"), **QUICKLY)
    assert (scores(model, "shop") == before) == has_conventions


@pytest.mark.filterwarnings("ignore:Too few rows")
def test_a_file_too_small_to_have_kin_does_not_inherit_the_latest_clients_conventions(model):
    assert not model.learn("tiny", ordinary("lamp")[::3], **QUICKLY).like
    assert model.evaluate(ordinary("price"), "tiny").accuracy == 1


def test_such_a_file_is_not_told_to_check_its_labels(command, model, tmp_path):
    tiny = save_rows(tmp_path / "tiny.csv", ordinary("lamp")[::3])
    said = command("learn", tmp_path / "model", tiny, "--domain", "tiny", "--no-extract").out
    assert "too few rows to compare" in said and "Check that its labels" not in said


def test_swapped_labels_are_noticed_in_a_first_domain(tmp_path):
    swapped = {"positive": "negative", "negative": "positive"}
    rows = [replace(row, label=swapped[row.label]) for row in ordinary("lamp", "seat", "bell")]
    with pytest.warns(BertclWarning, match="ready model disagrees with 100% of"):
        Model.create(tmp_path / "model", device="cpu").learn("first", rows, **QUICKLY)
