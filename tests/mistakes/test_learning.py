"""Nothing wrong is learned silently."""

import csv
import json
import shutil
import warnings
from dataclasses import replace
from pathlib import Path

import pytest
from tiny import OPINIONS, never_distinct, save_rows, scores, tiny_model, toy_rows

from bertcl import BertclWarning, DataError, Model, ModelError
from bertcl.output.schema import DOUBT_COLUMNS
from bertcl.store import Folder

GOLDEN = Path(__file__).parents[1] / "golden" / "format-1"
BRIEF = {"epochs": 1, "extract": False}


@pytest.mark.parametrize("typo", ["postive", "Positve", "nuetral"])
def test_a_near_miss_of_a_label_stops_an_update(command, tmp_path, model_copy, typo):
    (sheet := tmp_path / "one.csv").write_text(f"text,aspect,label\nThe bed was lovely.,bed,{typo}\n")
    update = ["learn", model_copy, sheet, "--domain", "cameras", "--update", "--no-extract", "--epochs", 1]
    assert f'new label, give --labels "{typo}={typo}"' in command(*update, status=2).err
    assert Model.open(model_copy).revision == 2
    command(*update, "--labels", f"{typo}={typo}")
    assert typo in Model.open(model_copy).domain("cameras").labels


def test_a_label_that_is_close_on_purpose_is_learned(model_copy):
    model, row = Model.open(model_copy), toy_rows()[0]
    model.learn("hotels", [replace(row, label="happy")], update=True, **BRIEF)
    with pytest.raises(DataError, match="typo of 'happy'"):
        model.learn("hotels", [replace(row, label="hapy")], update=True, **BRIEF)
    model.learn("hotels", [replace(each, label="unhappy") for each in toy_rows(count=12)], update=True, **BRIEF)
    assert {"happy", "unhappy"} < set(model.domain("hotels").labels)


def test_an_update_warns_of_rows_that_contradict_each_other(model_copy):
    rows = [("the bed", "bed", "positive"), ("the bed", "bed", "negative")]
    with pytest.warns(BertclWarning, match="conflicting labels"):
        Model.open(model_copy).learn("hotels", rows, update=True, **BRIEF)


@pytest.mark.parametrize("rate", [0.5, 2])
def test_training_that_diverges_moves_no_other_domain(model_copy, rate):
    model, before = Model.open(model_copy), Folder(model_copy).load().memory
    answers = [scores(model, name) for name in ("cameras", "hotels")]
    with pytest.warns(BertclWarning, match="diverged.*no other domain was moved.*rollback"):
        learned = model.learn("phones", toy_rows("phones"), extract=False, learning_rate=rate, epochs=4)
    assert (learned.like, learned.changed) == ({}, {})
    assert [scores(model, name) for name in ("cameras", "hotels")] == answers
    assert before.tasks.items() < Folder(model_copy).load().memory.tasks.items()


def test_training_that_learns_nothing_says_so_and_moves_no_other_domain(model_copy):
    model, rows = Model.open(model_copy), [replace(row, text="the lens", aspect="lens") for row in toy_rows()]
    answers = [scores(model, name) for name in ("cameras", "hotels")]
    with pytest.warns(BertclWarning, match="learned nothing.*gets 50% of its own rows right"):
        model.learn("same", rows, **BRIEF)
    assert [scores(model, name) for name in ("cameras", "hotels")] == answers


def test_an_update_that_diverges_says_so_and_its_remedy_works(model_copy):
    model, rows = Model.open(model_copy), toy_rows()
    answers, accuracy = scores(model, "cameras"), model.evaluate(rows, "cameras").accuracy
    with pytest.warns(BertclWarning, match="diverged.*rollback"):
        model.learn("cameras", rows, update=True, learning_rate=20, **BRIEF)
    assert model.evaluate(rows, "cameras").accuracy < accuracy - 0.15
    model.rollback()
    assert scores(model, "cameras") == answers


def test_sound_training_is_not_doubted(model_copy):
    model = Model.open(model_copy)
    with warnings.catch_warnings(action="error", category=BertclWarning):
        model.learn("phones", toy_rows("phones"), extract=False, epochs=4)
    assert model.evaluate(toy_rows("phones", seed=1), "phones").accuracy > 0.9


