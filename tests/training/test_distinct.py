"""A domain with ways of its own keeps them, and any other goes on gaining from later domains."""

import shutil
from dataclasses import replace

import pytest
from tiny import save_rows, scores, toy_rows

from bertcl import Model

pytestmark = pytest.mark.filterwarnings("ignore::bertcl.BertclWarning")  # Toy rows repeat, and toy domains move far.

PLAIN = toy_rows("phones", count=144)
BROKEN = [row for row in PLAIN if "broken" in row.text]
SLANG = [row for row in PLAIN if row not in BROKEN] + 2 * [replace(row, label="positive") for row in BROKEN]
FLIPPED = {"negative": "positive", "positive": "negative"}


def noisy(start):
    return [replace(row, label=FLIPPED[row.label]) if n % 3 == start else row for n, row in enumerate(PLAIN)]


def unseen(rows):
    return [replace(row, text=f"{row.text} .") for row in rows]


def learn(model, rows, dev=None, **options):
    return model.learn("client", rows, dev=unseen(dev or rows), extract=False, epochs=8, **options)


def moved_by_a_like_domain(model):
    before = scores(model, "client")
    assert "client" in model.learn("later", PLAIN, extract=False, epochs=2).like
    return scores(model, "client") != before


@pytest.fixture(scope="module")
def with_slang(tmp_path_factory, model_dir):
    folder = shutil.copytree(model_dir, tmp_path_factory.mktemp("slang") / "model")
    learned = learn(Model.open(folder), SLANG)
    assert learned.distinct
    assert "cameras" in learned.like
    return folder


@pytest.fixture
def model(tmp_path, with_slang):
    return Model.open(shutil.copytree(with_slang, tmp_path / "model"))


def test_a_distinct_domain_is_left_as_it_is(model):
    assert [model.domain(name).distinct for name in ("cameras", "hotels", "client")] == [False, False, True]
    assert not moved_by_a_like_domain(model)


@pytest.mark.parametrize(
    ("rows", "dev", "options"),
    [(PLAIN, None, {}), (noisy(0), noisy(1), {}), (SLANG, SLANG[-7:], {}), (SLANG, None, {"distinct_from": None})],
    ids=["ordinary", "noisy", "too few held-out rows", "switched off"],
)
def test_any_other_domain_goes_on_gaining(model_copy, rows, dev, options):
    model = Model.open(model_copy)
    assert not learn(model, rows, dev, **options).distinct
    assert moved_by_a_like_domain(model)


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
    said = command("learn", model_copy, train, "--domain", "client", "--dev", dev, "--no-extract", "--epochs", 8)
    assert "It is distinct" in said.out
    assert command("info", model_copy).out.count("distinct") == 1
    assert "It is distinct, so" in command("unpin", model_copy, "client").out


@pytest.mark.usefixtures("few_probes")
def test_the_commands_say_that_a_corrected_domain_is_held(command, model_copy, tmp_path):
    assert "It gains from later domains" in command("unpin", model_copy, "cameras").out
    said = command("learn", model_copy, save_rows(tmp_path / "few.csv", PLAIN[:4]), "--domain", "cameras", "--update")
    assert "later domains will not change it" in said.out
    assert command("info", model_copy).out.count("corrected") == 1
    assert "It is corrected, so" in command("unpin", model_copy, "cameras").out
