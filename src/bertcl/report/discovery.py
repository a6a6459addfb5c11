"""The topics that mentions of one kind form by themselves. Vectors are [mentions, hidden], in a shuffled order."""

from collections.abc import Callable

import numpy as np

from bertcl.report.catalogue import Centres, meanings, wordings
from bertcl.report.vectors import cluster, nearest, sums, unit
from bertcl.report.words import stems

Typical = Callable[[np.ndarray], tuple[str, np.ndarray]]
"""From the places of some mentions to a name for them, and the vector of the one that it was taken from."""

# The least cosines.
FITS = 0.36  # of a mention with its topic's centre
_SEEDED = 0.3  # of a mention with a catalogue's entry that it speaks for
_SURE = 0.42  # of a mention with a centre that it moves
_HELD = 0.4  # of the mentions that a moved centre gathers, on average, with its start
_TIGHT = 0.69  # of the mentions of a topic in their own words, on average, with their mean
_ONE = 0.5  # of two centres that may be one topic
_ALIKE = 0.42  # of the mentions of a cluster, on average
_LIKE_MEANING = 0.58  # of a name's meaning with that of its topic's mentions,
_LIKE_WORDS = 0.25  # and of its words with theirs,
_SAME_MEANING = 0.75  # unless the meaning is this near

_WORTH = 0.003  # what a main topic must add to the mean cosine of all mentions with their nearest centre
_LEAST_GAIN = 0.2  # and to their sum, where they are few
_ROUNDS = 4
_SEVERAL = 3  # reviews
_FITTED = 0.18  # A cluster is fitted to these reviews, so it must beat an entry by this much.
_OWN = 0.8  # the length of a centre that the catalogue cannot name. At full length, it gathers all that is vague.
_MISFIT = 0.15  # A mention that is so much nearer to an entry than to any main topic is about something else.
_PULL = 0.7  # the weight of a centre's start, against 1 for the mean of its mentions
_MOST_READ = 4000  # mentions, which are enough to show the main topics
_MOST_CLUSTERED = 1000


def discover(vectors: np.ndarray, reviews: np.ndarray, total: int, known: Centres, typical: Typical) -> Centres:
    """The main centres, and then those of the mentions that fit none.

    `reviews` numbers the review of each mention, among the file's `total`. `known` is the catalogue.
    """
    least, sample = fewest(len(np.unique(reviews))), vectors[:_MOST_READ].astype(np.float32)
    clusters = _large(cluster(sample, _ALIKE, _MOST_CLUSTERED), reviews[:_MOST_READ], max(_SEVERAL, least))
    main = _main(sample, known, _named(sample, clusters, known, typical))
    groups, likeness = nearest(vectors, recentred(main.vectors, sample))
    is_loose = likeness < (nearest(vectors, known.vectors)[1] - _MISFIT).clip(min=FITS)
    main = main.only(np.isin(np.arange(len(main.names)), groups[~is_loose & (_large(groups, reviews, least) >= 0)]))
    clusters = np.full(len(vectors), -1)
    clusters[is_loose] = cluster(vectors[is_loose], _ALIKE)

    def shared(members: np.ndarray) -> tuple[str, np.ndarray]:
        """A reviewer's wording needs more behind it than a name from the catalogue."""
        is_shared = len(np.unique(reviews[members])) >= min(_SEVERAL, fewest(total))
        return typical(members) if is_shared else ("", vectors[members[0]])

    found = main.joined(_named(vectors, _large(clusters, reviews, least), known, shared))
    found = found.only(np.isin(np.arange(len(found.names)), np.unique(found.vectors, return_index=True, axis=0)[1]))
    found = _without_vague(found, sample, known)
    return _merged(Centres(found.names, recentred(found.vectors, sample)), sample, known)


