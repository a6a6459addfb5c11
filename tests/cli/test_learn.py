import json
import os
import signal
import subprocess
import sys
from dataclasses import replace

import pytest
from tiny import quick_options, save_rows, scores, toy_rows

from bertcl import Model
from bertcl.store import Folder


@pytest.fixture
def phones(tmp_path):
    return save_rows(tmp_path / "phones.csv", toy_rows("phones"))


def test_learn_creates_the_model_and_ends_with_a_held_out_score(command, tmp_path, phones, encoder_dir):
    said = command("learn", tmp_path / "new", phones, "--domain", "phones", "--epochs", 2, *quick_options(encoder_dir))
    assert "to find its aspects in" in said.out
    assert "had not yet seen" in said.out.splitlines()[-1] and "commonest label" in said.out.splitlines()[-1]
    info = Model.open(tmp_path / "new").domain("phones")
    assert info.rows == 96 and 0 < info.held_out.rows < 20


def test_a_saved_model_gains_a_domain(command, tmp_path, model_copy, phones):
    dev = save_rows(tmp_path / "dev.csv", toy_rows("hotels"))
    arguments = ["learn", model_copy, phones, "--domain", "phones", "--preset", "fast", "--dev", dev, "--json"]
    learned = json.loads(command(*arguments, "--no-extract", "--epochs", 1).out)
    assert (learned["rows"], learned["held_out"]["rows"], learned["extraction_seconds"]) == (96, 96, None)
    assert list(Model.open(model_copy).domains) == ["cameras", "hotels", "phones"]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", [], "empty"),
        ("text,label\ngreat,positive\npoor,negative\n", [], "aspect"),
        ("text,aspect,label\nthe lens,lens,positive\n", [], "another label"),
        (None, ["--set", "learning_rate=1e30"], "not finite"),
        (None, ["--set", "colour=red"], "no setting 'colour'"),
        (None, ["--preset", "quick"], "preset"),
        (None, ["--device", "tpu"], "cpu"),
    ],
)
def test_a_mistake_exits_with_2_and_leaves_no_trace(
    command, tmp_path, model_copy, encoder_dir, phones, content, options, message
):
    if content is not None:
        phones.write_text(content)
    for folder in (model_copy, tmp_path / "new"):
        said = command("learn", folder, phones, "--domain", "x", *quick_options(encoder_dir), *options, status=2)
        assert message in said.err
    assert Model.open(model_copy).revision == 2
    assert not (tmp_path / "new").exists()


@pytest.mark.skipif(os.name == "nt", reason="Windows has no SIGINT for another process")
def test_ctrl_c_exits_cleanly(model_copy, phones):
    script = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler);"
        "from bertcl.cli import main, terminal; terminal._SECONDS_BETWEEN_LOG_LINES = 0; main()"
    )
    arguments = ["learn", model_copy, phones, "--domain", "phones", "--epochs", "2000"]
    with subprocess.Popen([sys.executable, "-c", script, *arguments], stderr=subprocess.PIPE, text=True) as process:
        assert "polarity" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 130
    model = Model.open(model_copy)
    model.pin("hotels")
    assert list(model.domains) == ["cameras", "hotels"]


def test_the_models_own_answers_are_not_taken_for_the_truth(command, tmp_path, model_dir, phones):
    command("predict", model_dir, phones, "--out", answers := tmp_path / "answers.csv")
    assert "--label-column input_label" in command("eval", model_dir, answers, status=2).err
    own = command("eval", model_dir, answers, "--label-column", "input_label", "--domain", "cameras")
    assert own == command("eval", model_dir, phones, "--domain", "cameras")


def test_standard_input_is_not_written_over(command, model_dir, phones, monkeypatch):
    with phones.open() as file:
        monkeypatch.setattr(sys, "stdin", file)
        assert "also the input" in command("predict", model_dir, "-", "--out", phones, status=2).err


def test_the_life_of_a_domain(command, model_copy):
    command("pin", model_copy, "hotels")
    assert "pinned" in next(line for line in command("info", model_copy).out.splitlines() if line.startswith("hotels"))
    assert "unpin" in command("remove", model_copy, "hotels", status=2).err
    command("unpin", model_copy, "hotels")
    assert "taught the other domains remains" in command("remove", model_copy, "hotels").out
    assert "one of: 0, 1, 2, 3, 4" in command("rollback", model_copy, "--to", 9, status=2).err
    assert "back at revision 4" in command("rollback", model_copy).out
    info = json.loads(command("info", model_copy, "--json").out)
    assert [(each["name"], each["pinned"]) for each in info["domains"]] == [("cameras", False), ("hotels", False)]
    assert [each["change"] for each in info["revisions"] if each["current"]] == ["unpin hotels"]


def test_rollback_recovers_from_a_damaged_revision(command, model_copy):
    first = scores(Model.open(model_copy, revision=1), "cameras")
    command("pin", model_copy, "hotels")
    (model_copy / "parts" / f"{Folder(model_copy).load().memory.parts['own/2'].digest}.safetensors").write_text("{")
    assert "--to 1" in command("info", model_copy).err
    command("rollback", model_copy, "--to", 1)
    assert scores(Model.open(model_copy), "cameras") == first
    assert "cameras" in command("info", model_copy).out


@pytest.mark.filterwarnings("default::bertcl.BertclWarning")
@pytest.mark.parametrize("options", [("--domain", "phones"), ("--domain", "cameras", "--update")])
def test_two_labels_for_one_row_are_named(command, model_copy, tmp_path, options):
    rows = toy_rows(count=8, seed=5)
    file = save_rows(tmp_path / "rows.csv", [*rows, replace(rows[0], label="positive")])
    told = command("learn", model_copy, file, *options, "--epochs=1", "--no-extract").err
    assert "'negative' on line 2" in told and "'positive' on line 10" in told
