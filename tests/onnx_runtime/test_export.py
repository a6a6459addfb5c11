import json
import os
import runpy
import subprocess
import sys

import onnx
import pytest
import transformers
from typer.testing import CliRunner

from bertcl import BertclError, Model
from bertcl.cli import app
from bertcl.onnx import export

FILES = ["config.json", "model.onnx", "predict.py", "tokenizer.json"]


def assert_matches(model, domain, folder, examples):
    predictor = runpy.run_path(str(folder / "predict.py"))["Predictor"]()
    items = [(each.text, each.aspect, each.start, each.end) for each in examples]
    expected = [pytest.approx(answer.scores, abs=1e-4) for answer in model.predict(examples, domain)]
    assert predictor(items) == expected
    assert [predictor([item])[0] for item in items] == expected


@pytest.mark.parametrize("domain", ["cameras", "phones"])
def test_the_export_answers_as_the_library_alone_and_in_a_batch(variant, domain, examples, tmp_path):
    variant.export(domain, tmp_path / "out")
    onnx.checker.check_model(tmp_path / "out" / "model.onnx", full_check=True)
    assert_matches(variant, domain, tmp_path / "out", examples)


@pytest.mark.parametrize("activation", ["gelu_new", "relu"])
def test_other_activations(model_dir, examples, tmp_path, activation):
    model = with_activation(model_dir, activation)
    model.export("hotels", tmp_path / "out")
    assert_matches(model, "hotels", tmp_path / "out", examples)


def test_an_unknown_activation_is_refused_and_nothing_is_left(model_dir, tmp_path):
    with pytest.raises(BertclError, match="activation"):
        with_activation(model_dir, "mish").export("hotels", tmp_path / "out")
    assert not list(tmp_path.iterdir())


def with_activation(model_dir, name):
    model = Model.open(model_dir)
    for layer in model._engine().backbone.encoder.layers:
        object.__setattr__(layer, "activation", transformers.activations.ACT2FN[name])
    return model


def test_weights_too_large_for_one_file_go_beside_it(model_dir, examples, tmp_path, monkeypatch):
    monkeypatch.setattr(export, "_LARGEST_FILE", 0)
    Model.open(model_dir).export("hotels", tmp_path)
    assert (tmp_path / "model.onnx.data").is_file()
    assert_matches(Model.open(model_dir), "hotels", tmp_path, examples)


def test_the_command_writes_an_example_that_runs_without_torch_or_bertcl(model_dir, tmp_path):
    out = tmp_path / "new" / "out"
    result = CliRunner().invoke(app, ["export", str(model_dir), "--domain", "hotels", "--out", str(out)])
    assert result.exit_code == 0
    assert sorted(file.name for file in out.iterdir()) == FILES

    for name in ("torch", "bertcl", "transformers", "onnx"):
        (tmp_path / f"{name}.py").write_text("raise ImportError")
    command = [sys.executable, out / "predict.py", "the room is lovely", "room"]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONPATH": str(tmp_path)})
    (expected,) = Model.open(model_dir).predict([("the room is lovely", "room")], "hotels")
    assert json.loads(printed) == pytest.approx(expected.scores, abs=1e-4)


@pytest.mark.parametrize("out", ["", "notes.txt", "notes.txt/inside"])
def test_files_are_never_written_over(model_dir, tmp_path, out):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(BertclError, match=r"never written over|Cannot write"):
        Model.open(model_dir).export("hotels", tmp_path / out)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_a_file_that_appears_during_the_export_is_kept(model_dir, tmp_path, monkeypatch):
    (out := tmp_path / "out").mkdir()
    monkeypatch.setattr(onnx, "save_model", lambda *_, **__: (out / "config.json").write_text("mine"))
    with pytest.raises(BertclError, match="Cannot write"):
        Model.open(model_dir).export("hotels", out)
    assert [file.read_text() for file in tmp_path.rglob("*.*")] == ["mine"]
