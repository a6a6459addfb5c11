"""From a suite and a choice of methods and orders to the runs that they make."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from bertcl.bench.methods import MethodSpec
from bertcl.bench.suite import Splits, Suite
from bertcl.core.errors import BertclError, warn
from bertcl.core.settings import Settings
from bertcl.data import ReadOptions


@dataclass(frozen=True)
class Job:
    """All that a run depends on. It holds its rows, so it can be sent to another machine."""

    suite: str
    domains: list[Splits]
    method: MethodSpec
    order: int
    settings: Settings
    seed: int
    device: str | None
    whole_matrix: bool

    @cached_property
    def name(self) -> str:
        """It ends in a digest of the rows, the settings and the method, so a run never resumes a different one."""
        method = self.method.title, self.method.source
        facts = repr((self.domains, self.settings.model_dump_json(), self.seed, method, self.whole_matrix))
        digest = hashlib.sha256(facts.encode(errors="replace")).hexdigest()[:8]
        words = f"{self.suite}-{self.settings.preset}-{self.method.title[:60]}-{self.order}-{digest}"
        return re.sub(r"[^\w]+", "-", words).strip("-")

    def path(self, out: Path) -> Path:
        return out / f"{self.name}.run.json"


def choose_orders(suite: Suite, order: str, only: Sequence[str]) -> dict[int, list[str]]:
    """The domains of each order in `order`, which is as "1", "1,2" or "all". With `only`, no others."""
    words = [str(number) for number in range(1, len(suite.orders))] if order == "all" else order.split(",")
    if not all(word.strip().isdecimal() for word in words):
        raise BertclError(f"--order takes a number, several as in 1,2, or all, not {order!r}.")
    if unknown := set(only) - set(suite.files):
        raise BertclError(f"{suite.name} has no domain {min(unknown)!r}. It has: {', '.join(suite.files)}.")
    return {int(word): [name for name in suite.order(int(word)) if name in (only or suite.files)] for word in words}


def plan_jobs(
    suite: Suite,
    orders: Mapping[int, Sequence[str]],
    methods: Sequence[MethodSpec],
    settings: Settings,
    whole_matrix: bool,
    max_rows: int | None,
    reading: ReadOptions,
    *,
    seed: int,
    device: str | None,
    on_dev: bool,
) -> list[Job]:
    """A job for each method and each distinct order. `orders` gives the names of the domains in each."""
    distinct: dict[tuple[str, ...], int] = {}
    for number, names in orders.items():
        if (first := distinct.setdefault(tuple(names), number)) != number:
            warn(f"For these domains order {number} is the same as order {first}, so it is left out.")
    splits = {name: suite.splits(name, max_rows, **reading) for name in sorted(set().union(*distinct))}
    if on_dev:
        splits = {name: replace(each, test=each.dev) for name, each in splits.items()}
    notes = {f"{len(splits)} domains": len(splits) < len(suite.files), f"{max_rows} rows": max_rows, "dev": on_dev}
    noted = ", ".join(note for note, holds in notes.items() if holds)
    title = f"{suite.name} ({noted})" if noted else suite.name
    return [
        Job(title, [splits[name] for name in names], method, number, settings, seed, device, whole_matrix)
        for method in methods
        for names, number in distinct.items()
    ]


def data_digest(domains: Sequence[Splits]) -> str:
    """It is the same for every order of the same domains."""
    rows = {
        domain.name: [[(r.text, r.aspect, r.label) for r in part] for part in (domain.train, domain.dev, domain.test)]
        for domain in domains
    }
    return hashlib.sha256(json.dumps(rows, sort_keys=True).encode()).hexdigest()[:12]
