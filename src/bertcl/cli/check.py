"""`bertcl check`: show how a file is understood."""

from dataclasses import asdict
from typing import Annotated

import typer

from bertcl.cli.options import File, Json, with_reading_options
from bertcl.cli.terminal import say, say_json, say_table, shorten
from bertcl.data import ReadOptions, Table, describe_reviews, read
from bertcl.data.audit import audit
from bertcl.data.overview import ReviewsInfo

_SHOWN_ROWS = 5
_SHOWN_LABELS = 20


@with_reading_options
def check(
    file: File,
    as_json: Json = False,
    reviews: Annotated[bool, typer.Option("--reviews", help="Read it as whole reviews, as `analyze` does.")] = False,
    *,
    reading: ReadOptions,
) -> None:
    """Show what is understood of a file, what is set aside, and what looks wrong."""
    if reviews:
        info = describe_reviews(file, **reading)
        if as_json:
            say_json(asdict(info))
        else:
            _describe_reviews(info)
        return
    table = read(file, **reading)
    warnings = [*table.notes, *audit(table)]
    if as_json:
        say_json(
            {
                "rows": len(table),
                "labels": dict(sorted(table.label_counts().items())),
                "set_aside": [{"line": row.line, "reason": row.reason, "label": row.label} for row in table.set_aside],
                "format": table.format,
                "encoding": table.encoding,
                "columns": table.columns,
                "texts_without_aspects": len(table.bare),
                "warnings": warnings,
            }
        )
        return
    _describe(table)
    if table.set_aside:
        say(f"\nSet aside: {len(table.set_aside):,}")
        for line in table.set_aside_summary():
            say(f"  {line}")
    for warning in warnings:
        say(f"\nWarning: {warning}")


def _describe(table: Table) -> None:
    counts = table.label_counts()
    labels = [f"{shorten(label, 30)} {count:,}" for label, count in counts.most_common(_SHOWN_LABELS)]
    if len(counts) > _SHOWN_LABELS:
        labels.append(f"and {len(counts) - _SHOWN_LABELS:,} more")
    facts = {
        "Format": ", ".join(filter(None, (table.format, table.encoding))),
        "Columns": ", ".join(f"{role} = {name}" for role, name in table.columns.items()),
        "Rows": f"{len(table):,}" + (f", and {len(table.bare):,} texts with no aspect" if table.bare else ""),
        "Labels": ", ".join(labels) or "none",
        "Categories": len({example.category for example in table.categories}),
    }
    _say_facts(facts)
    if table:
        say()
        first = zip(table.lines, table[:_SHOWN_ROWS], strict=False)
        rows = [(line, shorten(row.text), shorten(row.aspect, 30), shorten(row.label or "", 30)) for line, row in first]
        say_table(("line", "text", "aspect", "label"), rows)


def _describe_reviews(info: ReviewsInfo) -> None:
    counts = {"empty": info.empty, "duplicate": info.duplicates} | ({"broken": info.broken} if info.broken else {})
    _say_facts(
        {
            "Format": ", ".join(filter(None, (info.format, info.encoding))),
            "Columns": ", ".join(shorten(name, 40) for name in info.columns),
            "Rows": f"{info.rows:,} ({', '.join(f'{count:,} {kind}' for kind, count in counts.items())})",
        }
    )
    for note in info.notes:
        say(note)
    for text in info.first:
        say()
        for line in text.splitlines()[:_SHOWN_ROWS]:
            say(f"  {shorten(line, 110)}")


def _say_facts(facts: dict[str, object]) -> None:
    for name, fact in facts.items():
        if fact:
            say(f"{name + ':':<12}{fact}")