def _without_vague(found: Centres, vectors: np.ndarray, known: Centres) -> Centres:
    """A wording of the reviews' own that gathers many loosely, as "Unusable" does, names no problem."""
    groups, likeness = nearest(vectors, found.vectors)
    groups[likeness < FITS] = -1
    sizes = np.bincount(groups[groups >= 0], minlength=len(found.names))
    is_tight = np.linalg.norm(sums(vectors, groups, len(sizes)), axis=1) >= _TIGHT * sizes
    return found.only(is_tight | np.isin(found.names, known.names))


def _merged(found: Centres, vectors: np.ndarray, known: Centres) -> Centres:
    """One subject is one topic.

    Where a name only adds words to another, as "Flight delayed" does to "Delays", the larger takes both. A topic in
    the reviews' own words joins one that is very like it, but not through a third.
    """
    if not found.names:
        return found
    sizes = np.bincount(nearest(vectors, found.vectors)[0], minlength=len(found.names))
    is_own = ~np.isin(found.names, known.names)
    names, directions, order = [*found.names], unit(found.vectors), np.lexsort((-sizes, is_own))
    words = list(map(stems, names))
    for rank, at in enumerate(order):
        likeness = directions[order[:rank]] @ directions[at]
        for place in sorted(np.flatnonzero(likeness >= _ONE), key=lambda place: -likeness[place]):
            other = order[place]
            joins = is_own[at] and names[other] == found.names[other]
            if joins or words[at] <= words[other] or words[other] <= words[at]:
                names = [names[other] if name == names[at] else name for name in names]
                break
    return Centres(names, found.vectors)


def recentred(centres: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Each is moved towards the mentions that are nearest to it, and so learns how these reviews put the matter.

    A short one is in their words already, and stays. So does one that would then gather what is unlike its start.
    """
    groups, likeness = nearest(vectors, centres)
    moved = unit(_PULL * centres + unit(sums(vectors, np.where(likeness < _SURE, -1, groups), len(centres))))
    stays = np.linalg.norm(centres, axis=1) < (1 + _OWN) / 2
    for _ in range(_ROUNDS):
        groups, likeness = nearest(vectors, np.where(stays[:, None], centres, moved))
        groups[likeness < FITS] = -1
        sizes = np.bincount(groups[groups >= 0], minlength=len(centres))
        strays = ~stays & ((sums(vectors, groups, len(centres)) * centres).sum(1) < _HELD * sizes)
        if not strays.any():
            break
        stays |= strays
    return np.where(stays[:, None], centres, moved)


def fewest(reviews: int) -> int:
    """How many of so many reviews make a topic. Among a handful, each counts."""
    return 1 if reviews < 20 else min(10, 2 + reviews // 300)


def _named(vectors: np.ndarray, clusters: np.ndarray, known: Centres, typical: Typical) -> Centres:
    """A cluster becomes the nearest entry if that is true of it, or else takes its own typical wording as its name.

    Its centre then lies midway between its mean and that wording, so that the name is true of what it gathers.
    """
    means, names = unit(sums(vectors, clusters)), []
    for number, entry in enumerate(nearest(means, known.vectors)[0]):
        if known.names and _is_true(known.vectors[entry], means[number]):
            name, means[number] = known.names[entry], known.vectors[entry]
        else:
            name, vector = typical(np.flatnonzero(clusters == number))
            means[number] = _OWN * unit(means[number] + vector)
        names.append(name)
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
    meaning, words = meanings(name) @ meanings(mean), wordings(name) @ wordings(mean)
    return meaning >= _SAME_MEANING or (meaning >= _LIKE_MEANING and words >= _LIKE_WORDS)


def _large(groups: np.ndarray, reviews: np.ndarray, least: int) -> np.ndarray:
    """Those with enough reviews, numbered from 0. The rest become -1."""
    span = reviews.max(initial=0) + 1
    is_kept = np.bincount(np.unique((groups + 1) * span + reviews) // span, minlength=1) >= least
    is_kept[0] = False
    return np.where(is_kept, is_kept.cumsum() - 1, -1)[groups + 1]
