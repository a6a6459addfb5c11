"""Changes over time, differences between groups, and the cost in stars.

`complaints` says which reviews complain of which topics: [reviews, topics], sparse, of ones and zeros.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse, special, stats

ALPHA = 0.05
"""The chance of naming anything at all where nothing differs. It is shared out over all the comparisons tried."""
FEW_REVIEWS, FEW_COMPLAINTS = 10, 5

_Z = float(stats.norm.isf(ALPHA / 2))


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


def tally(complaints: sparse.csr_array, bins: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Complaints [bins, topics] and reviews [bins], by each review's bin. A review in bin -1 is left out."""
    (kept,) = np.nonzero(bins >= 0)
    member = sparse.csr_array((np.ones(len(kept), int), (bins[kept], kept)), shape=(size, len(bins)))
    return (member @ complaints).toarray(), np.bincount(bins[kept], minlength=size)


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
    totals, size = counts.sum(0), reviews.sum()
    tried = np.outer((reviews >= FEW_REVIEWS) & (size - reviews >= FEW_REVIEWS), totals >= FEW_COMPLAINTS)
    excess = counts - np.outer(reviews, totals) / size
    groups, topics = np.nonzero(
        tried & (excess**2 > np.outer(reviews * (size - reviews), totals * (size - totals)) / size**3)
    )
    stands = _fisher(counts[groups, topics], reviews[groups], totals[topics], size) < ALPHA / max(
        1, tried.sum() * columns
    )
    signs = np.zeros(counts.shape, int)
    signs[groups[stands], topics[stands]] = np.sign(excess[groups[stands], topics[stands]])
    return signs


def star_costs(complaints: sparse.csr_array, stars: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The stars that go with each complaint when the others are held equal, and half its 95% interval. -> [topics]

    This is least squares, with errors that allow for the wider spread of ratings among those who complain.
    """
    design = sparse.hstack([complaints, np.ones((len(stars), 1))], "csr", float)
    inverse = np.linalg.pinv((design.T @ design).toarray(), hermitian=True)
    slopes = inverse @ (design.T @ stars)
    spread = (design.T @ sparse.diags((stars - design @ slopes) ** 2) @ design).toarray()
    freedom = np.maximum(complaints.sum(0) - 1, 1)
    errors = np.sqrt(np.abs(np.diag(inverse @ spread @ inverse))[:-1] * (freedom + 1) / freedom)
    return -slopes[:-1], stats.t.isf(ALPHA / 2, freedom) * errors


def _likeliest_step(topic: int, counts: np.ndarray, reviews: np.ndarray, start: int, level: float) -> Change | None:
    total, size = counts.sum(), reviews.sum()
    earlier, seen = counts.cumsum()[:-1], reviews.cumsum()[:-1]
    (cuts,) = np.nonzero((seen >= FEW_REVIEWS) & (size - seen >= FEW_REVIEWS) & (reviews[1:] > 0))
    if not len(cuts):
        return None
    earlier, seen = earlier[cuts], seen[cuts]
    best = (_log_likelihood(earlier, seen) + _log_likelihood(total - earlier, size - seen)).argmax()
    count, among = earlier[best], seen[best]
    if _fisher(count, among, total, size) >= level:
        return None
    return Change(
        topic, start, start + int(cuts[best]) + 1, float(count / among), float((total - count) / (size - among))
    )


def _log_likelihood(counts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    return special.xlogy(counts, counts / sizes) + special.xlogy(sizes - counts, 1 - counts / sizes)


def _fisher(count: np.ndarray, among: np.ndarray, total: np.ndarray, size: int) -> np.ndarray:
    """Fisher's exact test, two-sided, of `count` in `among` reviews when there are `total` in `size`."""
    return 2 * np.minimum(
        stats.hypergeom.cdf(count, size, total, among), stats.hypergeom.sf(count - 1, size, total, among)
    )
