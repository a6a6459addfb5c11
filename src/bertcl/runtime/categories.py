"""From each token's score for a domain's fixed topics to those that a review brings up."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bertcl.data.record import category_words
from bertcl.runtime.scores import Scorer, by_row
from bertcl.runtime.tokens import Tokenizer

LARGEST_LOGIT = 30


class Mention(NamedTuple):
    chance: float
    sentence: str


def find_categories(texts: Sequence[str], tokenizer: Tokenizer, scorer: Scorer) -> list[dict[str, Mention]]:
    """Each category in each text, at the sentence that most probably brings it up. Its odds are its tokens' mean."""
    found = [dict.fromkeys(scorer.labels, Mention(0.0, "")) for _ in texts]
    if pieces := tokenizer.sentences(texts):
        rows = [tokenizer.plain(piece.tokens.ids) for piece in pieces]
        tokens = np.exp(scorer.logits(rows).clip(-LARGEST_LOGIT, LARGEST_LOGIT))
        for piece, its in zip(pieces, by_row(tokens, rows), strict=True):
            for name, odds in zip(scorer.labels, its.mean(0).tolist(), strict=True):
                found[piece.text][name] = max(found[piece.text][name], Mention(odds / (1 + odds), piece.sentence))
    return found


def category_name(name: str) -> str:
    return category_words(name.casefold()) or ""


def matching(known: Sequence[str], asked: str) -> list[str]:
    """The learned categories that a name stands for: itself, or else all that have its words, as "price" does."""
    if (name := category_name(asked)) in known:
        return [name]
    words = {word.removesuffix("s") for word in name.split()}
    return [each for each in known if words and words <= {word.removesuffix("s") for word in each.split()}]
