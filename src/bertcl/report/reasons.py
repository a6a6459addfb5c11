"""The causes within a topic. Each review is under exactly one, so that they add up to the topic."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np

from bertcl.report.catalogue import Centres
from bertcl.report.vectors import cluster, nearest, sums, unit
from bertcl.report.wording import Said, Wording
from bertcl.report.words import stems

REST, NO_REASON = "other reasons", "no more detail"

_MOST_CAUSES = 8
_MOST_CLUSTERED = 400  # A topic's main causes show in a sample.
_SMALLEST = 0.02  # the least share of them that makes a cause
_SHARED = 0.45  # how much is taken off of what a topic's mentions share, so that their differences show
_ALIKE = 0.3  # the least mean cosine among the mentions that start a cause
_FITS = 0.3  # and that of a mention with its cause's centre and wording
_NAMED = 0.5  # and that of a mention with one of the catalogue's reasons


def find_reasons(said: Sequence[Said], vectors: np.ndarray, wording: Wording, known: Centres, topic: str) -> None:
    """Give a `reason` to each of the mentions that a topic has with one label. vectors: [said, hidden]"""
    repeated = set() if {"and", "or"} & {*topic.split()} else stems(topic)  # To say which of two is to say more.

    def says_more(words: str) -> bool:
        return bool(wording.telling(words) - repeated)

    has_cause = np.array([says_more(mention.words) and not wording.is_bare(mention) for _, mention in said])
    causal, vectors = list(compress(said, has_cause)), vectors[has_cause]
    entries, likeness = nearest(vectors, known.vectors)
    offered = {entry: known.names[entry] * says_more(known.names[entry]) for entry in set(entries[likeness >= _NAMED])}
    names = [offered[entry] if fit >= _NAMED else "" for entry, fit in zip(entries, likeness, strict=True)]
    (unnamed,) = np.nonzero([not name for name in names])
    for places, name in _causes([causal[at] for at in unnamed], vectors[unnamed], wording):
        for at in unnamed[places] if says_more(name) else ():
            names[at] = name
    spellings: dict[frozenset[int], str] = {}
    names = [name and spellings.setdefault(frozenset(stems(name)), name.lower()) for name in names]
    counts = Counter(
        name for name, _ in dict.fromkeys(zip(names, (it.review.row for it in causal), strict=True)) if name
    )
    least = 1 if len(causal) <= _MOST_CAUSES else max(2, _SMALLEST * len(causal))
    kept = {name: count for name, count in counts.most_common(_MOST_CAUSES) if count >= least}
    reasons = {}
    # A review that gives several causes is under the commonest.
    for name, (review, _) in sorted(zip(names, causal, strict=True), key=lambda it: kept.get(it[0], 0)):
        reasons[review.row] = name if name in kept else REST
    for review, mention in said:
        mention.reason = reasons.get(review.row, NO_REASON)


def _causes(said: Sequence[Said], vectors: np.ndarray, wording: Wording) -> Iterator[tuple[np.ndarray, str]]:
    """The largest clusters, each as its typical wording and the places of the members that this is true of."""
    centre = unit(vectors.sum(0, np.float32))
    apart = unit(vectors - _SHARED * np.outer(vectors @ centre, centre))
    groups = cluster(sample := apart[:_MOST_CLUSTERED], _ALIKE)
    largest = [group for group, _ in Counter(groups.tolist()).most_common(_MOST_CAUSES)]
    causes, likeness = nearest(apart, unit(sums(sample, groups))[largest])
    for cause in np.unique(causes[likeness >= _FITS]):
        (places,) = np.nonzero((causes == cause) & (likeness >= _FITS))
        typical = places[wording.typical([said[at] for at in places.tolist()], vectors[places])]
        yield places[apart[places] @ apart[typical] >= _FITS], wording.phrase(said[typical])
