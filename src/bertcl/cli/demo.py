"""`bertcl demo`"""

import os
from contextlib import suppress
from importlib.util import find_spec
from itertools import count
from pathlib import Path
from typing import Annotated

import typer

import bertcl
from bertcl import samples
from bertcl.cli import options
from bertcl.cli.findings import say_findings
from bertcl.cli.terminal import progress_bar, say, say_table
from bertcl.core.errors import BertclError
from bertcl.pipelines import analyze_file

# For the first domain. None of them is among the samples.
_FRESH = (
    ("The sound is wonderful, but the ear pads fell apart in a month.", "sound"),
    ("The sound is wonderful, but the ear pads fell apart in a month.", "ear pads"),
    ("Callers keep telling me that the microphone is terrible.", "microphone"),
    ("They come with a fabric case and a short cable.", "cable"),
    ("They clamp my head like a vice.", "clamp"),
    ("The battery easily lasts me a whole week.", "battery"),
)


def demo(
    out: Annotated[Path, typer.Option(help="The folder for the demo's model and page.")] = Path("bertcl-demo"),
    encoder: options.Encoder = None,
    device: options.Device = None,
) -> None:
    """Turn raw reviews into findings with the ready model, then show what a few labels add."""
    say("The sample reviews are model-written and model-labelled. They show the commands, and measure no accuracy.")
    folder, page = _claim_names(out)
    try:
        if find_spec("torch"):
            _learn_and_find(bertcl.Model.create(folder, encoder=encoder, device=device), page, encoder, device)
        else:
            _find_with_no_labels(page, encoder, device)
            say('\nTo see what a few labels add, run it again after: pip install ".[train]"')
            folder.rmdir()
    except BaseException:
        from bertcl.store import Folder

        with suppress(OSError, BertclError):
            Folder(folder).discard(learned=True)  # This run made it.
            folder.rmdir()
        raise
    say("\nFor a file of your own: bertcl analyze FILE --findings PAGE.html")
    say(f"Open the page of findings, with bars and quotes: {page.absolute()}")


def _claim_names(out: Path) -> tuple[Path, Path]:
    """A new folder for the model and a free name for the page. A user may have taught an earlier run's model more."""
    for number in count(1):
        suffix = f"-{number}" * (number > 1)
        folder, page = out / f"model{suffix}", out / f"findings{suffix}.html"
        if not (os.path.lexists(folder) or os.path.lexists(page)):
            break
    try:
        folder.mkdir(parents=True)
    except OSError as error:
        raise BertclError(f"Cannot write in {out}: {error.strerror}. Name another folder with --out.") from error
    return folder, page


def _learn_and_find(model: "bertcl.Model", page: Path, encoder: str | None, device: str | None) -> None:
    *_, last = samples.DOMAINS
    if is_ready := model.settings["start"] == "ready":
        _find_with_no_labels(page, encoder, device)
    say(f"\nNow with labels: a new model learns {', '.join(samples.DOMAINS)}, one after another.\n")
    _learn_in_turn(model, is_ready)
    if not is_ready:
        say(f"\nIt then reads whole reviews of {last}, with nothing marked.\n")
        _find(model, page, last)


def _find_with_no_labels(page: Path, encoder: str | None, device: str | None) -> None:
    say(f"\nFirst with no labels: the ready model reads whole reviews of {[*samples.DOMAINS][-1]}.\n")
    _find(bertcl.Model.ready(encoder=encoder, device=device), page)


def _find(model: "bertcl.Model", page: Path, domain: str | None = None) -> None:
    say_findings(analyze_file(model, samples.REVIEWS, domain, findings=[page], by="month").summary())


def _learn_in_turn(model: "bertcl.Model", is_ready: bool) -> None:
    first, *_ = samples.DOMAINS

    def answers(domain: str | None) -> list[str]:
        return [f"{each.label} {each.confidence:.0%}" for each in model.predict(_FRESH, domain)]

    columns = {"no labels": answers(None)} if is_ready else {}
    for name, file in samples.DOMAINS.items():
        with progress_bar(name) as progress:
            learned = model.learn(name, file, compare=False, progress=progress)
        seconds = learned.seconds + (learned.extraction_seconds or 0)
        kin = f", sharing knowledge with {' and '.join(learned.like)}" if learned.like else ""
        say(f"Learned {name} from {learned.rows} rows in {seconds:.0f} s{kin}.")
        columns["before the others" if name == first else "after them"] = answers(first)
    say(f"\nThe model keeps no rows of {first}. Its answers on new sentences about them:\n")
    say_table(
        ["text", "aspect", *columns], [(*pair, *said) for pair, *said in zip(_FRESH, *columns.values(), strict=True)]
    )
