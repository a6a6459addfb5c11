"""The life of a domain: update, pin, unpin, remove and rollback."""

import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test
from tiny import ASPECTS, OPINIONS, scores, tiny_model, toy_rows

from bertcl import BertclError, Model, ModelError

BRIEF = {"epochs": 1, "extract_epochs": 1}


def answers(model):
    """Everything that each domain says about a few texts, apart from the revision's number."""
    texts = [row.text for row in toy_rows(count=4)]
    return {name: (scores(model, name), [a.aspects for a in model.analyze(texts, name)]) for name in model.domains}


def test_an_update_learns_a_new_label_and_leaves_the_others_alone(model_copy, few_probes):
    model = Model.open(model_copy)
    before, corrections = answers(model), toy_rows(count=36, labels=tuple(OPINIONS))
    learned = model.learn("cameras", corrections, update=True, epochs=10)
    assert (learned.rows, learned.changed) == (36, {})
    assert model.evaluate(corrections, "cameras").accuracy > 0.9
    assert model.evaluate(toy_rows(seed=1), "cameras").accuracy > 0.8
    assert answers(model)["hotels"] == before["hotels"]


def test_a_pinned_domain_refuses_changes_and_catches_up_when_unpinned(tmp_path, model_dir, model_copy):
    model, control = Model.open(model_copy), Model.open(shutil.copytree(model_dir, tmp_path / "control"))
    model.pin("cameras")
    before = scores(model, "cameras")
    for change in (lambda: model.learn("cameras", toy_rows(), update=True), lambda: model.remove("cameras")):
        with pytest.raises(BertclError, match=r"pinned.*unpin"):
            change()
    for each in (model, control):
        each.learn("phones", toy_rows("phones"), extract=False, epochs=2)
    assert scores(model, "cameras") == before != scores(control, "cameras")
    model.unpin("cameras")
    assert scores(model, "cameras") == scores(control, "cameras")


def test_an_earlier_revision_answers_but_cannot_change(model_copy):
    model, first = Model.open(model_copy), Model.open(model_copy, revision=1)
    with pytest.raises(ModelError, match="reading only"):
        first.pin("cameras")
    model.rollback()
    assert model.predict(toy_rows(), "cameras") == first.predict(toy_rows(), "cameras")
    model.pin("cameras")
    assert [revision.number for revision in model.history()] == [0, 1, 2, 3]
    model.rollback()
    model.rollback()
    with pytest.raises(ModelError, match="nothing to roll back"):
        model.rollback()


