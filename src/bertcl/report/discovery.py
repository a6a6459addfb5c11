"""The topics that mentions of one kind form by themselves. Vectors are [mentions, hidden], in a shuffled order."""

from collections.abc import Callable

import numpy as np

from bertcl.report.catalogue import Centres
from bertcl.report.vectors import cluster, nearest, sums, unit

# The least cosines.
SAME = 0.55  # of two centres that are one topic
_SEEDED = 0.35  # of a mention with the catalogue's entry that it starts under
_ALIKE = 0.3  # of the mentions that start a topic which the catalogue lacks, on average
_NAMED = 0.45  # of a topic's centre with the entry whose name it takes
_STEPS = 2  # of k-means, which moves the catalogue's centres to these reviews


def discover(vectors: np.ndarray, reviews: np.ndarray, known: Centres, typical: Callable[[np.ndarray], str]) -> Centres:
    """`reviews` numbers the review of each mention. `typical` words a name for the mentions at some places."""
    groups, likeness = nearest(vectors, known.vectors)
    is_loose = likeness < _SEEDED
    loose = cluster(vectors[is_loose], _ALIKE)
    groups[is_loose] = np.where(loose < 0, -1, loose + len(known.names))
    groups = _large(groups, reviews)
    for _ in range(_STEPS):
        groups, likeness = nearest(vectors, unit(sums(vectors, groups)))
        groups = _large(np.where(likeness < _SEEDED, -1, groups), reviews)
    totals = sums(vectors, groups)
    topics = _merged(totals)
    entries, likeness = nearest(unit(sums(totals, topics)), known.vectors)
    names = [
        known.names[entry] if fit >= _NAMED else typical(np.flatnonzero(np.isin(groups, np.flatnonzero(topics == at))))
        for at, (entry, fit) in enumerate(zip(entries, likeness, strict=True))
    ]
    return Centres([names[topic] for topic in topics], unit(totals)).only([bool(names[topic]) for topic in topics])


def fewest(reviews: int) -> int:
    """How many of so many reviews make a topic. Among a handful, each counts."""
    return 1 if reviews < 20 else min(10, 2 + reviews // 500)


def _large(groups: np.ndarray, reviews: np.ndarray) -> np.ndarray:
    """Those with enough reviews, numbered from 0. The rest become -1."""
    span = reviews.max(initial=0) + 1
    sizes = np.bincount(np.unique((groups + 1) * span + reviews) // span, minlength=1)
    is_kept = sizes >= fewest(len(np.unique(reviews)))
    is_kept[0] = False
    return np.where(is_kept, is_kept.cumsum() - 1, -1)[groups + 1]


def _merged(totals: np.ndarray) -> np.ndarray:
    """A topic's number for each group. Two that are each other's nearest merge, while they are near enough."""
    topics = np.arange(len(totals))
    while len(centres := unit(sums(totals, topics))) > 1:
        cosines = centres @ centres.T - 2 * np.eye(len(centres))
        own, near = np.arange(len(centres)), cosines.argmax(1)
        merges = (near[near] == own) & (near < own) & (cosines[own, near] >= SAME)
        if not merges.any():
            break
        topics = np.unique(np.where(merges, near, own), return_inverse=True)[1][topics]
    return topics
