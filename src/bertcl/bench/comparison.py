"""The table of methods: as data, for the eye, and in LaTeX."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any

from bertcl.bench.summary import HEADINGS, PUBLISHED, Metrics, Summary

COMPARED = ("accuracy", "macro_f1")
PUBLISHED_PRESET = "published, bert-base"

_PAPERS_DOMAINS, _PAPERS_SOURCES = 19, ("Bing", "XuSemEval")
_IN_LATEX = (*COMPARED, "backward_transfer", "forward_transfer")
_LATEX = {character: f"\\{character}" for character in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # At the start of a row, these two would belong to the line break before them.
    "*": "{*}",
}


@dataclass(frozen=True)
class Comparison:
    """The methods that ran on one suite with one preset."""

    suite: str
    preset: str
    summaries: Sequence[Summary]

    @property
    def published(self) -> dict[str, tuple[float, float]]:
        """Empty unless these runs had the paper's tasks, whole, and were scored on their test sets."""
        domains = self.summaries[0].runs[0].domains
        is_papers = len(domains) == _PAPERS_DOMAINS and all(name.startswith(_PAPERS_SOURCES) for name in domains)
        return PUBLISHED if is_papers and not self.suite.endswith(("rows)", "dev)")) else {}


def parameters(summary: Summary) -> int | None:
    counts = [run.parameters for run in summary.runs if run.parameters is not None]
    return round(sum(counts) / len(counts)) if counts else None


def table_rows(comparisons: Sequence[Comparison], against: str) -> Iterator[dict[str, Any]]:
    """Scores in points. The published rows come last, and have their own preset."""
    for summary in (summary for each in comparisons for summary in each.summaries):
        row: dict[str, Any] = {name: getattr(summary, name) for name in ("suite", "preset", "method")}
        row["runs"] = len(summary.runs)
        for metric in fields(Metrics):
            spread = summary.metrics.get(metric.name)
            row |= {metric.name: spread and spread.mean, f"{metric.name}_sd": spread and spread.deviation}
        row |= {"parameters": parameters(summary), "against": against if summary.differences else None}
        row["paired_runs"] = summary.pairs
        for name in COMPARED:
            gap = summary.differences.get(name)
            row |= {f"{name}_difference": gap and gap.mean}
            row |= {f"{name}_difference_low": gap and gap.low, f"{name}_difference_high": gap and gap.high}
        yield {name: round(value, 4) if isinstance(value, float) else value for name, value in row.items()}
    for suite in dict.fromkeys(each.suite for each in comparisons if each.published):
        for method, (accuracy, f1) in PUBLISHED.items():
            yield {"suite": suite, "preset": PUBLISHED_PRESET, "method": method, "accuracy": accuracy, "macro_f1": f1}


def latex(comparisons: Sequence[Comparison], against: str) -> str:
    """A `tabular` for the booktabs package."""
    summaries = [one for each in comparisons for one in each.summaries]
    shown = [name for name in _IN_LATEX if any(name in one.metrics for one in summaries)]
    header = ["method", "runs", *(HEADINGS[name] for name in shown)]
    if any(one.differences for one in summaries):
        header += [*(f"{HEADINGS[name]} minus {against} (95%)" for name in COMPARED), "paired runs"]

    def heading(title: str) -> list[str]:
        return [r"\midrule", rf"\multicolumn{{{len(header)}}}{{l}}{{\emph{{{_escape(title)}}}}} \\"]

    def line(name: str, *numbers: object) -> str:
        cells = [f"${number}$".replace("±", r"\pm").replace(" (", r"\ (") if number else "" for number in numbers]
        return " & ".join([_escape(name), *cells, *[""] * (len(header) - 1 - len(cells))]) + r" \\"

    lines = [r"% Needs \usepackage{booktabs}.", rf"\begin{{tabular}}{{l{'r' * (len(header) - 1)}}}", r"\toprule"]
    lines.append(" & ".join(map(_escape, header)) + r" \\")
    for each in comparisons:
        lines += heading(f"{each.suite}, preset {each.preset}")
        for one in each.summaries:
            gaps = [*one.differences.values(), one.pairs] if one.differences else []
            lines.append(line(one.method, len(one.runs), *map(one.metrics.get, shown), *gaps))
    for suite in dict.fromkeys(each.suite for each in comparisons if each.published):
        lines += heading(f"{suite}, {PUBLISHED_PRESET}")
        lines += [line(method, None, *(f"{score:.2f}" for score in scores)) for method, scores in PUBLISHED.items()]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])


def _escape(text: str) -> str:
    return "".join(_LATEX.get(each, each) if each.isprintable() else " " for each in text)
