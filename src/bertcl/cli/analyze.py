"""`bertcl analyze`"""

from pathlib import Path
from typing import Annotated

import typer

from bertcl.cli import options
from bertcl.cli.findings import say_alerts, say_findings, tell_hints
from bertcl.cli.terminal import progress_bar, say, say_chosen, say_json, shorten, tell
from bertcl.core.errors import BertclError, DataError
from bertcl.core.review import Review
from bertcl.data import ReadOptions, stream_texts
from bertcl.output.schema import review_json
from bertcl.pipelines import analyze_file
from bertcl.report.dates import DateOrder


@options.with_reading_options
def analyze(
    first: options.OptionalModel = None,
    file: options.OptionalFile = None,
    text: Annotated[str | None, typer.Option(help="One review, in place of a file.")] = None,
    domain: options.Domain = None,
    aspects: Annotated[str | None, typer.Option(metavar="A,B", help="Use these names as the topics.")] = None,
    topics: Annotated[str | None, typer.Option(metavar="SHEET", help="Sort by your own topics and examples.")] = None,
    save_topics: Annotated[Path | None, typer.Option(metavar="SHEET", help="Write the topics, to edit.")] = None,
    baseline: Annotated[
        str | None, typer.Option(metavar="SUMMARY.json", help="Keep an earlier summary's topics, and compare.")
    ] = None,
    alert: Annotated[bool, typer.Option("--alert", help="Exit with 1 on harm, or a new or worse problem.")] = False,
    out: options.Out = None,
    as_json: options.Json = False,
    findings: Annotated[list[Path] | None, typer.Option(help="Write an .html page or a table. May repeat.")] = None,
    summary: Annotated[Path | None, typer.Option(metavar="FILE.json", help="Write the findings as JSON.")] = None,
    label_studio: options.LabelStudio = None,
    by: Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="Compare its groups. May repeat.")] = None,
    date: Annotated[str | None, typer.Option(metavar="COLUMN", help="Find what changed, and since when.")] = None,
    date_order: Annotated[DateOrder | None, typer.Option(help="The order of day, month and year.")] = None,
    as_of: Annotated[str | None, typer.Option(metavar="DAY|COLUMN", help="What '2 days ago' counts from.")] = None,
    stars: Annotated[str | None, typer.Option(metavar="COLUMN", help="Find what costs the most stars.")] = None,
    keep_personal: Annotated[
        bool, typer.Option("--keep-personal", help="Do not mask e-mail addresses and phone, card or account numbers.")
    ] = False,
    no_quotes: Annotated[bool, typer.Option("--no-quotes", help="Give the findings' figures alone.")] = False,
    min_confidence: options.MinConfidence = 0.0,
    int8: options.Int8 = False,
    preset: options.ReadyPreset = None,
    revision: options.Revision = None,
    device: options.Device = None,
    ray: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Analyse a folder on a Ray cluster.")] = None,
    *,
    reading: ReadOptions,
) -> None:
    """Find what reviews complain of and praise. If a run that writes a file is cut short, run it again to resume."""
    model, file = options.model_and_file(first, file, preset, is_typed=text is not None)
    says_findings = file and not as_json and (findings or summary or baseline or not (out or label_studio))
    columns = {"by": by, "date": date, "date_order": date_order, "as_of": as_of, "stars": stars}
    if any(columns.values()) and not (findings or summary or says_findings):
        raise BertclError(
            "--by, --date and --stars are for the findings of a file. Add --findings PAGE.html, or leave them out."
        )
    names = None if aspects is None else options.names(aspects)
    if names == []:
        raise BertclError("--aspects takes categories or topics, as in --aspects delivery,price.")
    opener, source = options.opener(model, revision, device), options.source(file, stream_texts, text=text)
    asked: dict = {"aspects": names, "int8": int8, "min_confidence": min_confidence, **(reading if file else {})}
    asked["on_answer"] = _say_json if as_json else None if out or file else _say
    asked |= {"out": out, "findings": findings or (), "summary": summary, "keep": bool(says_findings or alert)}
    asked |= {"keep_personal": keep_personal, "quotes": not no_quotes, **columns}
    asked |= {"topics": topics, "save_topics": save_topics, "baseline": baseline}
    with progress_bar("Analysing") as progress:
        found = analyze_file(opener, source, domain, label_studio=label_studio, ray=ray, progress=progress, **asked)
    if says_findings:
        say_findings(found.summary())
        if domain is None and (len(found.domains) > 1 or found.unfamiliar):
            say_chosen(dict(found.domains.most_common()), found.unfamiliar)
    if says_findings or findings or summary:
        tell_hints(found.summary())
    if alert and not found.reviews:
        raise DataError("--alert has no review to look at. Check the export.")
    if alert and (alerts := found.summary()["alerts"]):
        if not says_findings:
            say_alerts(alerts, tell)
        raise typer.Exit(1)


def _say_json(review: Review) -> None:
    say_json(review_json(review))


def _say(review: Review) -> None:
    is_named = any(each.start is None for each in review.aspects)
    for opinion in () if is_named else review.opinions:
        about = f"{shorten(opinion.aspect)} [{opinion.aspect_start}:{opinion.aspect_end}]: " if opinion.aspect else ""
        trait = f" (harm: {opinion.harm})" if opinion.harm else " (request)" if opinion.request else ""
        say(f"{opinion.label:<8} {opinion.confidence:4.0%}  {about}{shorten(opinion.opinion)}{trait}")
    for each in review.aspects:
        if is_named or all(opinion.aspect_start != each.start for opinion in review.opinions):
            place = "" if each.start is None else f" [{each.start}:{each.end}]"
            say(f"{each.label:<8} {each.confidence:4.0%}  {shorten(each.aspect)}{place}")
    if not (review.aspects or review.opinions):
        say("No aspect or opinion was found.")
    say(f"({', '.join((review.domain, *review.flags))})")
