"""The topics that mentions of one kind form by themselves. Vectors are [mentions, hidden], in a shuffled order."""

from collections.abc import Callable

import numpy as np

from bertcl.report.catalogue import Centres
from bertcl.report.vectors import cluster, nearest, sums, unit

Typical = Callable[[np.ndarray], tuple[str, np.ndarray]]
"""From the places of some mentions to a name for them, and the vector of the one that it was taken from."""

# The least cosines.
FITS = 0.37  # of a mention with its topic's centre
_SEEDED = 0.3  # of a mention with a catalogue's entry that it speaks for
_ALIKE = 0.38  # of the mentions of a cluster, on average
_NAMED = 0.6  # of a topic's centre with the entry whose name it takes
_COVERED = 0.55  # of a centre with a given one that makes it needless

_WORTH = 0.003  # what a main topic must add to the mean cosine of all mentions with their nearest centre
_OWN = 0.2  # A cluster is fitted to these reviews, so it must beat the catalogue by this much.
_PULL = 0.7  # the weight of a centre's start, against 1 for the mean of its mentions
_MOST_READ = 4000  # mentions, which are enough to show the main topics
_MOST_CLUSTERED = 1000


def discover(vectors: np.ndarray, reviews: np.ndarray, known: Centres, given: Centres, typical: Typical) -> Centres:
    """The centres that `given` lacks: the main ones, and then those of the mentions that fit none.

    `reviews` numbers the review of each mention. `known` is the catalogue.
    """
    least, sample = fewest(len(np.unique(reviews))), vectors[:_MOST_READ].astype(np.float32)
    clusters = _large(cluster(sample, _ALIKE, _MOST_CLUSTERED), reviews[:_MOST_READ], max(3, least))
    main = _main(sample, known, _named(sample, clusters, known, typical), given)
    main = Centres(main.names, recentred(np.vstack([main.vectors, given.vectors]), sample)[: len(main.names)])
    groups, likeness = nearest(vectors, np.vstack([main.vectors, given.vectors]))
    is_loose, clusters = likeness < FITS, np.full(len(vectors), -1)
    main = main.only(np.isin(np.arange(len(main.names)), groups[~is_loose & (_large(groups, reviews, least) >= 0)]))
    clusters[is_loose] = cluster(vectors[is_loose], _ALIKE)
    found = main.joined(_named(vectors, _large(clusters, reviews, least), known, typical))
    return found.only(nearest(found.vectors, given.vectors)[1] < _COVERED)


def recentred(centres: np.ndarray, vectors: np.ndarray, fits: float = _SEEDED) -> np.ndarray:
    """Each is moved towards the mentions that are nearest to it, and so learns how these reviews put the matter."""
    groups, likeness = nearest(vectors, centres)
    totals = sums(vectors, np.where(likeness < fits, -1, groups))
    return unit(_PULL * centres + np.pad(unit(totals), [(0, len(centres) - len(totals)), (0, 0)]))


def fewest(reviews: int) -> int:
    """How many of so many reviews make a topic. Among a handful, each counts."""
    return 1 if reviews < 20 else min(10, 2 + reviews // 300)


def _named(vectors: np.ndarray, clusters: np.ndarray, known: Centres, typical: Typical) -> Centres:
    """A cluster takes the name of an entry that it is near, or else its own typical wording.

    Its centre lies midway between its mean and its name, so that the name is true of what the centre gathers.
    """
    means, names = unit(sums(vectors, clusters)), []
    for number, (entry, fit) in enumerate(zip(*nearest(means, known.vectors), strict=True)):
        if fit >= _NAMED:
            name, vector = known.names[entry], known.vectors[entry]
        else:
            name, vector = typical(np.flatnonzero(clusters == number))
        names.append(name)
        means[number] += vector
    return Centres(names, unit(means)).only(list(map(bool, names)))


def _main(vectors: np.ndarray, known: Centres, own: Centres, given: Centres) -> Centres:
    """One at a time, the entry or cluster that brings the mentions nearest to a centre. So none repeats another."""
    candidates = known.joined(own)
    likeness = vectors @ candidates.vectors.T
    likeness[:, len(known.names) :] -= _OWN
    likeness[:, nearest(candidates.vectors, given.vectors)[1] >= _COVERED] = 0
    best = nearest(vectors, given.vectors)[1].clip(min=_SEEDED).astype(np.float32)
    is_chosen = np.zeros(len(candidates.names), bool)
    while (gains := (likeness - best[:, None]).clip(min=0).sum(0)).max(initial=0) > max(0.2, _WORTH * len(vectors)):
        is_chosen[gains.argmax()] = True
        best = np.maximum(best, likeness[:, gains.argmax()])
    return candidates.only(is_chosen)


def _large(groups: np.ndarray, reviews: np.ndarray, least: int) -> np.ndarray:
    """Those with enough reviews, numbered from 0. The rest become -1."""
    span = reviews.max(initial=0) + 1
    is_kept = np.bincount(np.unique((groups + 1) * span + reviews) // span, minlength=1) >= least
    is_kept[0] = False
    return np.where(is_kept, is_kept.cumsum() - 1, -1)[groups + 1]
