"""From the opinion head's outputs for each token of a passage to its aspects, its opinions and their links.

Every short span gets a score as an aspect and as an opinion, and each opinion points at the tokens of its aspect, or at
[CLS]. `method/pointers.py` has the same scores with gradients, for learning.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from bertcl.data.spans import Span
from bertcl.runtime.scores import Scorer, Scores, by_row, sigmoid, softmax
from bertcl.runtime.tokens import Passage, Tokenizer

WIDEST = 20
DISTANCES = (-48, -24, -14, -9, -6, -4, -3, -2, -1, 0, 1, 2, 3, 4, 5, 7, 10, 15, 25, 49)
SPAN = {"end": 1, "inside": 1, "width": WIDEST, "query": 16, "key": 16}
LINK = {"query": 48, "key": 48, "distance": len(DISTANCES) + 2}
OUTPUTS = tuple(
    f"{group} {name} {index}"
    for group, sizes in (("aspect", SPAN), ("opinion", SPAN), ("link", LINK))
    for name, size in sizes.items()
    for index in range(size)
)
ASPECT, OPINION = range(2)
NOTHING = range(1)

_FAINT = 0.02  # A span that is less probable is not looked at.
# A span is found when it and the spans that overlap it are together this probable.
_SURE_ASPECT = 0.5
_SURE_OPINION = 0.35
_LINKABLE = 0.05  # an aspect that an opinion points at
_COMPLAINT = 0.25  # Complaints are worded in more ways than praise, and cost more to miss.
_ALSO = 0.6  # An opinion has several aspects when each gets this share of what the likeliest gets.
_PASSAGES_AT_ONCE = 32

Link = tuple[Span, Span | None]
TokenLink = tuple[range, range]


class Found(NamedTuple):
    """What a review holds. In a file's items, `opinions` is None if the file does not mark them."""

    text: str
    aspects: list[Span]
    opinions: list[Link] | None


@dataclass
class Judged:
    """What a review holds, with the scores that `predict` gives for each span. Some models give nothing more."""

    aspects: list[Span]
    opinions: list[Link]
    scores: dict[Span, Scores]
    traits: dict[Span, Scores] = field(default_factory=dict)
    vectors: dict[Link, np.ndarray] = field(default_factory=dict)
    vector: np.ndarray | None = field(default=None, compare=False)


def find_opinions(texts: Sequence[str], tokenizer: Tokenizer, scorer: Scorer) -> list[Found]:
    aspects: list[list[Span]] = [[] for _ in texts]
    opinions: list[list[Link]] = [[] for _ in texts]
    passages = tokenizer.passages(texts)
    for start in range(0, len(passages), _PASSAGES_AT_ONCE):
        rows = [passage.row for passage in passages[start : start + _PASSAGES_AT_ONCE]]
        for passage, logits in zip(passages[start:], by_row(scorer.logits(rows), rows), strict=False):
            terms, links = find(passage, logits)
            aspects[passage.number] += map(passage.place, terms)
            opinions[passage.number] += placed(passage, links)
    return list(map(Found, texts, aspects, opinions))


def find(
    passage: Passage, logits: np.ndarray, complains: Callable[[range], bool] = lambda _: False
) -> tuple[list[range], list[TokenLink]]:
    """Its aspects and opinions, as tokens of its row. A doubtful opinion counts if it `complains`.

    logits: [tokens, outputs]
    """
    chances = span_chances(logits)
    opinions = [
        span
        for span, chance in _best_spans(passage, chances[:, OPINION], _COMPLAINT)
        if chance >= _SURE_OPINION or complains(span)
    ]
    linkable = dict(_best_spans(passage, chances[:, ASPECT], _LINKABLE))
    links: list[TokenLink] = []
    for opinion, tokens in zip(opinions, pointed(logits, opinions).tolist() if opinions else (), strict=True):
        shares = {span: sum(tokens[span.start : span.stop]) for span in linkable}
        best = max(shares.values(), default=0)
        about = [span for span in shares if shares[span] >= _ALSO * best] if best > tokens[0] else [NOTHING]
        links += [(opinion, span) for span in about]
    aspects = {span for span, chance in linkable.items() if chance >= _SURE_ASPECT} | {about for _, about in links}
    links.sort(key=lambda link: (link[0].start, link[1].start))
    return sorted(aspects - {NOTHING}, key=lambda span: span.start), links


def placed(passage: Passage, links: Sequence[TokenLink]) -> list[Link]:
    return [(passage.place(opinion), None if about == NOTHING else passage.place(about)) for opinion, about in links]


def span_chances(logits: np.ndarray) -> np.ndarray:
    """As an aspect and as an opinion: the chance of each span that starts at a token.

    logits: [tokens, outputs] -> [tokens, 2, widths]
    """
    tokens, size = len(logits), sum(SPAN.values())
    end, inside, width, query, key = _fields(logits[:, : 2 * size].reshape(tokens, 2, size).swapaxes(0, 1), SPAN)
    starts = np.arange(tokens)[:, None]
    last = np.minimum(starts + np.arange(WIDEST), tokens - 1)  # [tokens, widths]
    agreement = (query @ key.swapaxes(1, 2))[:, starts, last] * SPAN["key"] ** -0.5
    within = -np.logaddexp(0, -inside[..., 0])
    chances = sigmoid(width + agreement + end[..., 0][:, last] + within[:, last].cumsum(2))
    return (chances * ((starts > 0) & (last < tokens - 1))).swapaxes(0, 1)


def pointed(logits: np.ndarray, opinions: Sequence[range]) -> np.ndarray:
    """Each opinion's chance of being about each token but [SEP]. logits: [tokens, outputs] -> [opinions, tokens - 1]"""
    query, key, distance = _fields(logits[:-1, -sum(LINK.values()) :], LINK)
    place = np.arange(len(key))
    start, stop = np.array([(span.start, span.stop) for span in opinions]).T[..., None]  # each [opinions, 1]
    gap = np.minimum(place - start, 0) + np.maximum(place - stop + 1, 0)
    pool = ((gap == 0) / (stop - start)).astype(logits.dtype)
    bucket = (np.searchsorted(DISTANCES, gap, "right") + 1) * (place > 0)
    return softmax(
        pool @ query @ key.T * LINK["key"] ** -0.5 + (pool @ distance)[np.arange(len(pool))[:, None], bucket]
    )


def _fields(logits: np.ndarray, sizes: dict[str, int]) -> list[np.ndarray]:
    return [logits[..., start:stop] for start, stop in pairwise(accumulate(sizes.values(), initial=0))]


def _best_spans(passage: Passage, chances: np.ndarray, least: float) -> Iterator[tuple[range, float]]:
    """Spans of whole words that do not overlap. Doubt about where one ends is no doubt that it is there.

    chances: [tokens, widths]
    """
    starts, widths = faint = (chances > _FAINT).nonzero()
    left = sorted(zip(chances[faint].tolist(), starts.tolist(), (starts + widths + 1).tolist(), strict=True))[::-1]
    while best := next((range(start, stop) for _, start, stop in left if passage.is_phrase(start, stop)), None):
        total = sum(chance for chance, start, stop in left if start < best.stop and best.start < stop)
        left = [(chance, start, stop) for chance, start, stop in left if stop <= best.start or best.stop <= start]
        if total >= least:
            yield best, total
