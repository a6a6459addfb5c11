"""Scores of one set of answers."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from bertcl.output.results import Evaluation


def score(gold: Sequence[Hashable], predicted: Sequence[Hashable]) -> Evaluation:
    """Macro-F1 is the mean over the labels that are in the gold or in the answers, as in scikit-learn."""
    wanted, given = Counter(gold), Counter(predicted)
    right = Counter(label for label, answer in zip(gold, predicted, strict=True) if label == answer)
    f1 = [2 * right[label] / count for label, count in (wanted + given).items()]
    return Evaluation(len(gold), right.total() / len(gold), sum(f1) / len(f1), max(wanted.values()) / len(gold))


class Overlap(NamedTuple):
    """Counts of things that were to be found."""

    right: int
    found: int
    gold: int

    @property
    def precision(self) -> float:
        return self.right / max(1, self.found)

    @property
    def recall(self) -> float:
        return self.right / max(1, self.gold)

    @property
    def f1(self) -> float:
        return 2 * self.right / max(1, self.found + self.gold)


def overlap(gold: Iterable[Iterable[Hashable]], found: Iterable[Iterable[Hashable]]) -> Overlap:
    """Each has one collection for each text. A thing counts only if it is exactly right, and only once."""
    pairs = [(set(given), set(wanted)) for given, wanted in zip(found, gold, strict=True)]
    return Overlap(
        *(sum(each) for each in zip((0, 0, 0), *((len(a & b), len(a), len(b)) for a, b in pairs), strict=True))
    )
