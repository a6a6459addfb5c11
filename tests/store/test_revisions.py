"""Revisions stay until they are pruned, and damage stops only what needs the damaged file."""

import json
import shutil
from pathlib import Path

import pytest
from tiny import scores, toy_rows

from bertcl import BertclError, Model, ModelError
from bertcl.store import Folder

GOLDEN = Path(__file__).parents[1] / "golden" / "format-1"


def numbers(model):
    return [each.number for each in model.history()]


def file_of(folder, key, revision=None):
    return folder / "parts" / f"{Folder(folder).load(revision).memory.parts[key].digest}.safetensors"


def own_file(folder, domain):
    return file_of(folder, f"own/{Folder(folder).load().domains[domain].task}")


def test_no_change_deletes_a_revision_and_a_rollback_follows_the_changes(command, model_copy):
    model = Model.open(model_copy)
    undone = scores(model, "hotels")
    model.rollback()
    for _ in range(6):
        model.pin("cameras")
        model.unpin("cameras")
    assert numbers(model) == list(range(15))
    assert scores(Model.open(model_copy, revision=2), "hotels") == undone
    model.rollback(3)
    said = command("rollback", model_copy).out
    assert "back at revision 1" in said and "revision 2" not in said
    command("rollback", model_copy, "--to", 3)
    said = command("rollback", model_copy, "--to", 2).out
    assert "Undid revision 3 (pin cameras).\nRestored revision 2 (learn hotels)." in said


def test_prune_frees_what_only_old_revisions_use(command, model_copy):
    model, own = Model.open(model_copy), own_file(model_copy, "cameras")
    model.pin("hotels")
    pinned = scores(model, "hotels")
    model.remove("cameras")
    assert model.prune() == [] and model.prune(2) == [0, 1, 2] and own.exists()
    assert "deleted: 3. Kept: 4." in command("prune", model_copy, "--keep", 1).out
    assert not own.exists() and [path.name for path in (model_copy / "revisions").iterdir()] == ["4.json"]
    assert scores(Model.open(model_copy), "hotels") == pinned
    with pytest.raises(BertclError, match="1 or more"):
        model.prune(0)


def test_prune_keeps_the_current_revision_and_no_number_is_used_again(model_copy):
    model = Model.open(model_copy)
    model.rollback()
    assert model.prune(1) == [0, 2]
    model.pin("cameras")
    model.rollback()
    assert (numbers(model), model.revision) == ([1, 3], 1)


@pytest.mark.parametrize("harm", [lambda path: path.write_bytes(path.read_bytes()[:99]), Path.unlink])
def test_a_damaged_part_stops_only_the_domains_that_read_it(command, model_copy, harm):
    before = scores(Model.open(model_copy), "cameras")
    harm(own_file(model_copy, "hotels"))
    said = command("info", model_copy)
    assert [line.split()[0] for line in said.out.splitlines() if "damaged" in line] == ["hotels"]
    assert "--to 1`" in said.err and "'hotels'" in said.err and "'cameras'" not in said.err

    model = Model.open(model_copy)
    assert scores(model, "cameras") == before
    with pytest.raises(ModelError, match=r"last sound revision is 1\..*'hotels'"):
        scores(model, "hotels")
    with pytest.raises(ModelError, match="Nothing was pruned"):
        model.prune(1)
    model.pin("cameras")
    assert "'hotels'" in command("rollback", model_copy).err
    command("remove", model_copy, "hotels")
    assert json.loads(command("info", model_copy, "--json").out)["damage"] is None
    assert scores(Model.open(model_copy), "cameras") == before


def test_a_damaged_manifest_names_the_last_sound_revision(command, model_copy):
    (model_copy / "revisions" / "2.json").write_text("{")
    assert "--to 1`" in command("info", model_copy, status=2).err
    command("rollback", model_copy)
    assert Model.open(model_copy).prune() == [2]


def test_a_reader_does_not_take_up_a_revision_that_is_half_copied(model_copy):
    writer = Model.open(model_copy)
    writer.rollback()
    reader = Model.open(model_copy)
    writer.rollback(2)
    own_file(model_copy, "hotels").unlink()
    with pytest.raises(ModelError, match="is damaged"):
        reader.refresh()
    assert reader.revision == 1


def test_damage_to_any_part_of_format_1_leaves_the_model_open(tmp_path):
    folder, outcomes = shutil.copytree(GOLDEN / "model", tmp_path / "model"), set()
    for digest in json.loads((folder / "revisions" / "6.json").read_text())["parts"].values():
        path = (folder / "parts" / f"{digest}.safetensors").rename(tmp_path / "aside")
        outcomes.add(tuple(name for name, its in Model.open(folder).domains.items() if its.damaged))
        path.rename(folder / "parts" / f"{digest}.safetensors")
    assert {("cameras",), ("hotels",)} <= outcomes


def test_a_score_that_later_domains_may_have_moved_is_out_of_date(command):
    first, second = (command("info", GOLDEN / "model", "--revision", number).out for number in (1, 6))
    assert "out of date" not in first and "% to " in first
    assert "out of date" in next(line for line in second.splitlines() if line.startswith("cameras"))


def test_a_score_has_its_interval_and_does_not_outlive_an_update(command, model_copy, few_probes):
    model = Model.open(model_copy)
    score = model.domain("hotels").held_out
    assert score.rows < 15 and score.accuracy_interval.low < score.accuracy - 0.15
    assert score.summary in command("info", model_copy).out and score.summary in (model_copy / "README.md").read_text()
    model.learn("hotels", toy_rows("hotels", 2), update=True, extract=False, epochs=1)
    assert (score := model.domain("hotels").held_out) is None or score.stale
