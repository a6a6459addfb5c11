"""Rewrite the tables in docs/results.md from the result files under results/.

python benchmarks/tables.py [--check]
"""

import json
import re
import sys
from itertools import groupby
from pathlib import Path
from statistics import fmean

from bertcl.bench.result import load_results
from bertcl.bench.summary import HEADINGS, PUBLISHED, summarise

ROOT = Path(__file__).parents[1]
PAGE, RESULTS = ROOT / "docs" / "results.md", ROOT / "results"


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def polarity():
    sections = []
    for (suite, preset), group in groupby(summarise(load_results(RESULTS)), lambda each: (each.suite, each.preset)):
        group = list(group)
        shown = [name for name in HEADINGS if any(name in each.metrics for each in group)]
        rows = [
            [
                f"`{each.method}`",
                ", ".join(str(run.order) for run in each.runs),
                *(each.metrics.get(name, "") for name in shown),
                f"{each.parameters / 1e6:.1f}M",
            ]
            for each in group
        ]
        sections += [
            f"### {suite}, `{preset}`",
            table(["method", "orders", *map(HEADINGS.get, shown), "weights"], rows),
        ]
        if gaps := [[f"`{one.method}`", one.pairs, *one.differences.values()] for one in group if one.differences]:
            sections.append(table(["minus `bcl`", "shared orders", "accuracy (95%)", "macro-F1 (95%)"], gaps))
    return "\n\n".join(sections)


def published():
    return table(
        ["method", "accuracy", "macro-F1"], [[name, f"{a:.2f}", f"{f:.2f}"] for name, (a, f) in PUBLISHED.items()]
    )


def extraction():
    rows = []
    for run in (json.loads(path.read_text(encoding="utf-8")) for path in sorted(RESULTS.glob("*.extraction.json"))):
        scores = run["span_f1"]
        f1 = scores["XuSemEval14_rest"], scores["XuSemEval14_laptop"], fmean(scores.values())
        rows.append([f"`{run['preset']}`", len(scores), *(f"{100 * x:.1f}" for x in f1), f"{run['seconds'] / 60:.0f}"])
    return table(["preset", "domains learned", "restaurant", "laptop", "mean of all", "minutes"], rows)


if __name__ == "__main__":
    old = new = PAGE.read_text(encoding="utf-8")
    for make in (polarity, published, extraction):
        start, end = f"<!-- {make.__name__} -->", f"<!-- /{make.__name__} -->"
        new = new.replace(re.search(f"{start}.*{end}", new, re.DOTALL)[0], f"{start}\n{make()}\n{end}")
    if "--check" in sys.argv and new != old:
        sys.exit("docs/results.md does not match results/. Run: python benchmarks/tables.py")
    PAGE.write_text(new, encoding="utf-8") if new != old else None
