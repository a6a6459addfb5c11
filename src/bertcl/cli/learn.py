"""`bertcl learn`"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bertcl.cli import lesson, options
from bertcl.cli.terminal import progress_bar, say, say_json, say_table
from bertcl.data import ReadOptions, read
from bertcl.errors import BertclError
from bertcl.results import Learned

if TYPE_CHECKING:
    from bertcl.model import Model

_FEW_HELD_OUT = 50


@options.with_reading_options
def learn(
    model: options.ModelPath,
    file: options.File,
    domain: Annotated[str, typer.Option("--domain", help="The domain's name.", show_default=False)],
    dev: Annotated[
        str | None, typer.Option(metavar="FILE", help="Rows to score on, in place of a tenth of FILE.")
    ] = None,
    preset: lesson.Preset = None,
    encoder: lesson.Encoder = None,
    epochs: lesson.Epochs = None,
    seed: lesson.Seed = 0,
    update: Annotated[bool, typer.Option("--update", help="Teach a known domain more rows, or a new label.")] = False,
    extract: Annotated[bool, typer.Option(help="Also learn to find aspects, for `analyze`.")] = True,
    changes: lesson.Changes = None,
    device: options.Device = None,
    as_json: options.Json = False,
    *,
    reading: ReadOptions,
) -> None:
    """Learn a domain from a labelled file. MODEL is created if it is missing."""
    lasting, settings = lesson.settings(changes, None), lesson.settings(changes, epochs)
    table, dev_table = read(file, **reading), None if dev is None else read(dev, **reading)
    for each in (table, dev_table):
        if each is not None:
            each.labelled()  # A bad file is refused before the seconds that loading an encoder takes.
            options.tell_reading(each)
    with _open_or_create(model, preset, encoder, device, lasting) as opened, progress_bar(domain) as progress:
        learned = opened.learn(
            domain, table, dev=dev_table, update=update, extract=extract, seed=seed, progress=progress, **settings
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


@contextmanager
def _open_or_create(
    path: Path, preset: str | None, encoder: str | None, device: str | None, settings: dict[str, Any]
) -> Iterator["Model"]:
    from bertcl import Model
    from bertcl.store import Folder

    if not Folder(path).is_vacant():
        model = Model.open(path, device=device, encoder=encoder)
        if preset not in (None, model.settings["preset"]):
            raise BertclError(
                f"The model in {path} has the preset {model.settings['preset']!r}, not {preset!r}. "
                "Leave out --preset, or name a new folder."
            )
        yield model
        return
    existed = path.exists()
    model = Model.create(path, preset or "fast", encoder=encoder, device=device, **settings)
    try:
        yield model
    except BaseException:
        with Folder(path).writing():
            untouched = not model.refresh() and model.revision == 0
        if untouched:  # A first domain that fails leaves no empty model behind.
            shutil.rmtree(path, ignore_errors=True)
            if existed:
                path.mkdir(exist_ok=True)
        raise
