"""One model's answers on labelled rows, and their scores."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from bertcl.data import Example, Table
from bertcl.data.spans import locate_term, subject
from bertcl.errors import BertclWarning
from bertcl.evaluation.intervals import macro_f1_interval, share_interval
from bertcl.metrics import found_scores, score
from bertcl.output.results import UNFAMILIAR, Overlap, Prediction
from bertcl.output.scores import Assessment, Comparison, LabelScore, Verdict

if TYPE_CHECKING:
    from bertcl.model import Model


@dataclass(frozen=True)
class Answered:
    """A table, the domain that was asked for each of its rows, and the answers."""

    model: "Model"
    table: Table
    names: Sequence[str | None]
    int8: bool
    predictions: Sequence[Prediction]

    @classmethod
    def of(cls, model: "Model", table: Table, names: Sequence[str | None], int8: bool = False) -> Self:
        answers = {name: iter(model.predict(rows, name, int8=int8)) for name, rows in _grouped(table, names).items()}
        return cls(model, table, names, int8, [next(answers[name]) for name in names])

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

    def found(self) -> dict[str, Overlap]:
        """How well `analyze` finds the rows' terms and opinions, if they mark those and their domains find them."""
        table, model, groups = self.table, self.model, _grouped(self.table, self.names)
        finds = all(model.domain(name).extracts for name in {each.domain for each in self.predictions} & {*model.names})
        if not finds or 2 * sum(bool(locate_term(subject(row))) for row in table) < len(table):
            return {}
        analyses = []
        for name, rows in groups.items():
            texts = [*(row.text for row in rows), *(table.bare if len(groups) == 1 else ())]
            analyses += self.model.analyze(list(dict.fromkeys(texts)), name, int8=self.int8)
        return found_scores([*table, *table.undecided], analyses)

    def assessment(self, comparison: Comparison | None = None) -> Assessment:
        from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

        texts, gold = [row.text for row in self.table], [str(row.label) for row in self.table]
        answers, verdicts = [each.label for each in self.predictions], self.verdicts()
        labels, overall = sorted({*gold, *answers}), score(gold, answers)
        *shares, counts = precision_recall_fscore_support(gold, answers, labels=labels, zero_division=0)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # of a file with one label, all right
            matrix = confusion_matrix(gold, answers, labels=labels).tolist()
        return Assessment(
            overall.rows,
            overall.accuracy,
            overall.macro_f1,
            overall.commonest,
            domains=dict(Counter(each.domain for each in self.predictions).most_common()),
            unfamiliar=sum(UNFAMILIAR in each.flags for each in self.predictions),
            found=self.found(),
            accuracy_interval=share_interval(texts, [each.is_right for each in verdicts]),
            macro_f1_interval=macro_f1_interval(texts, gold, answers),
            labels={
                label: LabelScore(int(count), *map(float, its))
                for label, count, *its in zip(labels, counts, *shares, strict=True)
            },
            confusion={
                label: dict(zip(labels, row, strict=True))
                for label, row in zip(labels, matrix, strict=True)
                if any(row)
            },
            set_aside=len(self.table.set_aside),
            verdicts=verdicts,
            comparison=comparison,
        )


def asked_domains(model: "Model", table: Table, domain: str | None) -> list[str | None]:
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
    return known_to(model, names)


def known_to(model: "Model", names: Sequence[str | None]) -> list[str | None]:
    """The names, with None for those that the model does not have."""
    known = set(model.names)
    return [name if name in known else None for name in names]


def _grouped(table: Table, names: Sequence[str | None]) -> dict[str | None, list[Example]]:
    groups = defaultdict(list)
    for row, name in zip(table, names, strict=True):
        groups[name].append(row)
    return groups
