"""A model too large to hold reads what it is asked for, and no more."""

import subprocess
import sys
from pathlib import Path

import pytest
from tiny import scores, toy_rows

from bertcl import Model, ModelError
from bertcl.pipelines import predict_file
from bertcl.store import Folder, reader


@pytest.fixture
def parts_read(monkeypatch):
    """Makes every model a large one, and gives the checksums of the parts as they are read."""
    read, original = [], Path.read_bytes

    def read_bytes(path):
        read.extend([path.stem] * (path.suffix == ".safetensors" and path.parent.name == "parts"))
        return original(path)

    monkeypatch.setattr(reader, "HELD_PARTS", 6)
    monkeypatch.setattr(Path, "read_bytes", read_bytes)
    return read


def test_one_domain_reads_its_own_parts_only(model_dir, parts_read, tmp_path):
    model, memory = Model.open(model_dir), Folder(model_dir).load().memory
    assert model.names == ["cameras", "hotels"]
    assert not parts_read
    scores(model, "cameras")
    assert sorted(parts_read) == sorted(memory.parts[key].digest for key in memory.tasks[0].reads())
    predict_file(model, toy_rows(count=4), "cameras", out=tmp_path / "answers.csv", progress=lambda *_: None)
    assert memory.parts["own/2"].digest not in parts_read
    assert memory.parts["words/2"].digest not in parts_read


def test_it_answers_and_learns_as_a_small_one_does(model_dir, model_copy, monkeypatch):
    expected = scores(Model.open(model_dir), None)
    monkeypatch.setattr(reader, "HELD_PARTS", 2)
    model = Model.open(model_copy)
    assert scores(model, None) == expected
    model.learn("phones", toy_rows("phones"), extract=False)
    learned = scores(model, "phones")
    monkeypatch.undo()
    assert scores(Model.open(model_copy), "phones") == learned


def test_only_so_many_parts_stay_in_memory(model_dir, parts_read):
    parts = Folder(model_dir).load().memory.parts.values()
    for part in [*parts, *parts]:
        assert part.arrays
    assert len(parts_read) > len(parts)


def test_damage_is_caught_at_first_use(model_copy, parts_read):
    (model_copy / "parts" / f"{Folder(model_copy).load().memory.parts['own/2'].digest}.safetensors").write_text("{")
    model = Model.open(model_copy)
    assert scores(model, "cameras")
    with pytest.raises(ModelError, match="checksum"):
        scores(model, "hotels")


def test_a_reader_whose_parts_were_purged_is_told_to_open_it_again(model_copy, parts_read):
    model = Model.open(model_copy)
    Model.open(model_copy).remove("hotels", purge=True)
    with pytest.raises(ModelError, match="Open it again"):
        scores(model, "hotels")


@pytest.mark.parametrize(
    "arguments", [["--help"], ["info", Path(__file__).parents[1] / "golden" / "format-1" / "model"]]
)
def test_a_quick_command_does_not_import_torch(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "bertcl", *arguments]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "bertcl.cli" in imported
    assert "torch" not in imported
