"""Changes over time, differences between groups, and the cost in stars.

`complaints` says which reviews complain of which topics: [reviews, topics], of booleans.
"""

from collections.abc import Iterator
from functools import lru_cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

ALPHA = 0.05
"""The chance of naming anything at all where nothing differs. It is shared out over all the comparisons tried."""
FEW_REVIEWS, FEW_COMPLAINTS = 10, 5

_Z = NormalDist().inv_cdf(1 - ALPHA / 2)


class Change(NamedTuple):
    """The share over the periods from `start` up to `cut`, and from `cut` to the last."""

    topic: int
    start: int
    cut: int
    before: float
    after: float


def wilson(count: int, total: int) -> tuple[float, float]:
    """The 95% interval of a share."""
    half = _Z * (count * (total - count) / total + _Z**2 / 4) ** 0.5
    low, high = ((count + _Z**2 / 2 + side) / (total + _Z**2) for side in (-half, half))
    return max(0.0, round(low, 9)), min(1.0, round(high, 9))


def tally(complaints: np.ndarray, bins: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Complaints [bins, topics] and reviews [bins], by each review's bin. A review in bin -1 is left out."""
    counts, (rows, topics) = np.zeros((size, complaints.shape[1]), int), np.nonzero(complaints & (bins >= 0)[:, None])
    np.add.at(counts, (bins[rows], topics), 1)
    return counts, np.bincount(bins[bins >= 0], minlength=size)


def changes(counts: np.ndarray, reviews: np.ndarray) -> Iterator[Change]:
    """Each topic's latest step in its share of complaints. counts: [periods, topics]; reviews: [periods]

    The likeliest cut is tested, and if it stands, the time after it is searched again.
    """
    (tried,) = np.nonzero(counts.sum(0) >= FEW_COMPLAINTS)
    level = ALPHA / max(1, len(tried) * int(np.count_nonzero(reviews) - 1))
    for topic in tried.tolist():
        start, latest = 0, None
        while change := _likeliest_step(topic, counts[start:, topic], reviews[start:], start, level):
            start, latest = change.cut, change
        if latest:
            yield latest


def differences(counts: np.ndarray, reviews: np.ndarray, columns: int) -> np.ndarray:
    """1 where a group complains more than the rest beyond chance, -1 where less, else 0. -> [groups, topics]"""
    totals, size = counts.sum(0), int(reviews.sum())
    tried = np.outer((reviews >= FEW_REVIEWS) & (size - reviews >= FEW_REVIEWS), totals >= FEW_COMPLAINTS)
    excess = counts - np.outer(reviews, totals) / size
    variance = np.outer(reviews * (1 - reviews / size), totals * (1 - totals / size)) / size
    level, signs = ALPHA / max(1, tried.sum() * columns), np.zeros(counts.shape, int)
    for group, topic in zip(*np.nonzero(tried & (excess**2 > variance)), strict=True):
        if fisher(counts[group, topic], reviews[group], totals[topic], size) < level:
            signs[group, topic] = np.sign(excess[group, topic])
    return signs


def star_costs(complaints: np.ndarray, stars: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The stars that go with each complaint when the others are held equal, and half its 95% interval. -> [topics]

    This is least squares, with errors that allow for the wider spread of ratings among those who complain.
    """
    design = np.hstack([complaints, np.ones((len(stars), 1))])
    inverse = np.linalg.pinv(design.T @ design, hermitian=True)
    slopes = inverse @ (design.T @ stars)
    design *= (stars - design @ slopes)[:, None]
    freedom = np.maximum(complaints.sum(0) - 1, 1)
    errors = np.sqrt(np.abs(np.diag(inverse @ (design.T @ design) @ inverse))[:-1] * (freedom + 1) / freedom)
    return -slopes[:-1], student(freedom) * errors


def fisher(count: int, among: int, total: int, size: int) -> float:
    """Fisher's exact test, two-sided, of `count` in `among` reviews when there are `total` in `size`."""
    possible, logs = np.arange(max(0, among + total - size), min(among, total) + 1), _log_factorials(int(size))
    cells = (possible, among - possible, total - possible, size - among - total + possible)
    log_chances = -sum(logs[cell] for cell in cells)
    chances = np.exp(log_chances - np.max(log_chances))
    return 2 * min(chances[possible <= count].sum(), chances[possible >= count].sum()) / chances.sum()


def student(freedom: np.ndarray) -> np.ndarray:
    """Student's t for a 95% interval, by Cornish and Fisher's series. From 4 degrees of freedom it is within 0.01."""
    first = (_Z**3 + _Z) / 4
    second = (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / 96
    third = (3 * _Z**7 + 19 * _Z**5 + 17 * _Z**3 - 15 * _Z) / 384
    return _Z + first / freedom + second / freedom**2.0 + third / freedom**3.0


def _likeliest_step(topic: int, counts: np.ndarray, reviews: np.ndarray, start: int, level: float) -> Change | None:
    total, size = counts.sum(), reviews.sum()
    earlier, seen = counts.cumsum()[:-1], reviews.cumsum()[:-1]
    (cuts,) = np.nonzero((seen >= FEW_REVIEWS) & (size - seen >= FEW_REVIEWS) & (reviews[1:] > 0))
    if not len(cuts):
        return None
    earlier, seen = earlier[cuts], seen[cuts]
    best = (_log_likelihood(earlier, seen) + _log_likelihood(total - earlier, size - seen)).argmax()
    count, among = earlier[best], seen[best]
    if fisher(count, among, total, size) >= level:
        return None
    return Change(
        topic, start, start + int(cuts[best]) + 1, float(count / among), float((total - count) / (size - among))
    )


def _log_likelihood(counts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    both = np.array([counts, sizes - counts])
    return (both * np.log(np.maximum(both, 1) / sizes)).sum(0)


@lru_cache(maxsize=4)
def _log_factorials(size: int) -> np.ndarray:
    return np.log(np.arange(size + 1).clip(min=1)).cumsum()
