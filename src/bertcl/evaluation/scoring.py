"""One model's answers on labelled rows, and their scores."""

import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol, Self

from bertcl import ready
from bertcl.core.errors import BertclWarning
from bertcl.core.example import Example
from bertcl.core.results import DomainInfo, Overlap
from bertcl.core.review import UNFAMILIAR, Analysis, Prediction
from bertcl.core.scores import Assessment, Comparison, LabelScore, Verdict
from bertcl.data import Table
from bertcl.data.spans import locate_term, subject
from bertcl.evaluation.intervals import macro_f1_interval, share_interval
from bertcl.evaluation.metrics import found_scores, overlap, score


class Scorable(Protocol):
    """What scoring needs of a model."""

    @property
    def revision(self) -> int: ...
    @property
    def names(self) -> list[str]: ...
    def domain(self, name: str) -> DomainInfo: ...
    def predict(self, items: Any, domain: str | None, *, int8: bool) -> list[Prediction]: ...
    def analyze(self, reviews: list[str], domain: str | None, *, int8: bool) -> list[Analysis]: ...


@dataclass(frozen=True)
class Answered:
    """A table, the domain that was asked for each of its rows, and the answers."""

    model: Scorable
    table: Table
    groups: dict[str | None, list[Example]]
    """The rows by the domain that was asked, which is None where the model chooses."""
    names: Sequence[str | None]
    int8: bool
    predictions: Sequence[Prediction]

    @classmethod
    def of(cls, model: Scorable, table: Table, names: Sequence[str | None], int8: bool = False) -> Self:
        """A table that has only texts with no opinion is given one name, for them all."""
        groups: dict[str | None, list[Example]] = {name: [] for name in names}
        for row, name in zip(table, names, strict=False):
            groups[name].append(row)
        answers = {name: iter(model.predict(rows, name, int8=int8)) for name, rows in groups.items()}
        return cls(model, table, groups, names, int8, [next(answers[name]) for name in names[: len(table)]])

    @property
    def labels(self) -> set[str]:
        """Those that could have been answered."""
        return {label for prediction in self.predictions for label in prediction.scores}

    def verdicts(self) -> tuple[Verdict, ...]:
        lines = self.table.lines or range(1, len(self.table) + 1)
        return tuple(
            Verdict(line, row, answer.domain, answer.label, answer.confidence)
            for line, row, answer in zip(lines, self.table, self.predictions, strict=True)
        )

    @cached_property
    def _analyses(self) -> dict[str, Analysis]:
        """By their texts. There are none if a domain that answered finds nothing by itself."""
        answering, model = {each.domain for each in self.predictions}, self.model
        if not all(model.domain(name).extracts for name in answering & {*model.names}):
            return {}
        analyses: dict[str, Analysis] = {}
        for name, rows in self.groups.items():
            texts = list(dict.fromkeys([*(row.text for row in rows), *self.bare]))
            analyses.update(zip(texts, model.analyze(texts, name, int8=self.int8), strict=True))
        return analyses

    @property
    def bare(self) -> list[str]:
        """Texts with no opinion name no domain, so they count only where all the rows have the same one."""
        return self.table.bare if len(self.groups) == 1 else []

    def found(self, rows: Sequence[Example], bare: Sequence[str]) -> dict[str, Overlap]:
        """How well `analyze` does on the texts of these rows, and on the texts `bare`, which hold no opinion."""
        if not self._analyses:
            return {}
        texts = dict.fromkeys([*(row.text for row in rows), *bare])
        scores = found_scores([*rows, *self.table.undecided], [self._analyses[text] for text in texts])
        marks_terms = 2 * sum(bool(locate_term(subject(row))) for row in rows) >= len(rows)
        return scores if marks_terms else {"complaints": scores["complaints"]}

    def assessment(self, comparison: Comparison | None = None) -> Assessment:
        texts, gold = [row.text for row in self.table], [str(row.label) for row in self.table]
        answers, verdicts = [each.label for each in self.predictions], self.verdicts()
        labels, overall, pairs = (
            sorted({*gold, *answers}),
            score(gold, answers),
            Counter(zip(gold, answers, strict=True)),
        )
        return Assessment(
            overall.rows,
            overall.accuracy,
            overall.macro_f1,
            overall.commonest,
            domains=dict(Counter(each.domain for each in self.predictions).most_common()),
            unfamiliar=sum(UNFAMILIAR in each.flags for each in self.predictions),
            found=self.found(self.table, self.bare),
            accuracy_interval=share_interval(texts, [each.is_right for each in verdicts]),
            macro_f1_interval=macro_f1_interval(texts, gold, answers),
            labels={label: _label_score(label, gold, answers) for label in labels},
            confusion={label: {answer: pairs[label, answer] for answer in labels} for label in sorted(set(gold))},
            set_aside=len(self.table.set_aside),
            verdicts=verdicts,
            comparison=comparison,
        )


def asked_domains(model: Scorable, table: Table, domain: str | None) -> list[str | None]:
    """`domain` for every row, or else the one in its `domain` column. With None, the model chooses."""
    if domain is not None:
        return [domain] * len(table)
    known, names = set(model.names), table.domains or [None] * len(table)
    if (unknown := {*filter(None, names)} - known) and known:
        warnings.warn(
            f"The model has no domain {min(unknown)!r}, which the domain column of {table.name} names. It chooses "
            f"one for each of the {sum(name in unknown for name in names):,} rows whose domain it does not have.",
            BertclWarning,
            stacklevel=3,
        )
    return [name if name in known else None for name in names]


def known_to(model: Scorable, names: Sequence[str | None]) -> list[str | None]:
    """Who answered before a domain was there: the one that the model chose, or with none to choose, the ready model."""
    known = set(model.names)
    other = ready.DOMAIN if known and all(model.domain(name).private for name in known) else None
    return [name if name in known else other for name in names]


def _label_score(label: str, gold: Sequence[str], answers: Sequence[str]) -> LabelScore:
    its = overlap(*([{label} & {each} for each in side] for side in (gold, answers)))
    return LabelScore(its.gold, its.precision, its.recall, its.f1)
