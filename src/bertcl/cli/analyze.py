"""`bertcl analyze`"""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

import typer

from bertcl.cli import options
from bertcl.cli.terminal import progress_bar, say, say_chosen, say_json, say_table, shorten
from bertcl.data import InputRow, ReadOptions, stream_texts
from bertcl.errors import BertclError
from bertcl.output.pages import counted
from bertcl.output.results import Analysis
from bertcl.output.schema import analysis_json
from bertcl.pipelines import analyze_file
from bertcl.report import Finding, Findings


@options.with_reading_options
def analyze(
    model: options.ModelPath,
    file: options.OptionalFile = None,
    text: Annotated[str | None, typer.Option(help="One review, in place of a file.")] = None,
    domain: options.Domain = None,
    aspects: Annotated[str | None, typer.Option(metavar="A,B", help="Answer for these learned categories.")] = None,
    out: options.Out = None,
    as_json: options.Json = False,
    findings: Annotated[list[Path] | None, typer.Option(help="Write an .html page or a table. May repeat.")] = None,
    by: Annotated[str | None, typer.Option(metavar="COLUMN", help="Split the findings by this column.")] = None,
    min_confidence: options.MinConfidence = 0.0,
    int8: options.Int8 = False,
    revision: options.Revision = None,
    device: options.Device = None,
    *,
    reading: ReadOptions,
) -> None:
    """Find and judge the aspects of whole reviews. If a run that writes a file is cut short, run it again to resume."""
    says_findings = file and not (out or as_json)
    if by is not None and not (findings or says_findings):
        raise BertclError("--by splits the findings of a file. Add --findings PAGE.html, or leave out --by.")
    names = None if aspects is None else options.names(aspects)
    if names == []:
        raise BertclError("--aspects takes categories, as in --aspects delivery,price. `bertcl info` lists them.")
    opener, source = options.opener(model, revision, device), options.source(file, stream_texts, text=text)
    asked: dict = {"aspects": names, "int8": int8, "min_confidence": min_confidence, **(reading if file else {})}
    asked["on_answer"] = _say_json if as_json else None if out or file else _say
    with progress_bar("Analysing") as progress:
        found = analyze_file(
            opener, source, domain, out=out, findings=findings or (), by=by, progress=progress, **asked
        )
    if says_findings:
        say_findings(found)
        if domain is None:
            say_chosen(dict(found.domains.most_common()), found.unfamiliar)


def say_findings(findings: Findings) -> None:
    aspects, mentions = findings.count()
    say(f"{counted(findings.reviews, 'review')}, with {counted(mentions, 'mention')} of {counted(aspects, 'aspect')}.")
    _say_ranking("most mentioned", findings.ranked(15), findings.labels)
    if findings.is_polar:
        _say_ranking("most complained about", findings.ranked(5, complaints=True), findings.labels)
    sizes, left_out = findings.groups(12)
    for group, size in sizes.items():
        title = f"{findings.by} {shorten(group, 40)} ({counted(size, 'review')})"
        _say_ranking(title, findings.ranked(5, group=group), findings.labels)
    if left_out:
        say(f"\n--findings FILE.csv also has the {counted(left_out, 'smaller group')}.")


def _say_ranking(title: str, ranked: Iterable[Finding], labels: Sequence[str]) -> None:
    if rows := [(shorten(each.aspect, 40), each.mentions, *each.counts.values()) for each in ranked]:
        say()
        say_table([title, "mentions", *labels], rows, right=["mentions", *labels])


def _say_json(row: InputRow, analysis: Analysis | None) -> None:
    say_json(analysis_json(row, analysis))


def _say(_: InputRow, analysis: Analysis) -> None:
    for each in analysis.aspects:
        place = "" if each.start is None else f" [{each.start}:{each.end}]"
        say(f"{each.label:<8} {each.confidence:4.0%}  {shorten(each.aspect)}{place}")
    if not analysis.aspects:
        say("No aspect was found.")
    say(f"({', '.join((analysis.domain, *analysis.flags))})")
