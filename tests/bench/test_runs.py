import json
from pathlib import Path

import pytest
from tiny import OPINIONS, quick_options, save_rows, toy_rows

from bertcl.bench import run as running
from bertcl.bench.methods import ABLATIONS, BASELINES, BCL
from bertcl.bench.result import load_results

EXAMPLE = Path(__file__).parents[2] / "examples" / "word_votes.py"


@pytest.fixture
def bench(command, tmp_path, encoder_dir):
    for name, labels in (
        ("cameras", ["negative", "positive"]),
        ("hotels", list(OPINIONS)),
        ("phones", list(OPINIONS)[:2]),
    ):
        for seed, split in enumerate(("train", "test")):
            save_rows(tmp_path / "data" / name / f"{split}.csv", toy_rows(name, 64, labels, seed))

    def run(*options, out="runs", status=0):
        fixed = ["--data", tmp_path / "data", "--out", tmp_path / out, "--order", 0, *quick_options(encoder_dir)]
        return command("bench", *fixed, *options, status=status)

    return run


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

    def interrupt(method, domain):
        if learned == ["cameras", "hotels"]:
            raise KeyboardInterrupt
        return ask(method, domain)

    monkeypatch.setattr(BCL, "learn", lambda self, name, *rows: learned.append(name) or learn(self, name, *rows))
    monkeypatch.setattr(running, "_ask", interrupt)
    bench("--epochs", 2, status=130)
    bench("--epochs", 2)
    bench("--epochs", 2)
    assert learned == ["cameras", "hotels", "hotels", "phones"]
    (whole,), (resumed,) = load_results(tmp_path / "whole"), load_results(tmp_path / "runs")
    assert (resumed.accuracy, resumed.answers) == (whole.accuracy, whole.answers)


def test_extraction(bench, tmp_path):
    assert "exact-span F1" in bench("--task", "extraction", "--set", "min_steps=60").out
    (path,) = (tmp_path / "runs").glob("*.extraction.json")
    assert min(json.loads(path.read_text())["span_f1"].values()) > 0.8


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--method", "magic"], "mine.py:Mine"),
        (["--method", f"{EXAMPLE}:Missing"], "no class 'Missing'"),
        (["--order", "9"], "Choose 1 to 5"),
        (["--domains", "cars"], "It has: cameras"),
    ],
)
def test_mistakes(bench, options, message):
    assert message in bench(*options, status=2).err
