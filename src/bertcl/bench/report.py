"""The report on benchmark runs."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING

import numpy as np

from bertcl.bench import comparison
from bertcl.bench.comparison import Comparison
from bertcl.bench.result import Result, load_results
from bertcl.bench.summary import OURS, summarise
from bertcl.core.errors import BertclError
from bertcl.core.pages import write_page
from bertcl.output.files import replacing
from bertcl.report.target import write_report

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MATRIX_TITLES = ("after learning", "tested on", "accuracy (%)")


def report_runs(place: Path, out: Path, against: str | None = None) -> None:
    """Compare the finished runs in a folder or a file. `against` is the method that differences are taken from."""
    results = load_results(place)
    methods = sorted({run.method for run in results})
    if against is not None and against not in methods:
        raise BertclError(f"{place} has no finished run of {against!r}. --against takes one of: {', '.join(methods)}.")
    reference = against or OURS
    groups = groupby(summarise(results, reference), lambda summary: (summary.suite, summary.preset))
    comparisons = [Comparison(*key, list(summaries), reference) for key, summaries in groups]
    comparisons.sort(key=lambda each: (not each.published, -len(each.summaries)))
    if out.suffix.lower() == ".tex":
        with replacing(out) as partial:
            partial.write_text(comparison.latex(comparisons), encoding="utf-8")
        return
    write_report(
        out,
        page=lambda path: _write_page(path, comparisons, reference),
        picture=lambda: _curves(comparisons[0]),
        rows=lambda: comparison.table_rows(comparisons, reference),
    )


def curve(runs: Sequence[Result]) -> list[float]:
    """After each domain, the mean accuracy on those so far, in points. NaN where some run did not score them all."""
    steps = zip(*(run.accuracy for run in runs), strict=False)
    return [100 * fmean(np.array(row, dtype=float).mean() for row in rows) for rows in steps]


def _write_page(path: Path, comparisons: Sequence[Comparison], against: str) -> None:
    from bertcl.report.figures import heatmap, inline

    sections = []
    for each in comparisons:
        # Of each method, a run in one common order if it has one, and then the run that was scored most often.
        order = _shared_orders(each)[0]
        shown = [
            max(summary.runs, key=lambda run: (run.order == order, np.isfinite(_matrix(run)).sum()))
            for summary in each.summaries
        ]
        low = min(90, 10 * (min(np.nanmin(_matrix(run)) for run in shown) // 10))
        maps = [(run, inline(heatmap(_matrix(run), run.domains, run.domains, _MATRIX_TITLES, low))) for run in shown]
        sections.append((each, inline(_curves(each)), maps))
    write_page(path, "runs.html", sections=sections, against=against, columns=comparison.columns)


def _shared_orders(each: Comparison) -> list[int]:
    """Those in which the most methods have a whole matrix. Midway, a score depends on which domains came first."""
    having = defaultdict(list)
    for one in each.summaries:
        for order in {run.order for run in one.runs}:
            is_whole = any(np.isfinite(curve([run])).all() for run in one.runs if run.order == order)
            having[order].append((one.method, is_whole))
    best = max(having.values(), key=lambda methods: (sum(whole for _, whole in methods), len(methods)))
    return sorted(order for order, methods in having.items() if methods == best)


def _curves(each: Comparison) -> "Figure":
    """A method with no whole matrix in the shared orders gets only its last score."""
    from bertcl.report.figures import curves

    shown, lines = _shared_orders(each), {}
    for one in each.summaries:
        runs = [run for run in one.runs if run.order in shown]
        line = curve(runs or one.runs)
        lines[one.method] = line if runs and np.isfinite(line).all() else [np.nan] * (len(line) - 1) + line[-1:]
    orders = f"order{'s' * (len(shown) > 1)} {', '.join(map(str, shown))}"
    return curves(lines, f"{each.title}, {orders}")


def _matrix(run: Result) -> np.ndarray:
    """-> [domains, domains], in points, with NaN where nothing was measured"""
    return 100 * np.array([row + [None] * (len(run.domains) - len(row)) for row in run.accuracy], dtype=float)
