"""`bertcl learn`"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Annotated

import typer

from bertcl.cli import options
from bertcl.cli.evaluate import say_changes, say_comparison
from bertcl.cli.terminal import progress_bar, say, say_json, say_table, tell
from bertcl.core.errors import BertclError, GuardError
from bertcl.core.pages import counted
from bertcl.core.results import Learned
from bertcl.core.settings import GUARD_MARGIN
from bertcl.data import ReadOptions
from bertcl.pipelines import open_or_create

_FEW_TO_COMPARE = 24


@options.with_reading_options
def learn(
    model: options.ModelPath,
    file: options.File,
    domain: Annotated[str, typer.Option("--domain", help="The domain's name.", show_default=False)],
    dev: Annotated[str | None, typer.Option(metavar="FILE", help="Rows to score on, else a tenth of FILE.")] = None,
    preset: options.Preset = None,
    encoder: options.Encoder = None,
    epochs: options.Epochs = None,
    seed: options.Seed = 0,
    update: Annotated[bool, typer.Option("--update", help="Teach a known domain more rows, or a new label.")] = False,
    private: Annotated[bool, typer.Option("--private", help="It teaches no other, and answers only by name.")] = False,
    guard: Annotated[
        str | None, typer.Option(metavar="FILE", help="Save nothing, and exit with 1, if these rows get worse.")
    ] = None,
    max_drop: Annotated[
        float | None,
        typer.Option(metavar="POINTS", help=f"What a score on the guard's rows may lose: {GUARD_MARGIN:g}."),
    ] = None,
    extract: Annotated[bool, typer.Option(help="Also learn to find aspects, for `analyze`.")] = True,
    changes: options.Changes = None,
    device: options.Device = None,
    as_json: options.Json = False,
    *,
    reading: ReadOptions,
) -> None:
    """Learn a domain from a labelled file. MODEL is created if it is missing."""
    lasting, settings = options.settings(changes), options.settings(changes, epochs)
    if max_drop is not None and guard is None:
        raise BertclError("--max-drop is the margin of a guard. Add --guard FILE.")
    margin = GUARD_MARGIN if max_drop is None else max_drop
    table, dev_table, guarded = (None if f is None else options.read_labelled(f, reading) for f in (file, dev, guard))
    with (
        _reporting_a_failed_guard(as_json),
        open_or_create(model, preset, create=not update, encoder=encoder, device=device, **lasting) as opened,
        progress_bar(domain) as bar,
    ):
        asked: dict = {"update": update, "private": private, "extract": extract, "seed": seed, "progress": bar}
        learned = opened.learn(domain, table, dev=dev_table, guard=guarded, max_drop=margin, **asked, **settings)
    if as_json:
        say_json(asdict(learned))
    else:
        say_learned(learned)
        if learned.guard:
            say(f"\nThe guard passed: no score fell too far for a margin of {margin:g} points.")
            say_changes(learned.guard)


@contextmanager
def _reporting_a_failed_guard(as_json: bool) -> Iterator[None]:
    try:
        yield
    except GuardError as error:
        if as_json:
            say_json({"saved": False, "comparison": error.comparison.to_json()})
        else:
            say_comparison(error.comparison)
        tell(error)
        raise typer.Exit(1) from None


def say_learned(learned: Learned) -> None:
    finding, rows = learned.extraction_seconds, counted(learned.rows, "row")
    took = f"{learned.seconds:.0f} s" + ("" if finding is None else f", and to find its aspects in {finding:.0f} s")
    say(f"Learned {learned.domain!r} from {rows} in {took}. This is revision {learned.revision}.")
    unlike = ", ".join(map(repr, learned.unlike))
    if unlike and learned.rows < _FEW_TO_COMPARE:
        say(f"It has too few rows to compare with {unlike}, so it was kept away from their capsules.")
    elif unlike:
        say(
            f"It is unlike {unlike}: their answers do not follow its labels, "
            "so it was kept away from their capsules."
            + ("" if learned.like else " Check that its labels are as meant.")
        )
    if learned.distinct:
        say("It is distinct: much of it was new to the model, so later domains will not change it.")
    elif learned.corrected:
        say("So that its corrections last, later domains will not change it.")
    if learned.changed:
        say("It shared what it learned with earlier domains. On a sample of its texts:")
        say_table(["domain", "answers changed"], [(name, f"{share:.0%}") for name, share in learned.changed.items()])
    if held := learned.held_out:
        say(
            f"On {held.rows:,} rows that it had not yet seen: accuracy {held.accuracy:.1%} (95% interval "
            f"{held.accuracy_interval}), macro-F1 {held.macro_f1:.1%}. Always answering the commonest label scores "
            f"{held.commonest:.1%}."
        )
    else:
        say("It trained on every row, so there is no score. Give --dev FILE, or run `bertcl eval`, to get one.")