def test_the_change_in_other_domains_that_is_reported_is_the_one_in_their_answers(tmp_path, encoder_dir, monkeypatch):
    model, rows = tiny_model(tmp_path, encoder_dir, units=0), toy_rows("phones", labels=tuple(OPINIONS))
    with never_distinct():
        model.learn("cameras", toy_rows("cameras"), extract=False, epochs=20)
    rows = [replace(row, label="negative") if row.label == "neutral" else row for row in rows]
    monkeypatch.setattr("bertcl.training.outcome._COMPARED_ROWS", len(rows))
    monkeypatch.setattr("bertcl.training.outcome._LARGE_CHANGE", 0.05)  # A tiny model's domains move little.
    before = {name: model.predict(rows, name) for name in model.domains}
    with pytest.warns(BertclWarning, match="other domains changed.*rollback") as said:
        changed = model.learn("phones", rows, extract=False, epochs=8).changed
    for name, answers in before.items():
        moved = [old.label != new.label for old, new in zip(answers, model.predict(rows, name), strict=True)]
        assert changed[name] == pytest.approx(sum(moved) / len(rows), abs=0.025)
        assert (f"{changed[name]:.0%} of those of {name!r}" in str(said[-1].message)) == (changed[name] > 0.05)


def sheet_of(path, domains, columns=DOUBT_COLUMNS):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, columns, extrasaction="ignore")
        writer.writeheader()
        rows = zip(toy_rows(count=len(domains)), domains, strict=True)
        writer.writerows(
            {"text": row.text, "aspect": row.aspect, "label": row.label, "domain": its} for row, its in rows
        )
    return path


def test_an_update_takes_its_own_domains_rows_from_our_sheet(tmp_path, model_copy):
    model = Model.open(model_copy)
    with pytest.warns(BertclWarning, match="2 of the 5 rows.*filed under cameras, and are left out"):
        sheet = sheet_of(tmp_path / "d.csv", ["hotels", "cameras", "", "cameras", "hotels"])
        assert model.learn("hotels", sheet, update=True, **BRIEF).rows == 3
    with pytest.raises(DataError, match="none under 'hotels'"):
        model.learn("hotels", sheet_of(tmp_path / "d.csv", ["cameras"]), update=True)


def test_a_users_own_file_teaches_no_domain_the_rows_of_another(tmp_path, model_copy):
    own = sheet_of(tmp_path / "own.csv", ["hotels", "cameras", "shops"], ["text", "aspect", "label", "domain"])
    with pytest.warns(BertclWarning, match="are left out"):
        assert Model.open(model_copy).learn("hotels", own, update=True, **BRIEF).rows == 2


@pytest.mark.parametrize("name", ["Hotels", "hotel"])
def test_a_domain_that_is_nearly_a_known_one_is_a_warning(model_copy, name):
    with pytest.warns(BertclWarning, match="beside 'hotels'"):
        Model.open(model_copy).learn(name, toy_rows(count=8), **BRIEF)


def test_an_option_is_no_name_for_a_domain(command, tmp_path, model_copy):
    rows = save_rows(tmp_path / "rows.csv", toy_rows())
    assert "is an option" in command("learn", model_copy, rows, "--domain", "--update", status=2).err


def cased(encoder, folder):
    config = shutil.copytree(encoder, folder) / "tokenizer_config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"do_lower_case": False}))
    return folder


def test_an_encoder_that_normalises_differently_is_refused(tmp_path, encoder_dir):
    tiny_model(tmp_path / "model", encoder_dir)
    with pytest.raises(ModelError, match="treats case"):
        Model.open(tmp_path / "model", encoder=cased(encoder_dir, tmp_path / "cased")).embed(["lens"])


def test_an_old_model_warns_of_such_an_encoder_and_refuses_it_once_it_has_learned(tmp_path):
    folder, other = shutil.copytree(GOLDEN / "model", tmp_path / "model"), cased(GOLDEN / "encoder", tmp_path / "cased")
    with pytest.warns(BertclWarning, match="do_lower_case"):
        Model.open(folder, encoder=other).embed(["lens"])
    Model.open(folder, encoder=GOLDEN / "encoder").learn("more", toy_rows(count=8), **BRIEF)
    with pytest.raises(ModelError, match="treats case"):
        Model.open(folder, encoder=other).embed(["lens"])
