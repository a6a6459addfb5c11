"""Phrases as unit vectors, and clusters of them. Shapes are [phrases, hidden]."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from itertools import chain

import numpy as np

from bertcl.report.terms import stem

Embed = Callable[[list[str]], np.ndarray]

_MOST_CLUSTERED, _AT_ONCE = 1500, 4096
_LEAST_TIGHT = 0.75


def by_spelling(phrases: list[str]) -> np.ndarray:
    """For findings without an encoder: unrelated vectors, except for spellings of the same words."""
    seeds = (zlib.crc32(stem(phrase).encode(errors="replace")) for phrase in phrases)
    return unit(np.array([np.random.default_rng(seed).standard_normal(512, np.float32) for seed in seeds]))


def embed_many(embed: Embed, phrases: Sequence[str], first: int) -> np.ndarray:
    """The encoder reads the `first` phrases. To bound its work, each later one is the mean of its words' vectors.

    They are in half precision, since a large file has hundreds of thousands.
    """
    read, rest = list(phrases[:first]), [phrase.split() for phrase in phrases[first:]]
    words = {word: index for index, word in enumerate(dict.fromkeys(chain.from_iterable(rest)), len(read))}
    known = np.asarray(embed([*read, *words]), np.float32)
    vectors = np.empty((len(phrases), known.shape[1]), np.float16)
    vectors[: len(read)] = known[: len(read)]
    if words:
        common = known[len(read) :].mean(0)  # Summing would multiply what all single words share.
        for index, its in enumerate(rest, len(read)):
            vectors[index] = unit((known[[words[word] for word in its]] - common).sum(0) + common)
    return vectors


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)


def nearest(vectors: np.ndarray, among: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each vector, the index of its nearest and their product."""
    index, likeness = np.zeros(len(vectors), int), np.full(len(vectors), -1.0)
    for start in range(0, len(vectors) if len(among) else 0, _AT_ONCE):
        products = vectors[start : start + _AT_ONCE] @ among.T
        index[start : start + _AT_ONCE], likeness[start : start + _AT_ONCE] = products.argmax(1), products.max(1)
    return index, likeness


def centres(vectors: np.ndarray, clusters: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weighted mean of each cluster. -> [clusters, hidden]"""
    sums = np.zeros((clusters.max(initial=-1) + 1, vectors.shape[1]), np.float32)
    for start in range(0, len(vectors), _AT_ONCE):
        part = slice(start, start + _AT_ONCE)
        np.add.at(sums, clusters[part], vectors[part] * weights[part, None].astype(np.float32))
    return sums / np.maximum(np.bincount(clusters, weights), 1e-9)[:, None].astype(np.float32)


def cluster(vectors: np.ndarray, likeness: float, first: int = _MOST_CLUSTERED) -> np.ndarray:
    """A number for each vector. Clusters merge while their members' mean cosine is at least `likeness`.

    That is worked out for the `first` vectors. Each later one joins the nearest cluster by the same rule, or is alone.
    """
    head, tail = vectors[:first], vectors[first:]
    if len(head) < 2:
        return np.arange(len(vectors))
    found = _average_linkage(head @ head.T, likeness)
    index, product = nearest(tail, centres(head, found, np.ones(len(head))))
    alone = product < likeness
    return np.concatenate([found, np.where(alone, found.max() + alone.cumsum(), index)])


def _average_linkage(cosines: np.ndarray, likeness: float) -> np.ndarray:
    """Two clusters that are each other's nearest stay so whatever else merges, so all such pairs merge in one round."""
    cosines, members = np.maximum(cosines, cosines.T), np.arange(len(cosines))
    np.fill_diagonal(cosines, -np.inf)
    found, sizes = members.copy(), np.ones(len(members))
    while True:
        near = cosines.argmax(1)
        (firsts,) = np.nonzero((near[near] == members) & (members < near) & (cosines[members, near] >= likeness))
        if not len(firsts):
            return np.unique(found, return_inverse=True)[1]
        for first, second in zip(firsts, near[firsts], strict=True):
            pair = [first, second]
            cosines[first] = cosines[:, first] = np.average(cosines[pair], 0, sizes[pair])
            cosines[second] = cosines[:, second] = -np.inf
            found[found == second], sizes[first] = first, sizes[pair].sum()


def absorb(
    sums: np.ndarray, weights: np.ndarray, counts: np.ndarray, sizes: np.ndarray, likeness: float
) -> Iterator[tuple[int, int]]:
    """Pairs of a cluster and the one that absorbs it, the likest first. The arrays are changed on the way.

    `sums` [clusters, hidden] has the vectors of `counts` of each cluster's `sizes` members, with `weights` in all.
    A cluster moves only if those are at least half of it, and lie near the other's centre on average. So a tight
    cluster moves readily, and a broad one hardly ever. The fewer they are, the nearer they must be.
    """
    products, is_left = sums @ sums.T, np.ones(len(sums), bool)
    while True:
        # A broad cluster's centre is a little like everything, so it is not stretched to full length.
        lengths = np.maximum(np.sqrt(np.abs(products.diagonal())), _LEAST_TIGHT * weights)
        can_move = is_left & (2 * counts >= sizes)
        (able,) = np.nonzero(can_move)
        margins = products[able] / weights[able, None] / lengths - likeness * (1 + 0.5 / counts[able, None])
        margins *= can_move | (is_left & (counts >= counts[able, None]))  # [able, clusters]
        margins[np.arange(len(able)), able] = 0
        if margins.max(initial=0) <= 0:
            return
        row, large = divmod(int(margins.argmax()), len(sums))
        small, is_left[able[row]] = int(able[row]), False
        for array in (products, products.T, weights, counts, sizes):
            array[large] += array[small]
        yield small, large
