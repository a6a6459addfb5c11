"""Hashed word counts: enough to tell which domain a text is from, and not enough to give back any text."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

BUCKETS = 16381

# How much of a domain's word distribution is taken from all domains together.
_SMOOTHING = 0.5
# A text is unfamiliar when its share of new words is this many deviations, and this much, above a domain's usual.
_DEVIATIONS = 2.0
_MARGIN = 0.05


class Vocabularies:
    """A naive Bayes model of the domains. counts: [domains, buckets]"""

    def __init__(self, counts: ArrayLike) -> None:
        counts = np.asarray(counts).astype(np.float32)
        totals = counts.sum(1, keepdims=True).clip(min=1)
        shares = counts / totals
        self.log_shares = np.log((1 - _SMOOTHING) * shares + _SMOOTHING * shares.mean(0) + 1e-7).T.copy()
        self.unseen = (counts == 0).T.copy()
        # Good and Turing: the share of words seen once is the chance that the next word is new.
        self.novelty = ((counts == 1).sum(1) / totals[:, 0]).clip(0.02, 0.98)

    def nearest(self, counts: ArrayLike) -> list[int]:
        """The domains, from the one that explains these counts best."""
        return np.argsort(-(np.asarray(counts).astype(np.float32) @ self.log_shares), kind="stable").tolist()

    def log_likelihoods(self, ids: Sequence[int]) -> np.ndarray:
        """-> [domains]"""
        return self.log_shares[buckets(ids)].sum(0, dtype=float)

    def unfamiliar(self, ids: Sequence[int]) -> bool:
        """Whether every domain finds far more new words in the text than it would in one of its own."""
        if not (words := buckets(ids)):
            return False
        excess = self.unseen[words].mean(0) - self.novelty
        deviation = np.sqrt(self.novelty * (1 - self.novelty) / len(words))
        return bool((excess > (_DEVIATIONS * deviation).clip(min=_MARGIN)).all())


def buckets(ids: Sequence[int]) -> list[int]:
    return sorted({token % BUCKETS for token in ids})
