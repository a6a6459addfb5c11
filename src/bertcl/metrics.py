"""Scores of one set of answers."""

from collections import Counter
from collections.abc import Hashable, Sequence

from bertcl.results import Evaluation


def score(gold: Sequence[Hashable], predicted: Sequence[Hashable]) -> Evaluation:
    """Macro-F1 is the mean over the labels that are in the gold or in the answers, as in scikit-learn."""
    wanted, given = Counter(gold), Counter(predicted)
    right = Counter(label for label, answer in zip(gold, predicted, strict=True) if label == answer)
    f1 = [2 * right[label] / count for label, count in (wanted + given).items()]
    return Evaluation(len(gold), right.total() / len(gold), sum(f1) / len(f1), max(wanted.values()) / len(gold))
