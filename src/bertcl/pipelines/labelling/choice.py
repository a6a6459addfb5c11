"""Which review will teach most: one that the model doubts, in words that the labelled reviews lack."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

from bertcl.data.prose import UNSPACED
from bertcl.output.results import Analysis

_WORD = re.compile(rf"[{UNSPACED}]|[^\W\d{UNSPACED}]+")
_UNSEEN_DOUBT = 0.5  # The scores say nothing of the opinions that the model missed.
_LONG_REVIEW = 800  # characters. Past this, length is no merit, since it costs the labeller's time.


class Chooser:
    def __init__(self, sample: Iterable[str]) -> None:
        self._reviews_with = _count(sample)

    def best(self, candidates: Sequence[Analysis], labelled: Iterable[str]) -> Analysis:
        seen = _count(labelled)

        def worth(review: Analysis) -> float:
            words = _words(review.text)
            # A word is worth learning if other reviews use it, and less each time that it has been labelled.
            gain = math.fsum(math.log(self._reviews_with[word] or 1) / (1 + seen[word]) for word in words)
            doubt = _UNSEEN_DOUBT + sum(1 - max(opinion.scores.values()) for opinion in review.opinions)
            return doubt * gain / (1 + len(words)) * min(1, _LONG_REVIEW / len(review.text))

        return max(candidates, key=worth)


def _count(texts: Iterable[str]) -> Counter[str]:
    return Counter(word for text in texts for word in _words(text))


@lru_cache(4096)
def _words(text: str) -> frozenset[str]:
    return frozenset(_WORD.findall(text.casefold()))
