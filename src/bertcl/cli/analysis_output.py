"""An analysed review as JSON, as rows of a table and for the eye, and the findings in a terminal."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from typing import Any

from bertcl.cli.columns import passed_through
from bertcl.cli.terminal import say, say_table, shorten
from bertcl.data import Row
from bertcl.report import Finding, Findings
from bertcl.report.pages import counted
from bertcl.results import Analysis

COLUMNS = ("review_number", "text", "domain", "aspect", "start", "end", "label", "confidence")

_OWN_NAMES = frozenset({*COLUMNS, "aspects", "revision", "flags", "error"})
_RANKED, _COMPLAINTS, _GROUPS, _RANKED_IN_GROUP = 15, 5, 12, 5


def json_row(row: Row, analysis: Analysis | None) -> dict[str, Any]:
    if analysis:
        cells = asdict(analysis)
    else:
        cells = {"text": row.text, "domain": None, "aspects": [], "revision": None, "flags": [], "error": row.error}
    return cells | passed_through(row.columns, _OWN_NAMES)


def table_rows(number: int, row: Row, analysis: Analysis | None, labels: Sequence[str]) -> Iterator[dict[str, Any]]:
    """A row for each aspect, with a column for each label's score. A review with no aspect still gets one."""
    review = json_row(row, analysis)
    for aspect in review.pop("aspects") or [{"scores": {}}]:
        scores = aspect.pop("scores")
        yield {
            "review_number": number,
            **aspect,
            "confidence": scores.get(aspect.get("label"), max(scores.values(), default=None)),
            **{f"score_{label}": scores.get(label) for label in labels},
            **dict.fromkeys(("revision", "flags", "error")),
            **review,
            "flags": "; ".join(review["flags"]),
        }


def say_analysis(analysis: Analysis) -> None:
    for each in analysis.aspects:
        place = "" if each.start is None else f" [{each.start}:{each.end}]"
        say(f"{each.label:<8} {each.confidence:4.0%}  {shorten(each.aspect)}{place}")
    if not analysis.aspects:
        say("No aspect was found.")
    say(f"({', '.join((analysis.domain, *analysis.flags))})")


def say_findings(findings: Findings) -> None:
    aspects, mentions = findings.count()
    say(f"{counted(findings.reviews, 'review')}, with {counted(mentions, 'mention')} of {counted(aspects, 'aspect')}.")
    _say_ranking("most mentioned", findings.ranked(_RANKED), findings.labels)
    if findings.is_polar:
        _say_ranking("most complained about", findings.ranked(_COMPLAINTS, complaints=True), findings.labels)


def say_groups(findings: Findings) -> None:
    sizes, left_out = findings.groups(_GROUPS)
    for group, size in sizes.items():
        title = f"{findings.by} {shorten(group, 40)} ({counted(size, 'review')})"
        _say_ranking(title, findings.ranked(_RANKED_IN_GROUP, group=group), findings.labels)
    if left_out:
        say(f"\n--findings FILE.csv also has the {counted(left_out, 'smaller group')}.")


def _say_ranking(title: str, ranked: Iterable[Finding], labels: Sequence[str]) -> None:
    if rows := [(shorten(each.aspect, 40), each.mentions, *each.counts.values()) for each in ranked]:
        say()
        say_table([title, "mentions", *labels], rows, right=["mentions", *labels])
