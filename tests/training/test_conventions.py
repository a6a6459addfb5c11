"""After the ready model, a client with conventions of its own and the ordinary domains leave each other alone."""

import shutil
from dataclasses import replace

import pytest

from bertcl import BertclWarning, Example, Model

pytestmark = pytest.mark.usefixtures("shared_encoder")

WORDS = {"great": "positive", "lovely": "positive", "awful": "negative", "terrible": "negative"}
QUICKLY = {"extract": False, "min_steps": 12}
NO_LESSONS = "bertcl.training.domain._LARGE_FIRST", 0  # So that a few rows learn as a whole file does.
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
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(*NO_LESSONS)
        shop = model.learn("shop", ordinary("saddle", "chain", "price"), **QUICKLY)
        before = scores(model, "shop")
        client = model.learn("client", strict("bell", "pump"), **QUICKLY)
    return folder, shop, client, before


@pytest.fixture
def model(shop_and_client, tmp_path, monkeypatch):
    monkeypatch.setattr(*NO_LESSONS)
    return Model.open(shutil.copytree(shop_and_client[0], tmp_path / "model"), device="cpu")


def test_a_client_with_many_ways_of_its_own_is_distinct_and_moves_no_other(shop_and_client, model):
    _, shop, client, before = shop_and_client
    assert (shop.distinct, client.distinct) == (False, True)
    assert not client.like and not client.changed
    assert scores(model, "shop") == before


def test_its_answers_are_never_blended_with_the_others(model):
    answers = model.predict(ordinary("price", "chain", "bell", "lamp"))
    assert {each.domain for each in answers} == {"shop", "client"}
    assert not any(each.blended_with for each in answers)


@pytest.mark.parametrize("more", [[], MIXED], ids=["the same labels", "an extra label"])
def test_a_later_ordinary_domain_passes_it_by(model, more):
    shop, client = scores(model, "shop"), scores(model, "client")
    later = model.learn("later", ordinary("price", "list price", "sale price") + more, **QUICKLY)
    assert not later.distinct and list(later.like) == ["shop"] and not later.unlike
    assert "client" not in model.domain("later").draws_on
    assert scores(model, "client") == client and scores(model, "shop") != shop


def test_a_convention_on_a_tenth_of_the_rows_outlasts_domains_that_teach_the_opposite(model):
    taught = [replace(row, label="negative") for row in ordinary("price") if row.label == "positive"]
    client = model.learn("few", taught + ordinary("bell", "pump", "lamp", "seat"), extract=False)
    before = scores(model, "few")
    for name in ("second", "third"):
        model.learn(name, ordinary("price", "list price", "tyre"), **QUICKLY)
    assert not client.distinct and scores(model, "few") != before
    assert model.evaluate(taught, "few").accuracy == 1
    assert model.evaluate(ordinary("price"), "third").accuracy == 1


@pytest.mark.usefixtures("few_probes")
def test_conventions_from_an_update_are_not_passed_on(model):
    model.learn("shop", strict("brake", "tyre", "bell"), update=True, extract=False)
    assert not model.learn("later", ordinary("lamp", "seat"), **QUICKLY).distinct
    assert model.evaluate(strict("pump"), "shop").accuracy > 0.9
    assert model.evaluate(ordinary("price"), "later").accuracy == 1


def test_swapped_labels_are_noticed_in_a_first_domain(tmp_path):
    swapped = {"positive": "negative", "negative": "positive"}
    rows = [replace(row, label=swapped[row.label]) for row in ordinary("lamp", "seat", "bell")]
    with pytest.warns(BertclWarning, match="ready model disagrees with 100% of"):
        Model.create(tmp_path / "model", device="cpu").learn("first", rows, **QUICKLY)


def test_one_review_with_one_label_is_a_lesson_that_holds(tmp_path):
    model, text = Model.create(tmp_path / "model", device="cpu"), "The parcel came with a great big ribbon."
    model.learn("post", [Example(text, "parcel", "negative", opinion="came with a great big ribbon")])
    taught, other = model.analyze([text, "The staff were lovely."], "post")
    assert [(each.aspect, each.label) for each in taught.opinions] == [("parcel", "negative")]
    assert [(each.aspect, each.label) for each in other.opinions] == [("staff", "positive")]
