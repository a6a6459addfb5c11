"""`bertcl info`, `pin`, `unpin`, `remove`, `rollback` and `prune`. None of them loads the encoder."""

from dataclasses import asdict
from typing import Annotated

import typer

import bertcl
from bertcl import pipelines
from bertcl.cli import options
from bertcl.cli.terminal import say, say_json, say_table, tell
from bertcl.core.results import DomainInfo, Purged
from bertcl.core.settings import PRUNE_KEEPS

Name = Annotated[str, typer.Argument(metavar="DOMAIN", help="The domain's name.", show_default=False)]


def info(model: options.ModelPath, revision: options.Revision = None, as_json: options.Json = False) -> None:
    """List a model's domains, scores, sizes and revisions."""
    opened = pipelines.info(model, revision)
    domains, history, settings = opened.domains, opened.revisions, opened.settings
    if as_json:
        say_json(asdict(opened))
        return
    say(f"Revision {opened.revision}, preset {settings['preset']}, encoder {settings['encoder']}\n")
    figures = ["rows", "held out", "accuracy (95% interval)", "macro-F1", "commonest", "MB", "taught in"]
    say_table(["domain", "labels", *figures, "notes"], map(_domain_row, domains))
    for domain in domains:
        if domain.categories:
            say(f"\nCategories of {domain.name}: {', '.join(domain.categories)}")
    say()
    rows = [(each.number, each.time, each.change, "current" if each.current else "") for each in history]
    say_table(["revision", "time", "change", ""], rows)
    if any(domain.held_out and domain.held_out.stale for domain in domains):
        say("\nA score is out of date if the domain may have changed since. `bertcl eval` measures it as it is now.")
    if opened.damage:
        tell(opened.damage)


def pin(model: options.ModelPath, domain: Name) -> None:
    """Keep a domain's answers exactly as they are, whatever is learned later."""
    bertcl.Model.open(model).pin(domain)
    say(f"{domain!r} is pinned. Later domains leave its answers as they are.")


def unpin(model: options.ModelPath, domain: Name) -> None:
    """Let a pinned domain gain from later domains again, unless it is corrected, distinct or private."""
    opened = bertcl.Model.open(model)
    opened.unpin(domain)
    if held := opened.domain(domain).held_as:
        say(f"{domain!r} is not pinned. It is {' and '.join(held)}, so later domains still leave it as it is.")
    else:
        say(f"{domain!r} is not pinned. It gains from later domains, and from any that it missed.")


def remove(
    model: options.ModelPath,
    domain: Name,
    purge: Annotated[bool, typer.Option("--purge", help="Take it out of every kept revision too, for good.")] = False,
) -> None:
    """Delete a domain, and leave the others' answers as they are."""
    opened = bertcl.Model.open(model)
    was_private = domain in opened.names and opened.domain(domain).private
    if purged := opened.remove(domain, purge=purge):
        _say_purged(purged)
        return
    if was_private:
        say(f"Removed {domain!r}. Earlier revisions still hold it: `bertcl rollback` undoes this, and --purge ends it.")
        return
    say(
        f"Removed {domain!r}. What it taught the other domains remains in them, and their answers are unchanged.\n"
        "`bertcl rollback` undoes this. What only it used leaves the disk when you `bertcl prune` the revisions.\n"
        "Its capsules and units stay for as long as another domain reads them: `bertcl report` shows which."
    )


def rollback(
    model: options.ModelPath,
    to: Annotated[
        int | None, typer.Option(metavar="N", help="Go to this revision. It may be one that was undone.")
    ] = None,
) -> None:
    """Undo the last change exactly. This also recovers a model whose newest revision is damaged."""
    moved = pipelines.rollback(model, to)
    for verb, revisions in (("Undid", reversed(moved.undone)), ("Restored", moved.restored)):
        for each in revisions:
            say(f"{verb} revision {each.number} ({each.change}).")
    say(f"The model is back at revision {moved.now.number} ({moved.now.change}).")
    if moved.undone:
        say(f"To undo this, roll back with --to {moved.was}.")
    if moved.damage:
        tell(moved.damage)


def prune(
    model: options.ModelPath,
    keep: Annotated[
        int, typer.Option(metavar="N", help="Keep the current revision and the newest others.")
    ] = PRUNE_KEEPS,
) -> None:
    """Delete old revisions, for good, and the weights that only they use."""
    opened = bertcl.Model.open(model)
    deleted = ", ".join(map(str, opened.prune(keep))) or "none"
    say(f"Revisions deleted: {deleted}. Kept: {', '.join(str(each.number) for each in opened.history())}.")


def _say_purged(purged: Purged) -> None:
    say(f"Purged {purged.domain!r} from every kept revision, for good. The other domains' answers are unchanged.")
    if purged.private:
        say("It was private, so nothing of it remains in the model.")
    else:
        say(
            ("It was not private, so" if purged.private is False else "Only its name was left. Unless it was private,")
            + " what it taught the other domains remains in their weights. To be rid of that, learn them again in a "
            "new model. Its name, heads and word counts are gone."
        )
    if purged.readers:
        say(f"Its capsules and units also remain, unnamed, since these read them: {', '.join(purged.readers)}.")
    if purged.dropped:
        say(f"Damaged revisions may have held it, so they are gone: {', '.join(map(str, purged.dropped))}.")
    if purged.in_card:
        say("README.md still has its name. You have taken that file over, so edit it yourself.")
    say("Copies of the folder, bundles, exports and backups are not touched.")


def _domain_row(domain: DomainInfo) -> list[object]:
    held = domain.held_out
    scores = (
        [held.rows, held.summary, "-" if held.stale else f"{held.macro_f1:.1%}", f"{held.commonest:.1%}"]
        if held
        else [0, *"---"]
    )
    notes = ", ".join(["damaged"] * domain.damaged + domain.held_as + ["finds aspects"] * domain.extracts)
    size = f"{domain.size / 1e6:.1f}"
    return [domain.name, ", ".join(domain.labels), f"{domain.rows:,}", *scores, size, domain.revision, notes]
