"""A private domain gains from the shared ones, and the rest of the model is as if it had never been learned."""

import shutil
from dataclasses import replace

import pytest
from tasks.test_opinions import triplets
from tiny import OPINIONS, scores, tiny_model, toy_rows

from bertcl import BertclError, Model
from bertcl.pipelines import predict_file
from bertcl.store import Folder

pytestmark = pytest.mark.usefixtures("few_probes")

BRIEF = {"epochs": 1, "extract_epochs": 1}
SECRET = "zq-client"


def rows(domain, seed=0):
    """They teach polarity, terms and categories."""
    return [replace(row, category=f"about {row.aspect}") for row in toy_rows(domain, 32, seed=seed)]


def stored(folder):
    """All that the current revision holds, but for the numbers of revisions."""
    snapshot = Folder(folder).load()
    domains = {name: replace(domain, revision=0) for name, domain in snapshot.domains.items()}
    memory = snapshot.memory
    return domains, memory.tasks, memory.next_id, {key: part.digest for key, part in memory.parts.items()}


def answers(model, domain):
    found = model.analyze([row.text for row in toy_rows("phones", 6)], domain)
    chosen = model.predict(toy_rows("phones", 12), domain)
    return [replace(each, revision=0) for each in (*found, *chosen)]


@pytest.mark.parametrize(
    "settings",
    [{}, {"warm_start": False, "neighbours": None, "lenders": None}],
    ids=["warm start", "free outputs and every lender"],
)
def test_the_others_are_what_they_would_have_been_without_it(tmp_path, encoder_dir, settings):
    plain = tiny_model(tmp_path / "plain", encoder_dir, **settings)
    plain.learn("cameras", rows("cameras") + triplets(8), **BRIEF)
    mixed = Model.open(shutil.copytree(tmp_path / "plain", tmp_path / "mixed"))
    learned = mixed.learn(SECRET, rows("phones") + triplets(8, seed=1), private=True, **BRIEF)
    mixed.learn(SECRET, rows("phones", seed=1), update=True, **BRIEF)
    mixed.learn(SECRET, toy_rows("phones", 6, tuple(OPINIONS)), update=True, extract=False, **BRIEF)  # It retrains.
    assert Folder(tmp_path / "mixed").load().domains[SECRET].tasks.keys() >= {"polarity", "categories", "opinions"}
    assert not learned.changed and mixed.domain(SECRET).private
    own = answers(mixed, SECRET)
    assert answers(mixed, None) == answers(plain, None)

    for model in plain, mixed:
        model.learn("phones", rows("phones", seed=2) + triplets(8, seed=2), **BRIEF)
        model.learn("cameras", rows("cameras", seed=3), update=True, extract=False, **BRIEF)
        model.learn("second", rows("phones", seed=4), private=True, **BRIEF)
    for name in None, "cameras", "phones", "second":
        assert answers(mixed, name) == answers(plain, name)
    assert answers(mixed, SECRET) == own

    for model in plain, mixed:
        model.remove("second")
    mixed.remove(SECRET)
    assert stored(tmp_path / "mixed") == stored(tmp_path / "plain")


def test_it_gains_as_a_shared_domain_does_and_keeps_its_answers(model_copy):
    model = Model.open(model_copy)
    model.learn("phones", rows("phones"), extract=False, epochs=2)
    shared = scores(model, "phones")
    model.rollback()
    assert "cameras" in model.learn("phones", rows("phones"), private=True, extract=False, epochs=2).like
    assert scores(model, "phones") == shared
    model.pin("phones")
    model.unpin("phones")
    model.remove("cameras")
    assert scores(Model.open(model_copy), "phones") == shared


def test_its_labels_are_in_no_table_of_the_others(model_copy, tmp_path):
    model = Model.open(model_copy)
    own = [replace(row, label=f"{SECRET}-{row.label}") for row in rows("phones")]
    model.learn(SECRET, own, private=True, extract=False, epochs=1)
    predict_file(model, toy_rows("phones", 8), out=tmp_path / "out.csv")
    assert SECRET not in (tmp_path / "out.csv").read_text()


def test_it_must_be_named_and_a_shared_domain_cannot_become_one(tmp_path, encoder_dir, model_copy):
    model = tiny_model(tmp_path / "new", encoder_dir)
    model.learn(SECRET, rows("phones"), private=True, extract=False, epochs=1)
    assert model.predict(toy_rows(count=1), SECRET)[0].domain == SECRET
    with pytest.raises(BertclError, match=r"private.*--domain"):
        model.predict(toy_rows(count=1))
    with pytest.raises(BertclError, match="cannot become private"):
        Model.open(model_copy).learn("cameras", toy_rows(), update=True, private=True)
