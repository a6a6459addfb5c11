import csv
import math
import sys

import pytest
from typer.testing import CliRunner

from bertcl import BertclError
from bertcl.bench.report import curve
from bertcl.bench.result import Answers, Result
from bertcl.cli import app

ODD = r"_a$\frac$<b>&100%"
PAPERS = [f"Bing9domains_{number}" for number in range(19)]


def result(method, right, *, order=1, domains=("cameras", ODD), suite="shop"):
    """A run that gets `right` of ten rows right, in each domain and at each step."""
    matrix = [[right / 10] * step for step in range(1, len(domains) + 1)]
    answers = Answers.of(["positive"] * 10, ["positive"] * right + ["negative"] * (10 - right))
    return Result(
        suite=suite,
        preset="fast",
        method=method,
        order=order,
        seed=0,
        commit="c0ffee",
        machine="cpu",
        settings={},
        domains=list(domains),
        accuracy=matrix,
        macro_f1=matrix,
        seconds=[30] * len(domains),
        answers=dict.fromkeys(domains, answers),
    )


@pytest.fixture
def report(tmp_path):
    def write(name, *arguments, runs=None):
        for number, run in enumerate(runs or [result("bcl", 9), result("bcl", 7, order=2), result(ODD, 6)]):
            run.save(tmp_path / f"{number}.run.json")
        arguments = ["report", str(tmp_path), "--out", str(tmp_path / name), *arguments]
        assert CliRunner().invoke(app, arguments, catch_exceptions=False).exit_code == 0
        return (tmp_path / name).read_text(encoding="utf-8-sig", errors="replace")

    return write


def test_a_curve_is_the_mean_over_the_domains_so_far_and_then_over_runs():
    a, b = result("bcl", 0), result("bcl", 0)
    a.accuracy, b.accuracy = [[0.9], [0.8, 0.6]], [[0.5], [0.5, 0.7]]
    assert curve([a, b]) == pytest.approx([70, 65])
    b.accuracy[0] = [None]
    assert math.isnan(curve([a, b])[0])


def test_the_page_has_the_table_a_curve_and_a_matrix_for_each_method(report, parse):
    page = parse(report("page.html"))
    assert "bcl 2 80.00 ± 14.14" in page.text and "-30.00" in page.text
    assert "shop, preset fast, order 1" in page.text
    assert page.count("svg") == 3 and page.is_self_contained and not page.count("b")
    assert sum(piece == ODD for piece in page.pieces) == 7  # the table, the legend, a heading, and two axes twice
    assert "Published" not in page.text


def test_the_table_against_another_method(report):
    other, ours = csv.DictReader(report("table.csv", "--against", ODD).splitlines())
    assert (other["method"], other["accuracy_difference"], ours["against"]) == (ODD, "", ODD)
    assert [float(ours[name]) for name in ("runs", "paired_runs", "accuracy", "accuracy_difference")] == [2, 1, 80, 30]
    assert float(ours["accuracy_difference_low"]) < 30 < float(ours["accuracy_difference_high"])


def test_latex_is_escaped_and_its_rows_are_whole(report):
    lines = report("table.tex", runs=[result("bcl", 9, domains=PAPERS), result(ODD, 6, domains=PAPERS)]).splitlines()
    escaped = r"\_a\$\textbackslash{}frac\$\textless{}b\textgreater{}\&100\% & $1$ & $60.00$"
    assert any(line.startswith(escaped) for line in lines)
    rows = [line.count(" & ") for line in lines if " & " in line]
    assert rows == [7] * 10 and r"\begin{tabular}{lrrrrrrr}" in lines


@pytest.mark.parametrize(("suite", "shown"), [("asc19", True), ("asc19 (dev)", False), ("asc19 (500 rows)", False)])
def test_published_figures_stand_only_beside_the_papers_tasks(report, suite, shown):
    assert ("88.29" in report("table.csv", runs=[result("bcl", 9, domains=PAPERS, suite=suite)])) == shown


def test_published_figures_and_a_method_that_is_scored_only_at_the_end(report, parse):
    joint = result("joint", 9, domains=PAPERS)
    joint.accuracy[:-1] = [[None] * step for step in range(1, 19)]
    page = parse(report("page.html", runs=[joint]))
    assert "B-CL 88.29 81.40" in page.text and "joint 1 90.00" in page.text


def test_curves_are_of_the_order_with_the_most_whole_matrices(report, parse):
    runs = [result("bcl", 9), result("bcl", 7, order=2), result("ewc", 5), result("ewc", 5, order=2)]
    for run in (runs[0], *runs[2:]):
        run.accuracy = [[None], [0.5, 0.5]]
    assert "shop, preset fast, order 2" in parse(report("page.html", runs=runs)).text


def test_a_picture(report):
    assert report("curves.png")[1:4] == "PNG"


def test_only_pictures_need_matplotlib(report, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert "bcl" in report("table.csv")
    with pytest.raises(BertclError, match=r"\[report\]"):
        report("page.html")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["a.html", "--against", "ewc"], "takes one of: .*bcl"),
        (["a.html", "--revision", "1"], "is for a model"),
        (["a.pdf"], r"\.html for the page"),
        (["missing/a.tex"], "does not exist"),
        (["0.run.json"], "never written over"),
    ],
)
def test_mistakes(report, arguments, message):
    with pytest.raises(BertclError, match=message):
        report(*arguments)
