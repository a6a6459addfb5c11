"""Two revisions on the same rows, and the guard that keeps a worse one from being saved."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import TYPE_CHECKING, Any, Self

from bertcl.data import Table
from bertcl.errors import BertclError, DataError, GuardError, warn
from bertcl.evaluation.intervals import mean_interval
from bertcl.evaluation.scoring import Answered, asked_domains, known_to
from bertcl.output.results import Change, Interval
from bertcl.output.scores import Assessment, Comparison, Verdict
from bertcl.training import checks

if TYPE_CHECKING:
    from bertcl.model import Model

Pair = tuple[Verdict, Verdict]

# The margin for the F1 of exact triplets, as a multiple of that for accuracy. It is far noisier, and labels that began
# as the old revision's suggestions flatter that one.
_F1 = 5


def assess(model: "Model", rows: Any, domain: str | None, int8: bool, earlier: "Model | None") -> Assessment:
    """Where `earlier` lacks a row's domain, it answers as it would have then: with the one that it chooses."""
    table = checks.read_labelled(rows)
    now = Answered.of(model, table, asked_domains(model, table, domain), int8)
    checks.check_gold(table.name, table, now.labels)
    if earlier is None:
        return now.assessment()
    then = Answered.of(earlier, table, known_to(earlier, now.names), int8)
    return now.assessment(replace(compare(then, now), found=then.found()))


def compare(then: Answered, now: Answered) -> Comparison:
    pairs, groups = list(zip(then.verdicts(), now.verdicts(), strict=True)), defaultdict(list)
    for name, pair in zip(now.names, pairs, strict=True):
        groups[name or ""].append(pair)
    domains = {name: _change(its) for name, its in groups.items()}
    overall = _change(pairs) if len(domains) > 1 else next(iter(domains.values()))
    changed = tuple((old, new) for old, new in pairs if old.is_right != new.is_right)
    return Comparison(**vars(overall), against=then.model.revision, domains=domains, changed=changed)


def check_margin(max_drop: float) -> None:
    if not (isinstance(max_drop, Real) and 0 <= max_drop <= 100):
        raise BertclError(f"The margin cannot be {max_drop!r}. Give --max-drop in points of accuracy, from 0 to 100.")


@dataclass(frozen=True)
class Guard:
    """Rows that must not get worse. They are answered before training, so that a bad file costs no time."""

    then: Answered
    names: Sequence[str | None]
    max_drop: float

    @classmethod
    def of(cls, model: "Model", rows: Any, max_drop: float, domain: str, taught: Table, alone: bool) -> Self:
        """If `domain` `alone` can change, it answers the rows that name none. Otherwise the model chooses."""
        check_margin(max_drop)
        table = checks.read_labelled(rows)
        names = [name or (domain if alone else None) for name in table.domains or [None] * len(table)]
        if unknown := {*filter(None, names)} - {domain, *model.names}:
            raise DataError(
                f"The domain column of {table.name} names {min(unknown)!r}, which the model does not have. "
                "Correct those cells, or take their rows out of the guard."
            )
        try:
            then = Answered.of(model, table, known_to(model, names))
        except BertclError as error:
            raise BertclError(f"The guard has no earlier answers to compare with. {error}") from error
        checks.check_gold(table.name, table, then.labels | taught.label_counts().keys())
        texts = {row.text for row in taught}
        if seen := sum(row.text in texts for row in table):
            warn(f"{seen:,} of the {len(table):,} guard rows are from texts being learned, so they guard little.")
        if alone and domain not in names:
            warn(f"No guard row is of {domain!r}, and only that domain can change, so the guard cannot fail.")
        return cls(then, names, max_drop)

    def check(self, candidate: "Model") -> dict[str, Change]:
        """Each domain is held to the margin by itself, so that a large one cannot hide the fall of a small one."""
        comparison = compare(self.then, now := Answered.of(candidate, self.then.table, self.names))
        falls = [
            f"{f'of {name!r}' if name else 'with no domain named'} would fall from {its.before:.1%} to {its.after:.1%}"
            for name, its in comparison.domains.items()
            if not its.passes(self.max_drop)
        ]
        if falls:
            raise GuardError(
                f"Nothing was saved. On the guard's rows, the accuracy {', and '.join(falls)}. The margin is "
                f"{self.max_drop:g} points. Check the new rows' labels, or allow more with --max-drop POINTS.",
                comparison,
            )
        if any(row.opinion for row in self.then.table):
            before, after, margin = self.then.found().get("triplets"), now.found().get("triplets"), _F1 * self.max_drop
            if before and after and 100 * (before.f1 - after.f1) > margin:
                raise GuardError(
                    f"Nothing was saved. In the guard's texts, the F1 of the opinions found would fall from "
                    f"{before.f1:.1%} to {after.f1:.1%}. The margin for that is {margin:g} points. Check that the new "
                    "reviews have all their opinions marked, or allow more with --max-drop POINTS.",
                    comparison,
                )
        return comparison.domains


def _change(pairs: Sequence[Pair]) -> Change:
    gains, rows = [new.is_right - old.is_right for old, new in pairs], len(pairs)
    before, after = (sum(each.is_right for each in side) / rows for side in zip(*pairs, strict=True))
    interval = mean_interval([old.example.text for old, _ in pairs], gains, Interval(-1.0, 1.0))
    return Change(rows, before, after, interval, gains.count(1), gains.count(-1))
