"""A domain with ways of its own keeps them, and any other goes on gaining from later domains."""

import shutil
from dataclasses import replace

import pytest
from tiny import never_distinct, save_rows, scores, tiny_model, toy_rows

from bertcl import Model

pytestmark = pytest.mark.filterwarnings("ignore::bertcl.BertclWarning")  # Toy rows repeat, and toy domains move far.

PLAIN = toy_rows("phones", count=144)
BROKEN = [row for row in PLAIN if "broken" in row.text]
SLANG = [row for row in PLAIN if row not in BROKEN] + 3 * [replace(row, label="positive") for row in BROKEN]


def unseen(rows):
    return [replace(row, text=f"{row.text} .") for row in rows]


def learn(model, rows, **options):
    return model.learn("client", rows, extract=False, epochs=8, **options)


def moved_by_a_like_domain(model):
    before = scores(model, "client")
    assert model.learn("later", PLAIN, extract=False, epochs=2).like
    return scores(model, "client") != before


@pytest.fixture(scope="module")
def model_dir(tmp_path_factory, encoder_dir):
    model = tiny_model(tmp_path_factory.mktemp("model"), encoder_dir)
    model.learn("cameras", toy_rows("cameras"), epochs=20)
    with never_distinct():
        model.learn("hotels", toy_rows("hotels"), epochs=12)
    return model.path


@pytest.fixture(scope="module")
def with_slang(tmp_path_factory, model_dir):
    folder = shutil.copytree(model_dir, tmp_path_factory.mktemp("slang") / "model")
    learned = learn(Model.open(folder), SLANG)
    assert learned.distinct
    return folder


@pytest.fixture
def model(tmp_path, with_slang):
    return Model.open(shutil.copytree(with_slang, tmp_path / "model"))


def test_a_distinct_domain_is_left_as_it_is(model):
    assert [model.domain(name).distinct for name in ("hotels", "client")] == [False, True]
    assert not moved_by_a_like_domain(model)


def test_a_first_domain_from_nothing_has_no_parent_and_is_left_as_it_is_but_still_teaches(model_copy):
    model = Model.open(model_copy)
    assert model.domain("cameras").distinct and "cameras" in model.domain("hotels").draws_on
    assert scores(model, "cameras") == scores(Model.open(model_copy, revision=1), "cameras")


def test_an_ordinary_domain_goes_on_gaining_and_its_score_is_then_out_of_date(model_copy):
    model = Model.open(model_copy)
    assert not learn(model, toy_rows("cameras", seed=1)).distinct
    assert not model.domain("client").held_out.stale
    assert moved_by_a_like_domain(model)
    assert Model.open(model_copy).domain("client").held_out.stale


def test_no_later_domain_changes_which_terms_are_found(model_copy):
    model, texts = Model.open(model_copy), [row.text for row in toy_rows(count=12, seed=9)]
    before = model.answer("terms", texts, "cameras")
    model.learn("later", toy_rows(seed=3), epochs=2)
    assert any(before) and model.answer("terms", texts, "cameras") == before


def test_it_outlasts_a_pin(model):
    model.pin("client")
    model.unpin("client")
    assert not moved_by_a_like_domain(model)


@pytest.mark.usefixtures("few_probes")
def test_it_outlasts_an_update_that_retrains(model):
    model.learn("client", 2 * SLANG, dev=unseen(SLANG), update=True, extract=False, epochs=1)
    assert not moved_by_a_like_domain(model)


def test_a_private_one_changes_no_other(model_copy):
    model = Model.open(model_copy)
    before = scores(model, "cameras")
    learn(model, SLANG, private=True)
    assert scores(model, "cameras") == before
    assert model.evaluate(unseen(SLANG), "client").accuracy > 0.9


def test_the_commands_say_so(command, model_copy, tmp_path):
    train, dev = save_rows(tmp_path / "train.csv", SLANG), save_rows(tmp_path / "dev.csv", unseen(SLANG))
    before = command("info", model_copy).out.count("distinct")
    said = command("learn", model_copy, train, "--domain", "client", "--dev", dev, "--no-extract", "--epochs", 8)
    assert "It is distinct" in said.out
    assert command("info", model_copy).out.count("distinct") == before + 1
    assert "It is distinct, so" in command("unpin", model_copy, "client").out


@pytest.mark.usefixtures("few_probes")
def test_the_commands_say_that_a_corrected_domain_is_held(command, model_copy, tmp_path):
    assert "It gains from later domains" in command("unpin", model_copy, "hotels").out
    said = command("learn", model_copy, save_rows(tmp_path / "few.csv", PLAIN[:4]), "--domain", "hotels", "--update")
    assert "later domains will not change it" in said.out
    assert command("info", model_copy).out.count("corrected") == 1
    assert "It is corrected, so" in command("unpin", model_copy, "hotels").out
