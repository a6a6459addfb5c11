"""Hashed word counts: enough to tell which domain a text is from, and not enough to give back any text."""

from collections.abc import Sequence

import torch
from torch import Tensor

BUCKETS = 16381

# How much of a domain's word distribution is taken from all domains together.
_SMOOTHING = 0.5
# A text is unfamiliar when its share of new words is this many deviations, and this much, above a domain's usual.
_DEVIATIONS, _MARGIN = 2.0, 0.05


def count_words(texts: Sequence[Sequence[int]]) -> Tensor:
    """In how many of the texts each token occurs. -> [buckets]"""
    buckets = [bucket for ids in texts for bucket in _buckets(ids)]
    return torch.tensor(buckets, dtype=torch.long).bincount(minlength=BUCKETS).int()


class Vocabularies:
    """A naive Bayes model of the domains. counts: [domains, buckets]"""

    def __init__(self, counts: Tensor) -> None:
        totals = counts.sum(1, keepdim=True).clamp(min=1)
        shares = counts / totals
        self.log_shares = ((1 - _SMOOTHING) * shares + _SMOOTHING * shares.mean(0) + 1e-7).log().T.contiguous()
        self.unseen = (counts == 0).T.contiguous()
        # Good and Turing: the share of words seen once is the chance that the next word is new.
        self.novelty = ((counts == 1).sum(1) / totals.squeeze(1)).clamp(0.02, 0.98)

    def nearest(self, counts: Tensor) -> list[int]:
        """The domains, from the one that explains these counts best."""
        return (counts.float() @ self.log_shares).argsort(descending=True, stable=True).tolist()

    def log_likelihoods(self, ids: Sequence[int]) -> Tensor:
        """-> [domains]"""
        return self.log_shares[_buckets(ids)].sum(0)

    def unfamiliar(self, ids: Sequence[int]) -> bool:
        """Whether every domain finds far more new words in the text than it would in one of its own."""
        buckets = _buckets(ids)
        excess = self.unseen[buckets].float().mean(0) - self.novelty
        deviation = (self.novelty * (1 - self.novelty) / max(1, len(buckets))).sqrt()
        return bool((excess > (_DEVIATIONS * deviation).clamp(min=_MARGIN)).all())


def _buckets(ids: Sequence[int]) -> list[int]:
    return sorted({token % BUCKETS for token in ids})
