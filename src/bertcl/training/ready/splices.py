"""Reviews with a sentence of another put into them.

Most reviews are all praise, so a model that learns them as they are reads "it overheats" in a happy one as praise too.
"""

import random
from collections.abc import Iterator, Sequence
from itertools import pairwise

import torch

from bertcl.core.example import POLARITIES
from bertcl.runtime.opinions import NOTHING, WIDEST
from bertcl.runtime.rows import Encoding
from bertcl.runtime.tokens import Tokenizer
from bertcl.tasks.opinions import UNKNOWN
from bertcl.training.ready.corpus import Review

_SPLICED, _COMPLAINTS = 0.7, 0.65  # shares of the reviews, and of the sentences that are put into them
_LONGEST_SENTENCE = 40


def spliced(
    reviews: Sequence[Review], donors: Sequence[Review], tokenizer: Tokenizer, chance: random.Random
) -> Iterator[Review]:
    stops = {tokens.ids[0] for tokens in tokenizer.split([".", "!", "?"])}
    complaints: list[Review] = []
    others: list[Review] = []
    for donor in donors:
        for start, stop in pairwise(_cuts(donor, stops)):
            if stop - start <= _LONGEST_SENTENCE and (sentence := _excerpt(donor, start, stop)).polarities:
                is_complaint = any(POLARITIES[label] == "negative" for _, label in sentence.polarities)
                (complaints if is_complaint else others).append(sentence)
    for review in reviews:
        sentence, size = chance.choice(complaints if chance.random() < _COMPLAINTS else others), len(review.row.ids)
        fits = review.row.second_segment >= size and size + len(sentence.row.ids) <= tokenizer.max_tokens
        is_spliced = fits and chance.random() < _SPLICED
        yield _inserted(review, sentence, chance.choice(_cuts(review, stops))) if is_spliced else review


def _cuts(review: Review, stops: set[int]) -> list[int]:
    """The places between sentences that lie in no marked span, with both ends."""
    ids, inside = review.row.ids, {at for span, _ in review.polarities for at in span[1:]}
    return sorted({1, len(ids) - 1} | {at + 1 for at, token in enumerate(ids) if token in stops} - inside)


def _excerpt(review: Review, start: int, stop: int) -> Review:
    """Without [CLS] and [SEP], so its places count from zero. An opinion of nothing points at an empty range."""

    def holds(span: range) -> bool:
        return start <= span.start and span.stop <= stop

    return Review(
        Encoding(review.row.ids[start:stop], stop - start),
        [(_moved(span, -start), label) for span, label in review.polarities if holds(span)],
        None if review.spans is None else review.spans[start:stop],
        [(_moved(a, -start), _moved(b, -start) if holds(b) else range(0)) for a, b in review.links if holds(a)],
        review.aside,
    )


def _inserted(review: Review, sentence: Review, at: int) -> Review:
    """The sentence's spans are taught only if they follow the same convention as the review's."""
    size, spans = len(sentence.row.ids), review.spans

    def after(span: range) -> range:
        return _moved(span, size * (span.start >= at))

    ids = [*review.row.ids[:at], *sentence.row.ids, *review.row.ids[at:]]
    polarities = [(after(span), label) for span, label in review.polarities]
    polarities += [(_moved(span, at), label) for span, label in sentence.polarities]
    links = [(after(opinion), after(aspect)) for opinion, aspect in review.links]
    if spans is not None:
        added = torch.full((size, 2, WIDEST), UNKNOWN).half()
        if sentence.spans is not None and sentence.aside == review.aside:
            added = sentence.spans
            links += [(_moved(a, at), _moved(b, at) or NOTHING) for a, b in sentence.links]
        spans = torch.cat([spans[:at], added, spans[at:]])
    return Review(Encoding(ids, len(ids)), polarities, spans, links, review.aside)


def _moved(span: range, by: int) -> range:
    return range(span.start + by, span.stop + by)
