"""The shared weights learn first, and the protected units after them."""

from dataclasses import replace

import pytest
import torch
from tiny import save_rows, tiny_model, toy_rows

from bertcl import Model, samples
from bertcl.core.presets import preset
from bertcl.store import Folder
from bertcl.store.memory import Task
from bertcl.training import protect
from bertcl.training.plan import Probe, plan_polarity, split_epochs

pytestmark = pytest.mark.filterwarnings("ignore::bertcl.BertclWarning")  # Toy rows repeat.

LABELS = ("negative", "positive")
PARENT = Task(id=0, labels=LABELS, offsets=(0, 0), route=(0,), coupling=(1,), lenders=(0,), evidence=200)


def planned(start, found, **changes):
    return plan_polarity(found, [PARENT], LABELS, 200, preset("fast", start=start, **changes))


@pytest.mark.parametrize(
    ("found", "distinct"),
    [
        (Probe(), True),
        (Probe({0: 0.0}, PARENT), True),
        (Probe({0: 1.0}, PARENT, 0.25), True),
        (Probe({0: 1.0}, PARENT, 0.2), False),
    ],
    ids=["no parent", "a parent with other labels", "a poor parent", "a good parent"],
)
@pytest.mark.parametrize("start", ["nothing", "ready"])
def test_only_a_task_that_its_parent_mostly_gets_right_is_left_to_move(start, found, distinct):
    assert planned(start, found).distinct == distinct


@pytest.mark.parametrize(
    ("start", "changes", "epochs"), [("nothing", {}, (3, 2)), ("ready", {}, (1, 4)), ("ready", {"units": 0}, (4, 0))]
)
def test_how_four_epochs_are_split(start, changes, epochs):
    assert split_epochs(4, planned(start, Probe({0: 1.0}, PARENT, 0.1), **changes).protecting) == epochs


def test_what_is_passed_on_owes_nothing_to_the_units(tmp_path, encoder_dir, monkeypatch):
    def learned(name):
        tiny_model(tmp_path / name, encoder_dir).learn("cameras", toy_rows(), extract=False, epochs=2)
        return Folder(tmp_path / name).load().memory

    one = learned("one")
    monkeypatch.setattr(protect, "_MARGIN", 0)
    other = learned("other")
    assert one.parts["units/0"].digest != other.parts["units/0"].digest
    assert one.parts["capsule/0"].digest == other.parts["capsule/0"].digest
    assert torch.equal(one.tensors("own/0")["head_weight"], other.tensors("own/0")["head_weight"])


@pytest.mark.parametrize("has_dev", [False, True])
def test_held_out_rows_are_scored_and_then_learned_but_dev_rows_never_are(model_copy, monkeypatch, has_dev):
    model, train = Model.open(model_copy), toy_rows()
    odd = [replace(row, label="negative") for row in toy_rows("hotels", count=24)]
    monkeypatch.setattr("bertcl.training.domain.hold_out", lambda *_: (train, odd))
    rows, dev = (train, odd) if has_dev else (train + odd, None)
    learned = model.learn("client", rows, dev=dev, extract=False, epochs=20)
    assert learned.held_out.accuracy < 0.8
    assert model.evaluate(odd, "client").accuracy == (learned.held_out.accuracy if has_dev else 1)


def test_units_whose_steps_drown_the_states_start_again(model_copy, monkeypatch):
    def accuracy(name):
        model = Model.open(model_copy)
        model.learn(name, toy_rows(seed=1), extract=False, epochs=4)
        return model.evaluate(toy_rows(seed=2), name).accuracy

    monkeypatch.setattr(protect, "_RATE", 300)
    monkeypatch.setattr(protect, "_RETRY", 0.002)
    assert accuracy("again") > 0.9
    monkeypatch.setattr(protect, "_MOST_LOST", 32)
    assert accuracy("drowned") < 0.7


def test_the_margin_does_not_make_answers_surer(tmp_path, encoder_dir):
    model, rows = tiny_model(tmp_path, encoder_dir), toy_rows()
    model.learn("cameras", rows, extract=False, epochs=20)
    assert Folder(tmp_path).load().memory.tasks[0].temperature > 1.2
    assert 0.85 < max(answer.confidence for answer in model.predict(rows)) < 0.995


def test_a_correction_spares_other_rows_though_the_margin_has_drawn_them_together(model_copy, tmp_path, monkeypatch):
    monkeypatch.setattr(samples, "DOMAINS", {"toys": save_rows(tmp_path / "toys.csv", toy_rows(count=47, seed=3))})
    model, rows = Model.open(model_copy), toy_rows(count=48, seed=1)
    odd = [replace(row, text=f"{row.text} x y z", label="negative") for row in rows[1:8:2]]
    model.learn("cameras", odd, update=True, extract=False)
    assert model.evaluate(odd, "cameras").accuracy == 1
    assert model.evaluate(rows, "cameras").accuracy > 0.9
