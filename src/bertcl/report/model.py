"""The report on a model: which units each domain owns and shares, and whose capsules it draws on."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from bertcl.core.errors import ModelError
from bertcl.core.pages import write_page
from bertcl.core.results import DomainInfo
from bertcl.report.target import write_report
from bertcl.store import Folder, Snapshot
from bertcl.store.describe import REMOVED, describe_all, owners

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_WIDEST_CELL = 24  # Units. More would blur into each other.


def report_model(place: Path, out: Path, revision: int | None = None) -> None:
    """It reads the model's folder only, and does not load the encoder."""
    snapshot = Folder(place).load(revision)
    if not snapshot.domains:
        raise ModelError(f"The model in {place} has no domain yet. Teach it one with `learn`.")
    domains = list(describe_all(snapshot).values())
    write_report(
        out,
        page=lambda path: _write_page(path, place.resolve().name, snapshot, domains),
        picture=lambda: _units(snapshot) or _routing(domains),
        rows=lambda: _table_rows(domains),
    )


def unit_states(snapshot: Snapshot) -> tuple[np.ndarray, list[str]] | None:
    """What each unit is to each domain, and the owners' names. -> [domains, owners, adapters, units]"""
    from bertcl.report.figures import ABSENT, BORROWED, OWNED, UNUSED

    memory, owner_of = snapshot.memory, owners(snapshot)
    masks = [memory.unit_masks(memory.tasks[domain.task]) for domain in snapshot.domains.values()]
    # A block is as wide as its fullest adapter needs, so a place in it is a unit only if some domain uses it.
    exists: dict[int, np.ndarray] = {}
    for source, mask in (item for reads in masks for item in reads.items()):
        exists[source] = exists.get(source, False) | mask
    if not exists:
        return None
    blocks = defaultdict(list)  # A domain has one more for each update.
    for source in sorted(exists):
        blocks[owner_of.get(source, REMOVED)].append(source)
    names = list(dict.fromkeys([*snapshot.domains, *blocks]))
    width = min(_WIDEST_CELL, max(sum(exists[source].shape[1] for source in each) for each in blocks.values()))
    states = np.full((len(masks), len(names), len(exists[min(exists)]), width), ABSENT, dtype=np.uint8)
    for row, reads in enumerate(masks):
        for owner in {owner_of.get(source, REMOVED) for source in reads}:
            column, block = names.index(owner), blocks[owner]
            used = OWNED if column == row else BORROWED
            cell = np.hstack([np.select([reads.get(n, False), exists[n]], [used, UNUSED], ABSENT) for n in block])
            shown = np.linspace(0, cell.shape[1] - 1, min(width, cell.shape[1])).round().astype(int)
            states[row, column, :, : len(shown)] = cell[:, shown]
    return states, names


def _write_page(path: Path, name: str, snapshot: Snapshot, domains: Sequence[DomainInfo]) -> None:
    from bertcl.report.figures import MOST_NAMED, inline

    units = _units(snapshot)
    write_page(
        path,
        "model.html",
        name=name,
        stamp=snapshot.stamp,
        domains=domains,
        units=units and inline(units),
        routing=inline(_routing(domains)) if any(domain.draws_on for domain in domains) else None,
        is_numbered=len({name for each in domains for name in (each.name, *each.units, *each.draws_on)}) > MOST_NAMED,
        widest=_WIDEST_CELL,
    )


def _units(snapshot: Snapshot) -> "Figure | None":
    from bertcl.report.figures import unit_map

    found = unit_states(snapshot)
    return found and unit_map(found[0], list(snapshot.domains), found[1])


def _routing(domains: Sequence[DomainInfo]) -> "Figure":
    from bertcl.report.figures import heatmap

    names = [domain.name for domain in domains]
    sources = list(dict.fromkeys([*names, *(name for domain in domains for name in domain.draws_on)]))
    values = 100 * np.array([[domain.draws_on.get(name, np.nan) for name in sources] for domain in domains])
    return heatmap(values, names, sources, titles=("domain", "draws on the capsule of", "mean coupling (%)"), low=0)


def _table_rows(domains: Sequence[DomainInfo]) -> Iterator[dict[str, Any]]:
    for domain in domains:
        for source in dict.fromkeys([domain.name, *domain.draws_on, *domain.units]):
            coupling, units = domain.draws_on.get(source, 0.0), domain.units.get(source, 0)
            yield {"domain": domain.name, "source": source, "coupling": coupling, "units": units}
