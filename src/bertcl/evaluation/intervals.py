"""95% intervals. The rows of one text tend to be right or wrong together, so texts are resampled, and not rows."""

from collections.abc import Callable, Sequence

import numpy as np

from bertcl.output.results import Interval

_RESAMPLES = 1000
_FEWEST_TEXTS = 5  # Resamples of fewer are too much alike, and would look certain.


def share_interval(texts: Sequence[str], right: Sequence[bool]) -> Interval:
    from scipy.stats import binomtest

    if len(set(right)) == 1:  # Every resample would be the same, however few the texts.
        count = len(set(texts))
        return Interval(*map(float, binomtest(count * right[0], count).proportion_ci()))
    return mean_interval(texts, right, Interval(0.0, 1.0))


def mean_interval(texts: Sequence[str], values: Sequence[float], widest: Interval) -> Interval:
    """For the difference of two sets of answers, give each row's own difference: that pairs them."""
    column = np.array(values, dtype=float)
    return _resampled(texts, lambda weights: weights @ column / weights.sum(), widest)


def macro_f1_interval(texts: Sequence[str], gold: Sequence[str], answers: Sequence[str]) -> Interval:
    if all(right := [label == answer for label, answer in zip(gold, answers, strict=True)]):
        return share_interval(texts, right)
    wanted, given = np.unique([*gold, *answers], return_inverse=True)[1].reshape(2, -1)
    size = max(wanted.max(), given.max()) + 1

    def macro_f1(weights: np.ndarray) -> float:
        hits = np.bincount(wanted, weights * (wanted == given), size)
        totals = np.bincount(wanted, weights, size) + np.bincount(given, weights, size)
        return float(np.mean(2 * hits[totals > 0] / totals[totals > 0]))

    return _resampled(texts, macro_f1, Interval(0.0, 1.0))


def _resampled(texts: Sequence[str], statistic: Callable[[np.ndarray], float], widest: Interval) -> Interval:
    """`statistic` is given how often each row was drawn. The seed is fixed, so that a gate's log can be repeated."""
    from scipy.stats import bootstrap

    numbers = {text: number for number, text in enumerate(dict.fromkeys(texts))}
    if len(numbers) < _FEWEST_TEXTS:
        return widest
    owners = np.array([numbers[text] for text in texts])
    result = bootstrap(
        (np.arange(len(numbers)),),
        lambda drawn: statistic(np.bincount(drawn, minlength=len(numbers))[owners]),
        n_resamples=_RESAMPLES,
        batch=20,
        vectorized=False,
        method="percentile",
        random_state=0,
    )
    return Interval(*map(float, result.confidence_interval))
