"""From each token's tag to the terms of a review: the words that name its aspects."""

from collections.abc import Sequence

import numpy as np

from bertcl.data.spans import Span
from bertcl.runtime.scores import Scorer, by_row, softmax
from bertcl.runtime.tokens import Tokenizer, Tokens

TAGS = ("OUTSIDE", "BEGIN", "INSIDE")
OUTSIDE, BEGIN, INSIDE = range(3)


def find_terms(texts: Sequence[str], tokenizer: Tokenizer, scorer: Scorer) -> list[list[Span]]:
    """The places of each text's terms. Each sentence is searched by itself."""
    found: list[list[Span]] = [[] for _ in texts]
    if pieces := tokenizer.sentences(texts):
        rows = [tokenizer.plain(piece.tokens.ids) for piece in pieces]
        for piece, tags in zip(pieces, by_row(softmax(scorer.logits(rows)), rows), strict=True):
            places = spans(piece.sentence, piece.tokens, tags[1:-1])
            found[piece.text] += [(piece.offset + start, piece.offset + end) for start, end in places]
    return found


def spans(text: str, tokens: Tokens, probabilities: np.ndarray) -> list[Span]:
    """The terms' places in the text. A word is in or out as a whole. probabilities: [tokens, 3]"""
    found: list[list[int]] = []
    is_open = False
    for word in tokens.words(text):
        start, end = tokens.starts[word.start], tokens.ends[word.stop - 1]
        if not text[start:end].strip():
            continue
        within = probabilities[word.start : word.stop, OUTSIDE].mean() < 0.5
        if within and is_open and probabilities[word.start, INSIDE] > probabilities[word.start, BEGIN]:
            found[-1][1] = end
        elif within:
            found.append([end - len(text[start:end].lstrip()), end])
        is_open = within
    return [(start, end) for start, end in found if any(character.isalnum() for character in text[start:end])]
