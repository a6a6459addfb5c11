"""`bertcl learn`"""

from dataclasses import asdict
from typing import Annotated

import typer

from bertcl.cli import options
from bertcl.cli.terminal import progress_bar, say, say_json, say_table
from bertcl.data import ReadOptions
from bertcl.output.results import Learned
from bertcl.pipelines import open_or_create

_FEW_HELD_OUT = 50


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
    extract: Annotated[bool, typer.Option(help="Also learn to find aspects, for `analyze`.")] = True,
    changes: options.Changes = None,
    device: options.Device = None,
    as_json: options.Json = False,
    *,
    reading: ReadOptions,
) -> None:
    """Learn a domain from a labelled file. MODEL is created if it is missing."""
    lasting, settings = options.settings(changes), options.settings(changes, epochs)
    table, dev_table = (None if each is None else options.read_labelled(each, reading) for each in (file, dev))
    with (
        open_or_create(model, preset, create=not update, encoder=encoder, device=device, **lasting) as opened,
        progress_bar(domain) as bar,
    ):
        learned = opened.learn(
            domain, table, dev=dev_table, update=update, extract=extract, seed=seed, progress=bar, **settings
        )
    if as_json:
        say_json(asdict(learned))
    else:
        say_learned(learned)


def say_learned(learned: Learned) -> None:
    finding = learned.extraction_seconds
    took = f"{learned.seconds:.0f} s" + ("" if finding is None else f", and to find its aspects in {finding:.0f} s")
    say(f"Learned {learned.domain!r} from {learned.rows:,} rows in {took}. This is revision {learned.revision}.")
    if learned.unlike:
        say(
            f"It is unlike {', '.join(map(repr, learned.unlike))}: their answers do not follow its labels, "
            "so it was kept away from their capsules."
            + ("" if learned.like else " Check that its labels are as meant.")
        )
    if learned.changed:
        say("It shared what it learned with earlier domains. On a sample of its texts:")
        rows = [(name, f"{share:.0%}") for name, share in learned.changed.items()]
        say_table(["domain", "answers changed"], rows, right=["answers changed"])
    if held := learned.held_out:
        say(
            f"On {held.rows:,} rows that it did not train on: accuracy {held.accuracy:.1%}, macro-F1 "
            f"{held.macro_f1:.1%}. Always answering the commonest label scores {held.commonest:.1%}."
            + (" So few rows give only a rough figure." if held.rows < _FEW_HELD_OUT else "")
        )
    else:
        say("It trained on every row, so there is no score. Give --dev FILE, or run `bertcl eval`, to get one.")
