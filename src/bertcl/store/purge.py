"""Taking a domain out of every kept revision, which nothing can undo."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from bertcl.core.errors import BertclError, ModelError
from bertcl.core.results import Purged
from bertcl.store.card import CARD_MARK, escaped
from bertcl.store.folder import Folder
from bertcl.store.snapshot import Snapshot

_NAMELESS = "(purged)"


def purge(folder: Folder, name: str) -> Purged:
    """Call it within `writing`. If it is cut short, the model is whole, and a second call finishes the work."""
    pointer, current = folder.pointer(), folder.load()
    rewritten, damaged, found = [], [], []
    for number in sorted(pointer.revisions):
        try:
            snapshot = folder.load(number, reuse=current.memory)
        except ModelError:
            damaged.append(number)  # Its manifest may hold the domain, and cannot be written again without it.
            continue
        found += [snapshot.domains[name]] if name in snapshot.domains else []
        if name in snapshot.domains or _subject(snapshot.stamp.change) == name:
            rewritten.append(_without(snapshot, name))
    if not rewritten and name not in _subjects_on_disk(folder):
        known = ", ".join(map(repr, current.domains)) or "none"
        raise BertclError(f"No kept revision has a domain {name!r}. The model's domains are: {known}.")
    folder.rewrite(rewritten, drop=damaged)

    own = {number for domain in found for number in (*domain.tasks.values(), *domain.former)}
    reading = {task.id for task in current.memory.tasks.values() if own & {*task.route, *task.lenders}}
    private = all(domain.private for domain in found) if found else None
    readers = [each.name for each in current.domains.values() if reading & {*each.tasks.values()} and not private]
    numbers = tuple(each.stamp.revision for each in rewritten)
    return Purged(name, private, numbers, tuple(readers), tuple(damaged), _in_own_card(folder, name))


def _without(snapshot: Snapshot, name: str) -> Snapshot:
    change = snapshot.stamp.change
    if _subject(change) == name:
        change = change.removesuffix(name) + _NAMELESS
    return replace(snapshot.without({name} & snapshot.domains.keys()), stamp=replace(snapshot.stamp, change=change))


def _subjects_on_disk(folder: Folder) -> Iterator[str]:
    """A purge that was killed after its switch has left manifests that no revision points to."""
    for path in (folder.path / "revisions").glob("*.json"):
        with suppress(OSError, ValueError, KeyError):
            manifest = json.loads(path.read_bytes())
            yield from (_subject(manifest["stamp"]["change"]), *(domain["name"] for domain in manifest["domains"]))


def _in_own_card(folder: Folder, name: str) -> bool:
    card = (folder.path / "README.md").read_text(encoding="utf-8", errors="replace")
    return CARD_MARK not in card and (name in card or escaped(name) in card)


def _subject(change: str) -> str:
    """The domain that a change such as "learn hotels" names."""
    verb, _, subject = change.partition(" ")
    return subject if verb in ("learn", "update", "pin", "unpin", "remove") else ""
