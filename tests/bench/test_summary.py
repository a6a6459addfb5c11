"""Metrics, worked by hand."""

import runpy
import sys
from pathlib import Path

import pytest

from bertcl.bench.result import Answers, Result, load_results
from bertcl.bench.summary import metrics, pair_up, paired_bootstrap, summarise
from bertcl.evaluation.metrics import overlap, score

GOLD = list("ppppnn")


def result(method, accuracy, predicted=GOLD, order=1):
    names = ["a", "b", "c"]
    blank = {"suite": "s", "preset": "fast", "seed": 0, "commit": "", "machine": "", "settings": {}, "domains": names}
    answers = {name: Answers.of(GOLD, predicted) for name in names}
    return Result(
        **blank, method=method, order=order, accuracy=accuracy, macro_f1=accuracy, seconds=[60] * 3, answers=answers
    )


def test_accuracy_and_macro_f1():
    # p: 3 right of 4 wanted and 4 given. n: 1 of 2 and 1. x: given once and never wanted.
    scored = score(GOLD, list("pppxnp"))
    assert (scored.accuracy, scored.commonest) == (4 / 6, 4 / 6)
    assert scored.macro_f1 == pytest.approx((6 / 8 + 2 / 3 + 0) / 3)


def test_transfer_comes_from_the_matrix():
    run = result("bcl", [[0.8], [0.7, 0.6], [0.9, 0.55, 0.5]])
    found = metrics(run, [result("separate", [[0.8], [0.8, 0.5], [0.8, 0.5, 0.2]])])
    assert (found["accuracy"], found["minutes"], found["pooled_accuracy"]) == pytest.approx((65, 3, 100))
    transfer = found["backward_transfer"], found["worst_forgetting"], found["forward_transfer"]
    assert transfer == pytest.approx((2.5, 5, 20))


def test_a_method_that_is_not_continual_has_no_transfer():
    found = metrics(result("joint", [[None], [None, None], [0.9, 0.6, 0.6]]))
    assert found["accuracy"] == pytest.approx(70) and not found.keys() & {"backward_transfer", "forward_transfer"}


def test_the_bootstrap_is_paired():
    matrix = [[1], [1, 1], [1, 1, 1]]
    ours, worse = result("bcl", matrix, list("pppnnn")), result("other", matrix, list("ppnnnn"))
    same = paired_bootstrap([(ours, ours)])["accuracy"]
    assert (same.low, same.mean, same.high) == (0, 0, 0)
    gap = paired_bootstrap(pair_up([worse], [ours]))
    assert gap["accuracy"].low < gap["accuracy"].mean == pytest.approx(-100 / 6)
    assert gap["accuracy"].high <= 0
    assert gap["macro_f1"].mean == pytest.approx(100 * (2 / 3 - (6 / 7 + 4 / 5) / 2))
    unpaired = pair_up([result("other", matrix, order=2)], [ours])
    assert unpaired == [] and paired_bootstrap(unpaired) == {}


def test_spread_is_over_orders():
    (summary,) = summarise([result("bcl", [[x], [x, x], [x, x, x]], order=n) for n, x in enumerate((0.7, 0.8, 0.9))])
    assert str(summary.metrics["accuracy"]) == "80.00 ± 10.00"


def test_two_versions_of_a_preset_are_not_averaged(tmp_path):
    versions = [{"layers": 6}, {"layers": 6, "added_later": 1}, {"layers": None}]
    for order, settings in enumerate(versions):
        run = result("bcl", [[1], [1, 1], [1, 1, 1]], order=order)
        run.model_copy(update={"settings": settings}).save(tmp_path / f"{order}.run.json")
    counts = {summary.preset: len(summary.runs) for summary in summarise(load_results(tmp_path))}
    assert counts == {"fast layers=6": 2, "fast layers=None": 1}


def test_span_f1_wants_both_ends():
    assert overlap([[(0, 4), (5, 9)], []], [[(0, 4), (5, 8)], [(1, 2)]]).f1 == 2 * 1 / (2 + 3)


def test_the_docs_tables_are_those_of_the_result_files(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["tables.py", "--check"])  # It exits if they differ.
    runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "tables.py"), run_name="__main__")
