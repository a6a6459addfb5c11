"""The causes within a topic. Each review is under exactly one, so that they add up to the topic."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from bertcl.report.catalogue import Centres
from bertcl.report.vectors import cluster, nearest, sums, unit
from bertcl.report.wording import Said, Wording

REST, NO_REASON = "other reasons", "no reason given"

_MOST_CAUSES = 8
_MOST_CLUSTERED = 400  # A topic's main causes show in a sample.
_SMALLEST = 0.02  # the least share of them that makes a cause
_ALIKE = 0.45  # the least mean cosine among the mentions that start a cause
_FITS = 0.5  # and that of a mention with its cause's centre
_NAMED = 0.7  # and that of a centre with the catalogue's entry whose name it takes


def find_reasons(said: Sequence[Said], vectors: np.ndarray, wording: Wording, known: Centres) -> None:
    """Give a `reason` to each of the mentions that a topic has with one label. vectors: [said, hidden]"""
    has_cause = np.array([not wording.is_bare(mention) for _, mention in said])
    causal, vectors = [each for each, is_causal in zip(said, has_cause, strict=True) if is_causal], vectors[has_cause]
    groups = cluster(vectors[:_MOST_CLUSTERED], _ALIKE)
    least = 1 if len(causal) <= _MOST_CAUSES else max(2, _SMALLEST * len(groups))
    largest = [group for group, count in Counter(groups.tolist()).most_common(_MOST_CAUSES) if count >= least]
    causes, likeness = nearest(vectors, centres := unit(sums(vectors[:_MOST_CLUSTERED], groups))[largest])
    entries, fits = nearest(centres, known.vectors)
    reasons = {review.row: REST for review, _ in causal}
    for cause in reversed(range(len(largest))):  # A review that gives several is under the commonest.
        if len(members := np.flatnonzero((causes == cause) & (likeness >= _FITS))):
            its = [causal[at] for at in members]
            name = known.names[entries[cause]] if fits[cause] >= _NAMED else wording.phrase(its[wording.typical(its, vectors[members])])
            reasons |= {review.row: name.lower() or REST for review, _ in its}
    for review, mention in said:
        mention.reason = reasons.get(review.row, NO_REASON)
