"""Rewrite the tables in docs/results.md from the result files under results/.

python benchmarks/tables.py [--check]
"""

import json
import re
import sys
from pathlib import Path
from statistics import fmean

from bertcl.bench.result import load_results
from bertcl.bench.summary import HEADINGS, PUBLISHED, summarise

ROOT = Path(__file__).parents[1]
PAGE, RESULTS = ROOT / "docs" / "results.md", ROOT / "results"
SHOWN = ("accuracy", "macro_f1", "backward_transfer", "worst_forgetting")


def table(header, rows):
    """Without the columns that are the same in every row, which the page says in words."""
    varied = [column for column in zip(header, *rows, strict=True) if len(set(column[1:])) > 1]
    first, *rest = ("| " + " | ".join(map(str, line)) + " |" for line in zip(*varied, strict=True))
    return "\n".join([first, "|---" * len(varied) + "|", *rest])


def scores(*folders):
    """Means over the orders, and the gap in accuracy to B-CL on the orders that both have."""
    rows = [
        [
            each.suite,
            f"`{each.preset.split()[0]}`",
            f"`{each.method}`",
            len(each.runs),
            *(f"{each.metrics[name].mean:.1f}" if name in each.metrics else "" for name in SHOWN),
            str(each.differences.get("accuracy", "")),
        ]
        for each in summarise([run for folder in folders for run in load_results(RESULTS / folder)])
    ]
    return table(["suite", "preset", "method", "orders", *map(HEADINGS.get, SHOWN), "minus `bcl` (95%)"], rows)


def polarity():
    return scores("0.2.0", "baselines")


def ablation():
    return scores("paper")


def earlier():
    return scores("0.1.0")


def published():
    return table(
        ["method", "accuracy", "macro-F1"], [[name, f"{a:.2f}", f"{f:.2f}"] for name, (a, f) in PUBLISHED.items()]
    )


def extraction():
    rows = []
    for run in (json.loads(path.read_text(encoding="utf-8")) for path in sorted(RESULTS.rglob("*.extraction.json"))):
        scores = run["span_f1"]
        f1 = scores["XuSemEval14_rest"], scores["XuSemEval14_laptop"], fmean(scores.values())
        rows.append([f"`{run['preset']}`", len(scores), *(f"{100 * x:.1f}" for x in f1), f"{run['seconds'] / 60:.0f}"])
    return table(["preset", "domains learned", "restaurant", "laptop", "mean of all", "minutes"], rows)


if __name__ == "__main__":
    old = new = PAGE.read_text(encoding="utf-8")
    for make in (polarity, published, ablation, earlier, extraction):
        start, end = f"<!-- {make.__name__} -->", f"<!-- /{make.__name__} -->"
        new = new.replace(re.search(f"{start}.*{end}", new, re.DOTALL)[0], f"{start}\n{make()}\n{end}")
    if "--check" in sys.argv and new != old:
        sys.exit("docs/results.md does not match results/. Run: python benchmarks/tables.py")
    PAGE.write_text(new, encoding="utf-8") if new != old else None
