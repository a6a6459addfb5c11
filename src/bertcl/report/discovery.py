"""The topics that mentions of one kind form by themselves. Vectors are [mentions, hidden], in a shuffled order."""

from collections import Counter
from collections.abc import Callable
from itertools import combinations

import numpy as np

from bertcl.report.catalogue import Centres
from bertcl.report.vectors import cluster, nearest, sums, unit
from bertcl.report.words import DIMENSIONS, stems

Typical = Callable[[np.ndarray], tuple[str, np.ndarray]]
"""From the places of some mentions to a name for them, and the vector of the one that it was taken from."""

# The least cosines.
FITS = 0.37  # of a mention with its topic's centre
_SEEDED = 0.3  # of a mention with a catalogue's entry that it speaks for
_SURE = 0.42  # of a mention with a centre that it moves
_ONE = 0.4  # of two centres that are one topic if their names say so
_ALIKE = 0.42  # of the mentions of a cluster, on average
_LIKE_MEANING = 0.6  # of a name's meaning with that of its topic's mentions,
_LIKE_WORDS = 0.4  # and of its words with theirs,
_SAME_MEANING = 0.85  # unless the meaning is this near

_WORTH = 0.003  # what a main topic must add to the mean cosine of all mentions with their nearest centre
_LEAST_GAIN = 0.2  # and to their sum, where they are few
_ROUNDS = 4
_FITTED = 0.12  # A cluster is fitted to these reviews, so it must beat an entry by this much.
_OWN = 0.8  # the length of a centre that the catalogue cannot name. At full length, it gathers all that is vague.
_MISFIT = 0.15  # A mention that is so much nearer to an entry than to any main topic is about something else.
_PULL = 0.7  # the weight of a centre's start, against 1 for the mean of its mentions
_MOST_READ = 4000  # mentions, which are enough to show the main topics
_MOST_CLUSTERED = 1000


def discover(vectors: np.ndarray, reviews: np.ndarray, known: Centres, typical: Typical) -> Centres:
    """The main centres, and then those of the mentions that fit none.

    `reviews` numbers the review of each mention. `known` is the catalogue.
    """
    least, sample = fewest(len(np.unique(reviews))), vectors[:_MOST_READ].astype(np.float32)
    clusters = _large(cluster(sample, _ALIKE, _MOST_CLUSTERED), reviews[:_MOST_READ], max(3, least))
    main = _main(sample, known, _named(sample, clusters, known, typical))
    main = Centres(main.names, recentred(main.vectors, sample, _SURE))
    groups, likeness = nearest(vectors, main.vectors)
    is_loose = likeness < (nearest(vectors, known.vectors)[1] - _MISFIT).clip(min=FITS)
    clusters = np.full(len(vectors), -1)
    main = main.only(np.isin(np.arange(len(main.names)), groups[~is_loose & (_large(groups, reviews, least) >= 0)]))
    clusters[is_loose] = cluster(vectors[is_loose], _ALIKE)
    return _merged(main.joined(_named(vectors, _large(clusters, reviews, least), known, typical)), sample)


def _merged(found: Centres, vectors: np.ndarray) -> Centres:
    """Where one name only adds words to another, as "Flight delayed" does to "Delays", the larger takes both."""
    sizes = Counter(found.names[at] for at in nearest(vectors, found.vectors)[0] if found.names)
    names, directions = {name: name for name in found.names}, dict(zip(found.names[::-1], unit(found.vectors)[::-1], strict=True))
    for larger, smaller in combinations(sorted(names, key=lambda name: -sizes[name]), 2):
        if names[smaller] == smaller and directions[larger] @ directions[smaller] >= _ONE:
            fewer, more = sorted((stems(larger), stems(smaller)), key=len)
            names[smaller] = names[larger] if fewer <= more else smaller
    return Centres([names[name] for name in found.names], found.vectors)


