"""Phrases as unit vectors, and clusters of them. Shapes are [phrases, hidden]."""

import base64
import zlib
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from bertcl.core.review import Review
from bertcl.report.terms import stem

Embed = Callable[[list[str]], np.ndarray]

_MOST_CLUSTERED = 1500  # Average linkage takes their square in memory.
_STEPS = 250  # of a packed number, from 0 to 1. One of a unit vector's hundreds is hardly ever above a half.
_AT_ONCE = 1024  # vectors, which bounds the memory of a product


def by_spelling(phrases: list[str]) -> np.ndarray:
    """For findings without an encoder: unrelated vectors, except for spellings of the same words."""
    seeds = (zlib.crc32(stem(phrase).encode(errors="replace")) for phrase in phrases)
    return unit(np.array([np.random.default_rng(seed).standard_normal(512, np.float32) for seed in seeds]))


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)


def nearest(vectors: np.ndarray, among: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each vector, the index of its nearest and their product."""
    index, likeness = np.zeros(len(vectors), int), np.full(len(vectors), -1.0)
    for start in range(0, len(vectors) if len(among) else 0, _AT_ONCE):
        products = vectors[start : start + _AT_ONCE] @ among.T
        index[start : start + _AT_ONCE], likeness[start : start + _AT_ONCE] = products.argmax(1), products.max(1)
    return index, likeness


def sums(vectors: np.ndarray, clusters: np.ndarray, count: int = 0) -> np.ndarray:
    """Of each cluster. A vector in cluster -1 is in none. -> [clusters, hidden]"""
    totals = np.zeros((count or clusters.max(initial=-1) + 1, vectors.shape[1]), np.float32)
    for start in range(0, len(vectors), _AT_ONCE):
        part = slice(start, start + _AT_ONCE)
        totals += (np.arange(len(totals))[:, None] == clusters[part]) @ vectors[part].astype(np.float32)
    return totals


def cluster(vectors: np.ndarray, likeness: float, most: int = _MOST_CLUSTERED) -> np.ndarray:
    """A number for each vector. Clusters merge while their members' mean cosine is at least `likeness`.

    That is worked out for the first `most`. Each later one joins the nearest cluster by the same rule, or gets -1.
    """
    head, tail = vectors[:most].astype(np.float32), vectors[most:]
    if len(head) < 2:
        return np.arange(len(vectors))
    found = _average_linkage(head @ head.T, likeness)
    index, product = nearest(tail, sums(head, found) / np.bincount(found)[:, None].astype(np.float32))
    return np.concatenate([found, np.where(product < likeness, -1, index)])


def packed(vectors: np.ndarray) -> str:
    """For JSON, at a byte a number."""
    return base64.b64encode((_STEPS * vectors).round().clip(-127, 127).astype(np.int8).tobytes()).decode()


def unpacked(text: str, hidden: int) -> np.ndarray:
    return np.frombuffer(base64.b64decode(text), np.int8).reshape(-1, hidden).astype(np.float32) / _STEPS


def vectors_of(review: Review) -> str:
    """Its own and its opinions', as one text for JSON, in the half precision in which the findings hold them."""
    vectors = (getattr(each, "vector", None) for each in (review, *review.opinions))
    return ",".join("" if it is None else base64.b64encode(np.asarray(it, "<f2").tobytes()).decode() for it in vectors)


def with_vectors(review: Review, text: str) -> Review:
    """The inverse of `vectors_of`."""
    if not text:
        return review
    own, *others = (np.nan_to_num(np.frombuffer(base64.b64decode(it), "<f2")) if it else None for it in text.split(","))
    opinions = tuple(replace(each, vector=its) for each, its in zip(review.opinions, others, strict=True))
    return replace(review, opinions=opinions, vector=own)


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
