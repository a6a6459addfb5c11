"""The model's score on the test reviews, and how far so few of them can be trusted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bertcl.core.review import Review
from bertcl.evaluation.intervals import bootstrap, percentiles
from bertcl.pipelines.labelling.decisions import Decision, Mark, marks_of


@dataclass(frozen=True)
class Score:
    """The F1 of exact (aspect, opinion, label) triplets, with its 95% interval."""

    reviews: int
    f1: float
    low: float
    high: float


def score(tested: Sequence[tuple[Decision, Review]]) -> Score | None:
    """None until there is an opinion to score. The interval resamples whole reviews, whose opinions go together."""
    pairs = [(_triplets(decision.marks or ()), _triplets(marks_of(analysis))) for decision, analysis in tested]
    # F1 is the sum of the first column over that of the second.
    counts = np.array([(2 * len(gold & found), len(gold) + len(found)) for gold, found in pairs], float)
    if not counts.any():
        return None
    f1, size = counts[:, 0].sum() / counts[:, 1].sum(), counts[:, 1].mean()
    # With a review that is all right and one that is all wrong, a few that happen to agree cannot look certain.
    sums = bootstrap(np.vstack([counts, (size, size), (0, size)]))
    low, high = percentiles(np.divide(*sums[sums[:, 1] > 0].T))
    return Score(len(tested), float(f1), float(min(low, f1)), float(max(high, f1)))


def _triplets(marks: Sequence[Mark]) -> set[Mark]:
    """Requests and harm are not scored, since a decision need not say anything of them."""
    return {replace(mark, trait=None) for mark in marks}