def recentred(centres: np.ndarray, vectors: np.ndarray, least: float) -> np.ndarray:
    """Each is moved towards the mentions that are nearest to it, and so learns how these reviews put the matter.

    A short one is in their words already, and stays.
    """
    groups, likeness = nearest(vectors, centres)
    totals = sums(vectors, np.where(likeness < least, -1, groups), len(centres))
    moved = unit(_PULL * centres + unit(totals))
    return np.where(np.linalg.norm(centres, axis=1, keepdims=True) > (1 + _OWN) / 2, moved, centres)


def fewest(reviews: int) -> int:
    """How many of so many reviews make a topic. Among a handful, each counts."""
    return 1 if reviews < 20 else min(10, 2 + reviews // 300)


def _named(vectors: np.ndarray, clusters: np.ndarray, known: Centres, typical: Typical) -> Centres:
    """A cluster takes the name of the nearest entry if that is true of it, or else its own typical wording.

    Its centre lies midway between its mean and its name, so that the name is true of what the centre gathers.
    """
    means, names = unit(sums(vectors, clusters)), []
    for number, entry in enumerate(nearest(means, known.vectors)[0]):
        if known.names and _is_true(known.vectors[entry], means[number]):
            name, vector, length = known.names[entry], known.vectors[entry], 1.0
        else:
            name, vector, length = *typical(np.flatnonzero(clusters == number)), _OWN
        names.append(name)
        means[number] = length * unit(means[number] + vector)
    return Centres(names, means).only(list(map(bool, names)))


def _main(vectors: np.ndarray, known: Centres, own: Centres) -> Centres:
    """The entries and clusters that fit the mentions best.

    An entry may be chosen only because nothing is nearer. It is then struck out, and the choice is made again.
    """
    candidates = known.joined(own)
    likeness = vectors @ candidates.vectors.T
    likeness[:, len(known.names) :] -= _FITTED
    floor = np.full(len(vectors), _SEEDED, np.float32)
    for _ in range(_ROUNDS):
        chosen = _choose(likeness, floor)
        groups = np.column_stack([floor, likeness[:, chosen]]).argmax(1) - 1
        means = sums(vectors, groups, len(chosen))
        untrue = [at for at, mean in zip(chosen, means, strict=True) if not _is_true(candidates.vectors[at], mean)]
        likeness[:, untrue] = 0
        if not untrue:
            break
    return candidates.only(np.isin(np.arange(len(candidates.names)), [*{*chosen} - {*untrue}]))


def _choose(likeness: np.ndarray, best: np.ndarray) -> list[int]:
    """One at a time, the candidate that brings the mentions nearest to a centre. So none repeats another."""
    chosen, worth = [], max(_LEAST_GAIN, _WORTH * len(best))
    (useful,) = np.nonzero((likeness - best[:, None]).clip(min=0).sum(0) > worth)
    while len(useful):
        gains = (likeness[:, useful] - best[:, None]).clip(min=0).sum(0)
        if gains.max() > worth:
            chosen.append(int(useful[gains.argmax()]))
            best = np.maximum(best, likeness[:, chosen[-1]])
        useful = useful[gains > worth]  # A gain never grows.
    return chosen


def _is_true(name: np.ndarray, mean: np.ndarray) -> bool:
    """Whether mentions mean what a name does, and use its words too or are very near it."""
    meaning, words = (unit(name[part]) @ unit(mean[part]) for part in (np.s_[:-DIMENSIONS], np.s_[-DIMENSIONS:]))
    return meaning >= _SAME_MEANING or (meaning >= _LIKE_MEANING and words >= _LIKE_WORDS)


def _large(groups: np.ndarray, reviews: np.ndarray, least: int) -> np.ndarray:
    """Those with enough reviews, numbered from 0. The rest become -1."""
    span = reviews.max(initial=0) + 1
    is_kept = np.bincount(np.unique((groups + 1) * span + reviews) // span, minlength=1) >= least
    is_kept[0] = False
    return np.where(is_kept, is_kept.cumsum() - 1, -1)[groups + 1]
