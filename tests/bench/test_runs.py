import json
from pathlib import Path

import pytest

from bertcl.bench import run as running
from bertcl.bench.methods import ABLATIONS, BASELINES, BCL
from bertcl.bench.result import load_results

EXAMPLE = Path(__file__).parents[2] / "examples" / "word_votes.py"


@pytest.mark.parametrize("method", [*ABLATIONS, *BASELINES, f"{EXAMPLE}:WordVotes"], ids=lambda name: Path(name).name)
def test_every_method_learns(bench, tmp_path, method):
    said = bench("--method", method, "--epochs", 8)
    (result,) = load_results(tmp_path / "runs")
    assert [len(row) for row in result.accuracy] == [1, 2, 3]
    assert sum(result.accuracy[-1]) / 3 > 0.6  # The commonest label scores 0.45.
    assert "final scores" in said.out and ("backward transfer" in said.out) == (method != "joint")
    assert "capsule_width=8" in result.preset and str(tmp_path.parent) not in result.model_dump_json()
    if method == "separate":
        assert result.accuracy[-1] == [row[-1] for row in result.accuracy]


def test_an_interrupted_run_resumes_to_the_same_result(bench, tmp_path, monkeypatch):
    bench("--epochs", 2, out="whole")
    learned, learn, ask = [], BCL.learn, running._ask

    def interrupt(*arguments):
        if learned == ["cameras", "hotels"]:
            raise KeyboardInterrupt
        return ask(*arguments)

    monkeypatch.setattr(BCL, "learn", lambda self, name, *rows: learned.append(name) or learn(self, name, *rows))
    monkeypatch.setattr(running, "_ask", interrupt)
    bench("--epochs", 2, status=130)
    bench("--epochs", 2)
    bench("--epochs", 2)
    assert learned == ["cameras", "hotels", "hotels", "phones"]
    (whole,), (resumed,) = load_results(tmp_path / "whole"), load_results(tmp_path / "runs")
    assert (resumed.accuracy, resumed.answers) == (whole.accuracy, whole.answers)


def test_a_method_with_settings_of_its_own_is_compared_with_bcl(bench, tmp_path):
    said = bench("--method", "bcl", "--method", "ewc ewc_strength=100", "--epochs", 1, "--domains", "cameras")
    strengths = {run.method: run.settings["ewc_strength"] for run in load_results(tmp_path / "runs")}
    assert strengths == {"bcl": 1, "ewc ewc_strength=100.0": 100} and "minus bcl" in said.out


def test_a_run_records_the_precision_of_its_own_method(bench, tmp_path):
    shared = "--set", "mixed_precision=true", "--epochs", 1, "--domains", "cameras"
    bench("--method", "separate mixed_precision=false", *shared)
    assert load_results(tmp_path / "runs")[0].machine.endswith("float32")


@pytest.mark.parametrize("method", ["separate", "joint"])
def test_baselines_get_the_augmented_rows_and_the_best_epoch_that_bcl_gets(bench, monkeypatch, method):
    taught = []

    def fit(learner, lower, dataset, epochs, generator, progress, dev):
        if dev:  # B-CL's units then learn alone.
            taught.append((len(dataset.rows), len(dev.rows)))

    monkeypatch.setattr("bertcl.training.trainer.fit", fit)
    changes = "--set", "contrasts=0.5", "--set", "best_epoch=true"
    bench("--method", "bcl", "--method", method, "--domains", "cameras", *changes)
    ours, theirs = taught
    assert min(ours[0], theirs[0]) > 70 and ours[1] == theirs[1] > 0


def test_extraction(bench, tmp_path):
    assert "exact-span F1" in bench("--task", "extraction", "--set", "min_steps=60").out
    (path,) = (tmp_path / "runs").glob("*.extraction.json")
    assert min(json.loads(path.read_text())["span_f1"].values()) > 0.8


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--method", "magic"], "mine.py:Mine"),
        (["--method", "ewc strength=2"], "no setting 'strength'"),
        (["--order", "9"], "Choose 1 to 5"),
        (["--domains", "cars"], "It has: cameras"),
    ],
)
def test_mistakes(bench, options, message):
    assert message in bench(*options, status=2).err
