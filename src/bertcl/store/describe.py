"""A revision's domains as users see them."""

from collections import Counter
from typing import get_args

from bertcl.core.errors import ModelError
from bertcl.core.results import DomainInfo
from bertcl.store.memory import TRUNK, Role
from bertcl.store.part import Part
from bertcl.store.snapshot import Domain, Snapshot

REMOVED = "(removed)"


def describe_all(snapshot: Snapshot) -> dict[str, DomainInfo]:
    owner_of = owners(snapshot)
    return {name: describe(snapshot, domain, owner_of) for name, domain in snapshot.domains.items()}


def owners(snapshot: Snapshot) -> dict[int, str]:
    """The domain that each task's capsule and units came from."""
    return {
        task: domain.name for domain in snapshot.domains.values() for task in (*domain.tasks.values(), *domain.former)
    }


def is_damaged(snapshot: Snapshot, domain: Domain) -> bool:
    """Whether a part that it answers with cannot be read."""
    memory = snapshot.memory
    keys = {key for number in snapshot.tasks_of(domain).values() for key in memory.tasks[number].reads()}
    try:
        for key in {*keys, f"words/{domain.task}", TRUNK} & memory.parts.keys():
            _ = memory.parts[key].arrays
    except ModelError:
        return True
    return False


def describe(snapshot: Snapshot, domain: Domain, owner_of: dict[int, str]) -> DomainInfo:
    memory = snapshot.memory
    task = memory.tasks[domain.task]
    draws: dict[str, float] = {}
    for source, coupling in zip(task.route, task.coupling, strict=True):
        name = owner_of.get(source, REMOVED)
        draws[name] = draws.get(name, 0.0) + coupling
    units: Counter[str] = Counter()
    damaged = is_damaged(snapshot, domain)
    for source, mask in ({} if damaged else memory.unit_masks(task)).items():
        units[owner_of.get(source, REMOVED)] += int(mask.sum())
    keys = {f"{role}/{n}" for n in (*domain.tasks.values(), *domain.former) for role in get_args(Role)}
    keys.update(key for n in domain.tasks.values() if domain.private for key in memory.tasks[n].reads())
    return DomainInfo(
        name=domain.name,
        labels=task.labels,
        rows=domain.rows,
        held_out=domain.held_out,
        pinned=task.pinned,
        extracts=bool(snapshot.start or domain.tasks.keys() & {"terms", "opinions"}),
        categories=memory.tasks[domain.tasks["categories"]].labels if "categories" in domain.tasks else (),
        revision=domain.revision,
        size=sum(_size(memory.parts[key]) for key in keys if key in memory.parts),
        draws_on=draws,
        units=dict(+units),
        private=domain.private,
        distinct=task.distinct,
        corrected=task.corrected,
        damaged=damaged,
    )


def _size(part: Part) -> int:
    try:
        return part.size
    except ModelError:
        return 0
