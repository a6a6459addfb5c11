"""Analyses written by hand, and a stand-in for an encoder, for tests of the findings."""

import re
import zlib
from dataclasses import replace
from functools import cache

import numpy as np

from bertcl import Aspect, Opinion, Review
from bertcl.pipelines import find

_MEANINGS = [
    "delivery shipping courier late slow",
    "price cost expensive overpriced",
    "leaks leaking drips dripping",
    "rude impolite surly",
    "terrible awful dreadful",
    "great wonderful",
]
_FILLERS = {"the", "a", "it", "is", "was", "my", "i", "and", "again", "all", "over", "very", "too", "this"}


def _random(word):
    return np.random.default_rng(zlib.crc32(word.encode(errors="replace"))).standard_normal(256)


@cache
def _word(word):
    return sum((2 * _random(each) for each in _MEANINGS if word in each.split()), _random(word))


@cache
def _phrase(phrase):
    vector = sum(map(_word, sorted(set(re.findall(r"\w+", phrase.lower())) - _FILLERS) or [phrase]))
    return vector / np.linalg.norm(vector)


def embed(phrases):
    """The words of one meaning have like vectors, and other words unrelated ones."""
    return np.array(list(map(_phrase, phrases)))


def analysed(marked):
    """As in "The [lid] {-leaks}. {+Great}!". An opinion is about the aspect in its sentence, if that has one.

    {?...} is a request, and {!...} a report of a danger.
    """
    text, aspects, opinions = "", [], []
    for sentence in re.split(r"(?<=\. )", marked):
        term, said, marks = (None, None, None), [], []
        for piece in re.split(r"(\[.*?\]|\{[+?!-].*?\})", sentence):
            words = piece[2:-1] if piece[:2] in ("{+", "{-", "{?", "{!") else piece.strip("[]")
            if piece.startswith("["):
                term = words, len(text), len(text) + len(words)
            elif words != piece:
                label = "positive" if piece[1] == "+" else "negative"
                said.append((words, len(text), len(text) + len(words), label, {label: 0.9}))
                marks.append({"request": piece[1] == "?", "harm": "safety" if piece[1] == "!" else None})
            text += words
        opinions += [Opinion(*each, term[0], *term, **its) for each, its in zip(said, marks, strict=True)]
        aspects += [Aspect(*term, *said[0][3:])] if term[0] else []
    return Review(text, "kettles", tuple(aspects), 1, opinions=tuple(opinions))


def answers(reviews):
    """Each review is marked text, or that and its other cells."""
    pairs = ((analysed(each), {}) if isinstance(each, str) else (analysed(each[0]), each[1]) for each in reviews)
    return [replace(each, columns=cells) for each, cells in pairs]


def findings(reviews, **options):
    return find(answers(reviews), embed=embed, **options)
