"""Two revisions on the same rows, and the guard that keeps a worse one from being saved."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

from bertcl.core.errors import BertclError, DataError, GuardError, warn
from bertcl.core.results import Change
from bertcl.core.scores import Assessment, Comparison
from bertcl.data import Table, checks, read
from bertcl.evaluation.intervals import change_interval
from bertcl.evaluation.scoring import Answered, Scorable, asked_domains, known_to


def assess(model: Scorable, rows: Any, domain: str | None, int8: bool, earlier: Scorable | None) -> Assessment:
    """Where `earlier` lacks a row's domain, it answers as it would have then: with the one that it chooses."""
    table = checks.read_labelled(rows)
    now = Answered.of(model, table, asked_domains(model, table, domain), int8)
    checks.check_gold(table.name, table, now.labels)
    if earlier is None:
        return now.assessment()
    return now.assessment(compare(Answered.of(earlier, table, known_to(earlier, now.names), int8), now))


def compare(then: Answered, now: Answered) -> Comparison:
    pairs = list(zip(then.verdicts(), now.verdicts(), strict=True))

    def change(names: Sequence[str | None]) -> Change:
        its = [pair for pair, name in zip(pairs, now.names, strict=False) if name in names]
        rows, gains = [new.example for _, new in its], [new.is_right - old.is_right for old, new in its]
        before, after = (sum(pair[side].is_right for pair in its) / max(1, len(its)) for side in (0, 1))
        interval = change_interval([row.text for row in rows], gains)
        found, found_after = (each.found(rows, now.bare) for each in (then, now))
        counts = gains.count(1), gains.count(-1)
        return Change(len(rows), before, after, interval, *counts, found=found, found_after=found_after)

    domains = {name or "": change([name]) for name in now.groups}
    overall = change([*now.groups]) if len(domains) > 1 else next(iter(domains.values()))
    changed = tuple((old, new) for old, new in pairs if old.is_right != new.is_right)
    return Comparison(**vars(overall), against=then.model.revision, domains=domains, changed=changed)


def check_margin(max_drop: float) -> None:
    if not (isinstance(max_drop, Real) and 0 <= max_drop <= 100):
        raise BertclError(f"The margin cannot be {max_drop!r}. Give --max-drop in points, from 0 to 100.")


@dataclass(frozen=True)
class Guard:
    """Rows that must not get worse. They are answered before training, so that a bad file costs no time."""

    then: Answered
    names: Sequence[str | None]
    max_drop: float

    @classmethod
    def of(cls, model: Scorable, rows: Any, max_drop: float, domain: str, taught: Table, alone: bool) -> Self:
        """If `domain` `alone` can change, it answers the rows that name none. Otherwise the model chooses."""
        check_margin(max_drop)
        if len(table := read(rows)) or not table.bare:  # Texts with no opinion can still guard against false alarms.
            checks.read_labelled(table)
        if table is not rows:
            warn(*table.remarks())
        names = [name or (domain if alone else None) for name in table.domains or [None] * max(1, len(table))]
        if unknown := {*filter(None, names)} - {domain, *model.names}:
            raise DataError(
                f"The domain column of {table.name} names {min(unknown)!r}, which the model does not have. "
                "Correct those cells, or take their rows out of the guard."
            )
        if alone and domain not in names:
            raise DataError(
                f"No row of {table.name} is of {domain!r}, and only that domain can change, so the guard cannot fail. "
                "Give it rows of that domain."
            )
        try:
            then = Answered.of(model, table, known_to(model, names))
        except BertclError as error:
            raise BertclError(f"The guard has no earlier answers to compare with. {error}") from error
        if len(table):
            checks.check_gold(table.name, table, then.labels | taught.label_counts().keys())
        texts = {row.text for row in taught}
        if seen := sum(row.text in texts for row in table):
            warn(f"{seen:,} of the {len(table):,} guard rows are from texts being learned, so they guard little.")
        return cls(then, names, max_drop)

    def check(self, candidate: Scorable) -> dict[str, Change]:
        comparison = compare(self.then, Answered.of(candidate, self.then.table, self.names))
        if falls := comparison.falls(self.max_drop):
            raise GuardError(
                f"Nothing was saved. On the guard's rows, {', and '.join(falls)}. The margin is {self.max_drop:g} "
                "points. Check that the new rows are rightly and fully labelled, or allow more with --max-drop POINTS.",
                comparison,
            )
        return comparison.domains
