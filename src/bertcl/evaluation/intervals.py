"""The bootstrap, and the 95% intervals that come from it.

Every score here is a function of counts that are summed over units, such as texts. The rows of one text tend to be
right or wrong together, so whole units are resampled.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from bertcl.core.results import Interval

_RESAMPLES = 2000
_AT_ONCE = 50  # Resamples whose draws are in memory together.
_FEWEST_TEXTS = 5  # Resamples of fewer are too much alike, and would look certain.


def bootstrap(counts: np.ndarray, seed: int | np.random.Generator = 0) -> np.ndarray:
    """The sum of each resample of the units. counts: [units, ...] -> [resamples, ...]

    The seed is fixed, so that a gate's log can be repeated.
    """
    generator, units = np.random.default_rng(seed), len(counts)
    draws = (generator.multinomial(units, np.full(units, 1 / units), _AT_ONCE) for _ in range(_RESAMPLES // _AT_ONCE))
    return np.concatenate([np.tensordot(each.astype(float), counts, 1) for each in draws])


def percentiles(scores: np.ndarray) -> Interval:
    return Interval(*np.percentile(scores, [2.5, 97.5]).tolist())


def label_counts(gold: ArrayLike, answers: ArrayLike, labels: ArrayLike) -> np.ndarray:
    """For each row and label: whether it was rightly given, and how often it was wanted or given. [rows, 2, labels]"""
    wanted, given = (np.array(each)[:, None] == np.array(labels) for each in (gold, answers))
    return np.stack([wanted & given, wanted.astype(float) + given], 1)


def macro_f1(sums: np.ndarray) -> np.ndarray:
    """From sums of `label_counts`, over the labels that occur. [..., 2, labels] -> [...]"""
    right, seen = sums[..., 0, :], sums[..., 1, :]
    return (2 * right / np.maximum(seen, 1)).sum(-1) / (seen > 0).sum(-1)


def share_interval(texts: Sequence[str], right: Sequence[bool]) -> Interval:
    """Wilson's interval stands in where the resamples would be all alike."""
    if (count := len(set(texts))) < _FEWEST_TEXTS or len(set(right)) == 1:
        return Interval.of_share(sum(right) / len(right), count)
    return _mean_interval(texts, right)


def change_interval(texts: Sequence[str], gains: Sequence[int]) -> Interval:
    """Each row gains 1, 0 or -1 from one set of answers to another, which pairs them."""
    return _mean_interval(texts, gains) if len(set(texts)) >= _FEWEST_TEXTS else Interval(-1.0, 1.0)


def macro_f1_interval(texts: Sequence[str], gold: Sequence[str], answers: Sequence[str]) -> Interval:
    if list(gold) == list(answers):
        return share_interval(texts, [True] * len(gold))
    if len(set(texts)) < _FEWEST_TEXTS:
        return Interval(0.0, 1.0)
    counts = label_counts(gold, answers, sorted({*gold, *answers}))
    return percentiles(macro_f1(bootstrap(_by_text(texts, counts))))


def _mean_interval(texts: Sequence[str], values: Sequence[int]) -> Interval:
    totals, rows = bootstrap(_by_text(texts, np.array([(value, 1) for value in values]))).T
    return percentiles(totals / rows)


def _by_text(texts: Sequence[str], counts: np.ndarray) -> np.ndarray:
    numbers = {text: number for number, text in enumerate(dict.fromkeys(texts))}
    sums = np.zeros((len(numbers), *counts.shape[1:]))
    np.add.at(sums, [numbers[text] for text in texts], counts)
    return sums
