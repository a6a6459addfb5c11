"""The table of methods: as data, for the eye, and in LaTeX."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from bertcl.bench.summary import COMPARED, HEADINGS, PUBLISHED, Summary

_PUBLISHED_PRESET = "published, bert-base"
_PAPERS_DOMAINS = 19
_PAPERS_SOURCES = ("Bing", "XuSemEval")  # How the authors' names for their domains begin.
_NOT_IN_LATEX = ("pooled accuracy", "pooled macro-F1", "worst forgetting", "minutes", "M weights")  # A paper is narrow.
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
    against: str

    @property
    def title(self) -> str:
        return f"{self.suite}, preset {self.preset}"

    @property
    def cells(self) -> dict[str, dict[str, str]]:
        """Each method's figures as they are shown, by heading. One that it lacks is empty."""
        rows = {}
        for one in self.summaries:
            row: dict[str, object] = {"runs": len(one.runs)} | {HEADINGS[name]: one.metrics[name] for name in COMPARED}
            row |= {f"{HEADINGS[name]} minus {self.against} (95%)": one.differences.get(name) for name in COMPARED}
            row["paired runs"] = one.pairs
            row |= {heading: one.metrics.get(name) for name, heading in HEADINGS.items()}
            row["M weights"] = one.parameters and f"{one.parameters / 1e6:.2f}"
            rows[one.method] = {heading: str(cell or "") for heading, cell in row.items()}
        return rows

    @property
    def published(self) -> dict[str, dict[str, str]]:
        """As `cells`. Empty unless these runs had the paper's tasks, whole, and were scored on their test sets."""
        domains = self.summaries[0].runs[0].domains
        is_papers = len(domains) == _PAPERS_DOMAINS and all(name.startswith(_PAPERS_SOURCES) for name in domains)
        if not is_papers or self.suite.endswith(("rows)", "dev)")):
            return {}
        return {name: {"accuracy": f"{right:.2f}", "macro-F1": f"{f1:.2f}"} for name, (right, f1) in PUBLISHED.items()}


def columns(*comparisons: Comparison) -> list[str]:
    """The headings under which some method has a figure."""
    rows = [row for each in comparisons for row in each.cells.values()]
    return [heading for heading in rows[0] if any(row[heading] for row in rows)]


def table_rows(comparisons: Sequence[Comparison], against: str) -> Iterator[dict[str, Any]]:
    """Scores in points. The published rows come last, and have their own preset."""
    for summary in (summary for each in comparisons for summary in each.summaries):
        row: dict[str, Any] = {name: getattr(summary, name) for name in ("suite", "preset", "method")}
        row["runs"] = len(summary.runs)
        for name in HEADINGS:
            spread = summary.metrics.get(name)
            row |= {name: spread and spread.mean, f"{name}_sd": spread and spread.deviation}
        row |= {"parameters": summary.parameters, "against": against if summary.differences else None}
        row["paired_runs"] = summary.pairs
        for name in COMPARED:
            gap = summary.differences.get(name)
            row |= {f"{name}_difference": gap and gap.mean}
            row |= {f"{name}_difference_low": gap and gap.low, f"{name}_difference_high": gap and gap.high}
        yield {name: round(value, 4) if isinstance(value, float) else value for name, value in row.items()}
    for suite in dict.fromkeys(each.suite for each in comparisons if each.published):
        for method, (accuracy, f1) in PUBLISHED.items():
            yield {"suite": suite, "preset": _PUBLISHED_PRESET, "method": method, "accuracy": accuracy, "macro_f1": f1}


def latex(comparisons: Sequence[Comparison]) -> str:
    """A `tabular` for the booktabs package."""
    shown = [heading for heading in columns(*comparisons) if heading not in _NOT_IN_LATEX]
    sections = {each.title: each.cells for each in comparisons}
    sections |= {f"{each.suite}, {_PUBLISHED_PRESET}": each.published for each in comparisons if each.published}
    lines = [r"% Needs \usepackage{booktabs}.", rf"\begin{{tabular}}{{l{'r' * len(shown)}}}", r"\toprule"]
    lines.append(" & ".join(map(_escape, ["method", *shown])) + r" \\")
    for title, rows in sections.items():
        lines += [r"\midrule", rf"\multicolumn{{{len(shown) + 1}}}{{l}}{{\emph{{{_escape(title)}}}}} \\"]
        for method, row in rows.items():
            cells = [row.get(heading, "").replace("±", r"\pm").replace(" (", r"\ (") for heading in shown]
            lines.append(" & ".join([_escape(method), *(cell and f"${cell}$" for cell in cells)]) + r" \\")
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])


def _escape(text: str) -> str:
    return "".join(_LATEX.get(each, each) if each.isprintable() else " " for each in text)
