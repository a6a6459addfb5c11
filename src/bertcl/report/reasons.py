"""The causes within a topic. Each review is under exactly one, so that they add up to the topic."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress

import numpy as np

from bertcl.report.catalogue import Centres
from bertcl.report.vectors import cluster, nearest, sums, unit
from bertcl.report.wording import Said, Wording

REST, NO_REASON = "other reasons", "no reason given"

_MOST_CAUSES = 8
_MOST_CLUSTERED = 400  # A topic's main causes show in a sample.
_SMALLEST = 0.02  # the least share of them that makes a cause
_SHARED = 0.45  # how much is taken off of what a topic's mentions share, so that their differences show
_ALIKE = 0.26  # the least mean cosine among the mentions that start a cause
_FITS = 0.35  # and that of a mention with its cause's centre
_NAMED = 0.5  # and that of a mention with one of the catalogue's reasons


def find_reasons(said: Sequence[Said], vectors: np.ndarray, wording: Wording, known: Centres) -> None:
    """Give a `reason` to each of the mentions that a topic has with one label. vectors: [said, hidden]"""
    has_cause = np.array([not wording.is_bare(mention) for _, mention in said])
    causal, vectors = list(compress(said, has_cause)), vectors[has_cause]
    entries, likeness = nearest(vectors, known.vectors)
    names = [known.names[entry] if fit >= _NAMED else "" for entry, fit in zip(entries, likeness, strict=True)]
    (unnamed,) = np.nonzero([not name for name in names])
    for members in _causes(vectors[unnamed]):
        its = [causal[at] for at in unnamed[members]]
        name = wording.phrase(its[wording.typical(its, vectors[unnamed[members]])])
        for at in unnamed[members]:
            names[at] = name
    counts = Counter(name.lower() for name in names if name)
    least = 1 if len(causal) <= _MOST_CAUSES else max(2, _SMALLEST * len(causal))
    kept = {name: count for name, count in counts.most_common(_MOST_CAUSES) if count >= least}
    reasons = {}
    # A review that gives several causes is under the commonest.
    for name, (review, _) in sorted(zip(map(str.lower, names), causal, strict=True), key=lambda it: kept.get(it[0], 0)):
        reasons[review.row] = name if name in kept else REST
    for review, mention in said:
        mention.reason = reasons.get(review.row, NO_REASON)


def _causes(vectors: np.ndarray) -> list[np.ndarray]:
    """The places of the members of the largest clusters."""
    centre = unit(vectors.sum(0, np.float32))
    vectors = unit(vectors - _SHARED * np.outer(vectors @ centre, centre))
    groups = cluster(sample := vectors[:_MOST_CLUSTERED], _ALIKE)
    largest = [group for group, _ in Counter(groups.tolist()).most_common(_MOST_CAUSES)]
    causes, likeness = nearest(vectors, unit(sums(sample, groups))[largest])
    return [np.flatnonzero((causes == cause) & (likeness >= _FITS)) for cause in np.unique(causes[likeness >= _FITS])]
