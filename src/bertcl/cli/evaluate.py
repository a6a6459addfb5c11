"""`bertcl eval`, and how a comparison of two revisions is shown."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer

from bertcl.cli import options
from bertcl.cli.terminal import say, say_chosen, say_json, say_table, shorten, tell
from bertcl.core.errors import BertclError
from bertcl.core.results import Change, Overlap
from bertcl.core.scores import Assessment, Comparison
from bertcl.data import ReadOptions
from bertcl.data.spans import subject
from bertcl.pipelines import evaluate_file

_SHOWN_ROWS = 5
_WIDEST_MATRIX = 12
_TALLY = ["found", "missed", "false alarms", "F1"]


@options.with_reading_options
def evaluate(
    first: options.OptionalModel = None,
    file: options.OptionalFile = None,
    domain: Annotated[
        str | None, typer.Option(help="Without it, a row's domain column, or the model, chooses.")
    ] = None,
    wrong: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the wrong rows, ready to correct.")] = None,
    against: Annotated[int | None, typer.Option(metavar="REVISION", help="Show what changed since then.")] = None,
    max_drop: Annotated[
        float | None, typer.Option(metavar="POINTS", help="With --against, exit with 1 if a score fell by more.")
    ] = None,
    as_json: options.Json = False,
    int8: options.Int8 = False,
    preset: options.ReadyPreset = None,
    revision: options.Revision = None,
    device: options.Device = None,
    *,
    reading: ReadOptions,
) -> None:
    """Score the model on a labelled file, show where it is wrong, and compare it with another revision."""
    from bertcl.evaluation.gate import check_margin

    model, file = options.model_and_file(first, file, preset)
    if file is None:
        raise BertclError("Give a labelled FILE to score on.")
    if max_drop is not None:
        check_margin(max_drop)
        if against is None:
            raise BertclError("--max-drop needs a revision to compare with. Add --against REVISION: `info` lists them.")
    opener = options.opener(model, revision, device)
    score = evaluate_file(opener, file, domain, against=against, wrong=wrong, int8=int8, **reading)
    comparison = score.comparison
    passed = None if comparison is None or max_drop is None else comparison.passes(max_drop)
    if as_json:
        say_json(score.to_json() | {"passed": passed})
    else:
        _say_scores(score)
        if domain is None:
            say()
            say_chosen(score.domains, score.unfamiliar)
        if comparison:
            say(f"\nAgainst revision {comparison.against}:")
            say_comparison(comparison)
    if comparison and passed is not None:
        falls = ", and ".join(comparison.falls(max_drop or 0))
        tell(f"{'Passed: no score fell too far' if passed else f'Failed: {falls}'}. The margin is {max_drop:g} points.")
        raise typer.Exit(0 if passed else 1)


def say_changes(changes: Mapping[str, Change]) -> None:
    rows, found = [], []
    for domain, change in changes.items():
        name, low, high = domain or "(chosen)", *change.interval
        points = f"{100 * (change.after - change.before):+.1f}", f"{100 * low:+.1f} to {100 * high:+.1f}"
        shares = _percent(change.before, change.after)
        rows.append([name, f"{change.rows:,}", *shares, *points, change.mended, change.broke])
        for kind in change.watched:
            before, after = _tally(change.found[kind]), _tally(change.found_after[kind])
            found.append([name, kind, *map("{} → {}".format, before, after)])
    say_table(["domain", "rows", "before", "after", "points", "95% interval", "mended", "broke"], rows)
    if found:
        say("\nWhat `analyze` finds, before and after:")
        say_table(["domain", "", *_TALLY], found)


def say_comparison(comparison: Comparison) -> None:
    say_changes(comparison.domains | ({"(all)": comparison} if len(comparison.domains) > 1 else {}))
    for title, is_right in ("Broke", False), ("Mended", True):
        if pairs := [pair for pair in comparison.changed if pair[1].is_right == is_right]:
            say(f"\n{title}" + (f", the first {_SHOWN_ROWS} of {len(pairs):,}:" if len(pairs) > _SHOWN_ROWS else ":"))
            examples = [
                (new.line, old.answer, new.answer, shorten(subject(new.example).aspect, 30), shorten(new.example.text))
                for old, new in pairs[:_SHOWN_ROWS]
            ]
            say_table(["line", "before", "after", "aspect", "text"], examples)


def _say_scores(score: Assessment) -> None:
    say(f"Rows:      {score.rows:,}" + (f", and {score.set_aside:,} that cannot be scored" if score.set_aside else ""))
    say(
        f"Accuracy:  {score.accuracy:.1%} (95% interval {score.accuracy_interval}; "
        f"always giving the commonest label scores {score.commonest:.1%})"
    )
    say(f"Macro-F1:  {score.macro_f1:.1%} (95% interval {score.macro_f1_interval})\n")
    rows = [(label, f"{it.rows:,}", *_percent(it.precision, it.recall, it.f1)) for label, it in score.labels.items()]
    say_table(["label", "rows", "precision", "recall", "F1"], rows)
    if len(score.labels) <= _WIDEST_MATRIX:
        say()
        counts = [(label, *answers.values()) for label, answers in score.confusion.items()]
        say_table(["label \\ answer", *score.labels], counts)
    else:
        say("\n--json has the confusion matrix, which is too wide to show.")
    if score.found:
        say("\nWhat `analyze` finds in the same texts, with nothing marked:")
        found = [(name, *_percent(it.precision, it.recall), *_tally(it)) for name, it in score.found.items()]
        say_table(["exactly right", "precision", "recall", *_TALLY], found)


def _tally(score: Overlap) -> list[str]:
    return [f"{score.right:,}", f"{score.gold - score.right:,}", f"{score.found - score.right:,}", f"{score.f1:.1%}"]


def _percent(*shares: float) -> list[str]:
    return [f"{share:.1%}" for share in shares]
