import json
import os
import re
import runpy
import subprocess
import sys
import tomllib
from pathlib import Path

import onnx
import onnx_ir
import pytest
import torch
from packaging.requirements import Requirement
from tiny import toy_rows

import bertcl
from bertcl import BertclError, Example, Model

FILES = ["bertcl_runtime", "config.json", "model.onnx", "predict.py", "tokenizer.json"]


def assert_matches(model, domain, folder, examples, within=1e-4):
    predictor = runpy.run_path(str(folder / "predict.py"))["Predictor"]()
    items = [(each.text, each.aspect, each.start, each.end) for each in examples]
    expected = [pytest.approx(answer.scores, abs=within) for answer in model.predict(examples, domain)]
    assert predictor(items) == expected
    assert [predictor([item])[0] for item in items] == expected


def traced(folder):
    return torch.onnx.ONNXProgram(onnx_ir.load(folder / "model.onnx"), None)


def test_the_export_answers_as_the_library_alone_and_in_a_batch(model_dir, exported, examples):
    onnx.checker.check_model(exported / "model.onnx", full_check=True)
    assert_matches(Model.open(model_dir), "hotels", exported, examples)


def test_the_graph_and_the_config_are_as_the_docs_describe_them(exported):
    session = runpy.run_path(str(exported / "predict.py"))["Predictor"]().session
    ranks = {"input_ids": 2, "attention_mask": 2, "token_type_ids": 2, "read_mask": 3}
    inputs = {each.name: (each.type, len(each.shape)) for each in session.get_inputs()}
    assert inputs == {name: ("tensor(int64)", rank) for name, rank in ranks.items()}
    assert [each.name for each in session.get_outputs()] == ["probabilities", "logits"]
    keys = "domain revision labels layout max_tokens cls_id sep_id mask_id unknown_id"
    keys += " ids_before_aspect ids_after_aspect"
    assert set(keys.split()) <= json.loads((exported / "config.json").read_text("utf-8")).keys()


def test_no_file_holds_a_path_of_the_machine(model_dir, exported, encoder_dir):
    places = [Path(bertcl.__file__).parent, Path(torch.__file__).parent, model_dir, encoder_dir, exported.parent]
    files = [file for file in exported.rglob("*") if file.is_file() and file.suffix != ".pyc"]
    assert not [(file.name, place) for file in files for place in places if bytes(place) in file.read_bytes()]


def test_the_oldest_torch_that_we_allow_takes_names_for_dynamic_shapes():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))["project"]
    needs = map(Requirement, [*project["dependencies"], *project["optional-dependencies"].get("train", ())])
    assert "2.6.0" not in next(each.specifier for each in needs if each.name == "torch")


def test_other_encoders_and_layouts_with_weights_too_large_for_one_file(variant, examples, tmp_path, monkeypatch):
    monkeypatch.setattr("bertcl.export.graph._LARGEST_FILE", 0)
    variant.export("phones", tmp_path)
    assert (tmp_path / "model.onnx.data").is_file()
    assert_matches(variant, "phones", tmp_path, examples)


def test_int8_is_quiet_and_close(model_dir, exported, examples, tmp_path, capfd, monkeypatch):
    monkeypatch.setattr("bertcl.export.graph.trace", lambda *_: traced(exported))  # It would give the same graph again.
    Model.open(model_dir).export("hotels", tmp_path, int8=True)
    assert capfd.readouterr() == ("", "")
    assert sorted(file.name for file in tmp_path.iterdir()) == FILES
    assert "MatMulInteger" in {node.op_type for node in onnx.load(tmp_path / "model.onnx").graph.node}
    assert_matches(Model.open(model_dir), "hotels", tmp_path, examples[16:], within=0.1)


def test_the_example_runs_without_torch_or_bertcl(model_dir, exported, tmp_path):
    assert sorted(file.name for file in exported.iterdir()) == FILES
    imports = re.findall(r"^(?:from|import) (\w+)", "".join(map(Path.read_text, exported.rglob("*.py"))), re.MULTILINE)
    assert set(imports) - sys.stdlib_module_names == {"bertcl_runtime", "numpy", "onnxruntime", "tokenizers"}
    for name in ("torch", "bertcl", "transformers", "onnx"):
        (tmp_path / f"{name}.py").write_text("raise ImportError")
    command = [sys.executable, exported / "predict.py", "the room is lovely", "room"]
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
    monkeypatch.setattr("bertcl.export.folder.write_graph", lambda *_, **__: (out / "config.json").write_text("mine"))
    with pytest.raises(BertclError, match="Cannot write"):
        Model.open(model_dir).export("hotels", out)
    assert [file.read_text() for file in tmp_path.rglob("*.*")] == ["mine"]


@pytest.mark.usefixtures("shared_encoder")
def test_a_domain_on_the_ready_model_with_its_corrections(tmp_path, examples):
    model, correction = Model.create(tmp_path / "model", device="cpu"), Example("the zoom is great", "zoom", "negative")
    model.learn("cameras", toy_rows(count=16), min_steps=2, extract=False)
    model.learn("cameras", [correction], update=True, extract=False)
    assert model.predict([correction])[0].label == "negative"
    model.export("cameras", tmp_path / "out")
    headed = Example("Cons: the parking is outside", "parking")
    assert_matches(model, "cameras", tmp_path / "out", [correction, headed, *examples[:16]], within=1e-3)
