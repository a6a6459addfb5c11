"""A researcher's own method, with the mistakes that come with writing one."""

import pytest

from bertcl import BertclWarning
from bertcl.bench.result import load_results

METHOD = """
class Mine:
    def learn(self, domain, train, dev):
        pass

    def predict(self, domain, examples):
        return ["positive"] * len(examples)
"""


@pytest.fixture
def mine(tmp_path):
    def save(code):
        (tmp_path / "mine.py").write_text(code)
        return "--method", f"{tmp_path / 'mine.py'}:Mine"

    return save


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('"positive"', "0", ["gave '0'", "negative, neutral, positive"]),
        ("return ", "", ["gave 0 labels for 64 rows"]),
        ("pass", "open('absent.txt')", ["learning 'cameras'", 'mine.py", line 4', "FileNotFoundError"]),
        ("class Mine:", "class Mine:\n    def __init__(self, rate): ...", ["may take settings, seed and device"]),
    ],
)
def test_a_mistake_is_named(bench, mine, old, new, said):
    error = bench(*mine(METHOD.replace(old, new)), status=2).err
    assert all(words in error for words in said) and "own.py" not in error


@pytest.mark.parametrize(("old", "new", "said"), [("Mine", "Main", "no class 'Mine'"), ("pass", "(", "SyntaxError")])
def test_a_file_that_cannot_run_is_refused_before_any_work(bench, mine, tmp_path, old, new, said):
    assert said in bench("--method", "separate", *mine(METHOD.replace(old, new)), status=2).err
    assert not (tmp_path / "runs").exists()


def test_it_is_seeded_and_cannot_change_the_rows_of_later_runs(bench, mine, tmp_path):
    code = """
import random

class Mine:
    def __init__(self, seed, settings):
        self.count = seed + settings.batch_size

    def learn(self, domain, train, dev):
        assert train
        train.clear()

    def predict(self, domain, examples):
        return random.choices(["positive", "negative"], k=len(examples))

    def weight_count(self):
        return self.count
"""
    for out in ("runs", "again"):
        bench(*mine(code), "--order", "1,2", "--seed", 3, "--set", "batch_size=4", out=out)
    first, second = ({run.order: run for run in load_results(tmp_path / out)} for out in ("runs", "again"))
    assert first[1].answers == second[1].answers and first[2].parameters == 7


def test_an_edit_to_a_module_beside_it_makes_a_new_run_that_replaces_the_old(bench, mine, tmp_path):
    method = mine("import my_helper\n" + METHOD)
    (tmp_path / "my_helper.py").write_text("RATE = 1\n")
    bench(*method, "--order", "1,2")
    (tmp_path / "my_helper.py").write_text("RATE = 2\n")
    bench(*method, "--order", "2")
    with pytest.warns(BertclWarning, match="left out, for a newer run"):
        assert [run.order for run in load_results(tmp_path / "runs")] == [2]


def test_a_repeated_run_counts_once_and_other_domains_are_another_suite(bench, mine, tmp_path):
    bench(*mine(METHOD), "--domains", "cameras,hotels", "--no-matrix")
    bench(*mine(METHOD), "--domains", "cameras,hotels")
    bench(*mine(METHOD), "--domains", "cameras,phones")
    with pytest.warns(BertclWarning, match="left out"):
        runs = load_results(tmp_path / "runs")
    assert len(runs) == len({run.suite for run in runs}) == 2


@pytest.mark.filterwarnings("always::bertcl.BertclWarning")
def test_no_order_is_run_twice(bench, mine, tmp_path):
    bench(*mine(METHOD), "--order", "all")
    assert len({tuple(run.domains) for run in load_results(tmp_path / "runs")}) == 5
    said = bench(*mine(METHOD), "--order", "all", "--domains", "cameras,hotels", out="two")
    assert "is the same as order" in said.err
    assert len(load_results(tmp_path / "two")) == 2
