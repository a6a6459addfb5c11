"""The word counts that a domain keeps of its texts. `runtime/words.py` reads them."""

from collections.abc import Sequence

import torch
from torch import Tensor

from bertcl.runtime.words import BUCKETS, buckets


def count_words(texts: Sequence[Sequence[int]]) -> Tensor:
    """In how many of the texts each token occurs. -> [buckets]"""
    found = [bucket for ids in texts for bucket in buckets(ids)]
    return torch.tensor(found, dtype=torch.long).bincount(minlength=BUCKETS).int()