def test_random_lives(tmp_path, model_dir, few_probes):
    done = set()

    class Life(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.folder = shutil.copytree(model_dir, Path(tempfile.mkdtemp(dir=tmp_path)) / "model")
            self.model, self.count = Model.open(self.folder), 0
            self.now, self.pins, self.past = answers(self.model), {}, []

        def change(self, name, action):
            self.past = [*self.past, (self.now, dict(self.pins))]
            action()
            before, self.now = self.now, answers(self.model)
            done.add(name)
            return before

        def names(self, pinned):
            return [name for name in self.now if (name in self.pins) == pinned]

        @rule(kind=st.sampled_from(list(ASPECTS)), swapped=st.booleans())
        def learn(self, kind, swapped):
            self.count += 1
            rows = toy_rows(kind, count=32, seed=self.count)
            if swapped:
                rows = [replace(row, label=rows[index ^ 1].label) for index, row in enumerate(rows)]
            self.change("learn", lambda: self.model.learn(str(self.count), rows, **BRIEF))

        @precondition(lambda self: self.names(False))
        @rule(data=st.data())
        def update(self, data):
            name = data.draw(st.sampled_from(self.names(False)))
            before = self.change("update", lambda: self.model.learn(name, toy_rows(count=2), update=True, **BRIEF))
            assert self.now | {name: None} == before | {name: None}

        @precondition(lambda self: self.names(False))
        @rule(data=st.data())
        def pin(self, data):
            name = data.draw(st.sampled_from(self.names(False)))
            self.pins[name] = self.change("pin", lambda: self.model.pin(name))[name]

        @precondition(lambda self: self.pins)
        @rule(data=st.data())
        def unpin(self, data):
            name = data.draw(st.sampled_from(self.names(True)))
            self.change("unpin", lambda: self.model.unpin(name))
            del self.pins[name]

        @precondition(lambda self: self.names(False))
        @rule(data=st.data())
        def remove(self, data):
            name = data.draw(st.sampled_from(self.names(False)))
            before = self.change("remove", lambda: self.model.remove(name))
            assert self.now == {other: said for other, said in before.items() if other != name}

        @precondition(lambda self: self.past)
        @rule()
        def rollback(self):
            self.model.rollback()
            self.now, self.pins = self.past.pop()
            assert answers(self.model) == self.now
            done.add("rollback")

        @rule()
        def reopen(self):
            self.model = Model.open(self.folder)
            assert answers(self.model) == self.now

        @invariant()
        def pinned_answers_never_change(self):
            assert {name: self.now[name] for name in self.pins} == self.pins

    quick = settings(
        max_examples=5,
        stateful_step_count=20,
        derandomize=True,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(Life, settings=quick)
    assert done == {"learn", "update", "pin", "unpin", "remove", "rollback"}


def contrary(seed, count=6):
    """Rows that the model gets wrong, each with words of its own."""
    rows = toy_rows(count=count, seed=seed)
    other = {"positive": "negative", "negative": "positive"}
    return [
        replace(row, text=f"{row.text} {seed}{n} {'xyz'[n % 3]}", label=other[row.label]) for n, row in enumerate(rows)
    ]


def test_corrections_last_through_later_domains_updates_and_an_unpin(model_copy):
    model, first = Model.open(model_copy), contrary(1)
    assert model.evaluate(first, "cameras").accuracy < 0.5
    model.learn("cameras", first, update=True, extract=False)
    corrected = scores(model, "cameras", first)
    model.pin("cameras")
    assert model.learn("phones", toy_rows("phones"), extract=False).like.keys() >= {"cameras"}
    model.unpin("cameras")
    assert scores(model, "cameras", first) == corrected
    for seed in (2, 3):
        model.learn("cameras", contrary(seed), update=True, extract=False)
    assert Model.open(model_copy).evaluate([*first, *contrary(2), *contrary(3)], "cameras").accuracy == 1
    assert model.evaluate(toy_rows(seed=7), "cameras").accuracy > 0.8


@pytest.mark.usefixtures("few_probes")
def test_corrections_follow_an_update_that_retrains(tmp_path, encoder_dir, monkeypatch):
    monkeypatch.setattr("bertcl.training.protect._MARGIN", 0)  # It would draw all of a toy label's rows to one point.
    model, corrections = tiny_model(tmp_path, encoder_dir), [*contrary(1), *contrary(2), *contrary(3)]
    model.learn("cameras", toy_rows(), extract=False, epochs=8)
    model.learn("cameras", corrections, update=True, extract=False)
    model.learn("cameras", toy_rows(count=70, seed=4), update=True, extract=False, epochs=1)
    assert model.evaluate(corrections, "cameras").accuracy > 0.8


def test_a_row_that_is_corrected_again_takes_its_latest_label(model_copy):
    model, (row, _) = Model.open(model_copy), contrary(1, count=2)
    for label in ("positive", "negative", "positive"):
        model.learn("cameras", [replace(row, label=label)], update=True, extract=False)
        assert model.predict([row], "cameras")[0].label == label


def test_retraining_does_not_pile_up_units(model_copy):
    model = Model.open(model_copy)
    before = sum(model.domain("cameras").units.values())
    for seed in range(2):
        model.learn("cameras", toy_rows(count=64, seed=seed), update=True, extract=False, epochs=1)
    assert 0 < sum(model.domain("cameras").units.values()) <= before
