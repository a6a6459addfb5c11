import json
import os
import shutil
import subprocess
import sys

import pytest
from tiny import save_encoder, save_rows, scores, tiny_model, toy_rows

from bertcl import Analysis, Model
from bertcl.cluster.model_copy import ModelCopy

# Any use of a socket ends the process, so that no library can catch the failure and carry on.
OFFLINE = """
import os, sys
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and os._exit(9))
from bertcl.cli import main
main()
"""


def test_a_bundle_needs_nothing_outside_itself(command, tmp_path, encoder_dir, monkeypatch):
    model = tiny_model(tmp_path / "model", encoder := shutil.copytree(encoder_dir, tmp_path / "encoder"))
    model.learn("cameras", toy_rows(), epochs=1, extract=False)
    model.learn("client", toy_rows("phones"), private=True, epochs=1, extract=False)
    command("bundle", tmp_path / "model", "--out", tmp_path / "bundle", "--private", "client")
    assert "already exists" in command("bundle", tmp_path / "model", "--out", tmp_path / "bundle", status=2).err
    shutil.rmtree(encoder)
    monkeypatch.setenv("BERTCL_ENCODER", str(tmp_path / "another model's"))
    moved = (tmp_path / "bundle").rename(tmp_path / "moved")
    for copy in Model.open(moved), ModelCopy.pack(moved, None).unpack():
        assert (copy.revision, scores(copy, "cameras")) == (2, scores(model, "cameras"))
    more = save_rows(tmp_path / "more.csv", toy_rows("hotels"))
    command("learn", moved, more, "--domain", "hotels", "--epochs", 1, "--no-extract")
    command("bundle", moved, "--out", tmp_path / "again", "--revision", 2, "--private", "client")
    assert scores(Model.open(tmp_path / "again"), "client") == scores(model, "client")


def test_private_domains_stay_out_unless_they_are_named(command, tmp_path, model_copy):
    model, shared = Model.open(model_copy), {path.name for path in (model_copy / "parts").iterdir()}
    model.learn("zqclient", toy_rows("phones", 24), private=True, epochs=1, extract=False)
    assert "Left out the private domains 'zqclient'" in command("bundle", model_copy, "--out", tmp_path / "out").err
    assert not [path for path in (tmp_path / "out").rglob("*.*") if b"zqclient" in path.read_bytes()]
    assert {path.name for path in (tmp_path / "out" / "parts").iterdir()} <= shared
    assert scores(Model.open(tmp_path / "out"), None) == scores(model, None)
    assert "no private domain" in command("bundle", model_copy, "--out", tmp_path / "b", "--private", "x", status=2).err


def test_a_wrong_encoder_leaves_no_bundle(command, tmp_path, model_dir, monkeypatch):
    monkeypatch.setenv("BERTCL_ENCODER", str(save_encoder(tmp_path / "other", seed=1)))
    assert "other weights" in command("bundle", model_dir, "--out", tmp_path / "bundle", status=2).err
    assert [path.name for path in tmp_path.iterdir()] == ["other"]


def test_the_ready_model_runs_with_no_network_and_no_cache(command, tmp_path):
    command("bundle", "--out", tmp_path / "ready")
    question = ["--text", "The screen is beautiful, but the battery is terrible.", "--json"]
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("HF_", "TRANSFORMERS_"))}
    done = subprocess.run(
        [sys.executable, "-c", OFFLINE, "analyze", tmp_path / "ready", *question],
        env=environment | {"HF_HOME": str(tmp_path / "empty")},
        capture_output=True,
        check=True,
    )
    (expected,) = Model.ready().analyze(question[1])
    found = Analysis.from_json(json.loads(done.stdout))
    assert [(each.opinion, each.scores) for each in found.opinions] == [
        (each.opinion, pytest.approx(each.scores, abs=1e-5)) for each in expected.opinions
    ]
    assert found.opinions and found.domain == expected.domain
