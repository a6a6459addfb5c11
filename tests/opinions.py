"""Analyses written by hand, and a stand-in for an encoder, for tests of the findings."""

import re
import zlib

import numpy as np

from bertcl import Analysis, Aspect, Opinion
from bertcl.data import InputRow
from bertcl.pipelines import find

_MEANINGS = [
    "delivery shipping courier late slow",
    "price cost expensive overpriced",
    "leaks leaking drips dripping",
    "terrible awful dreadful",
    "great wonderful",
]


def embed(phrases):
    """The words of one meaning have like vectors, and other words unrelated ones."""

    def random(word):
        return np.random.default_rng(zlib.crc32(word.encode(errors="replace"))).standard_normal(256)

    def vector(word):
        return sum((2 * random(each) for each in _MEANINGS if word in each.split()), random(word))

    vectors = np.array([sum(map(vector, phrase.split())) for phrase in phrases])
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def analysed(marked):
    """As in "The [lid] {-leaks}. {+Great}!". An opinion is about the aspect in its sentence, if that has one."""
    text, aspects, opinions = "", [], []
    for sentence in re.split(r"(?<=\. )", marked):
        term, said = (None, None, None), []
        for piece in re.split(r"(\[.*?\]|\{[+-].*?\})", sentence):
            words = piece[2:-1] if piece[:2] in ("{+", "{-") else piece.strip("[]")
            if piece.startswith("["):
                term = words, len(text), len(text) + len(words)
            elif words != piece:
                label = "positive" if piece[1] == "+" else "negative"
                said.append((words, len(text), len(text) + len(words), label, {label: 0.9}))
            text += words
        opinions += [Opinion(*each, term[0], *term) for each in said]
        aspects += [Aspect(*term, *said[0][3:])] if term[0] else []
    return Analysis(text, "kettles", tuple(aspects), 1, opinions=tuple(opinions))


def answers(reviews):
    """Each review is marked text, or that and its other cells."""
    pairs = ((analysed(each), {}) if isinstance(each, str) else (analysed(each[0]), each[1]) for each in reviews)
    return [(InputRow(1, object(), columns=cells, text=each.text), each) for each, cells in pairs]


def findings(reviews, **options):
    return find(answers(reviews), embed=embed, **options)
