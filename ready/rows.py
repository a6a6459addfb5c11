"""From reviews to the encoder's rows, with their labels in tokens."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from bertcl.core.example import Example
from bertcl.runtime.opinions import NOTHING
from bertcl.runtime.rows import Encoding, chunks
from bertcl.runtime.tokens import Passage, Tokenizer
from ready.reviews import Mark, Review, Stretch

_MASKED = 0.04  # of the tokens in a row of at least:
_MASKED_FROM = 24  # In a short row, one word may be all that there is to go by.
_TOKENS = 512  # in a batch
_SORTED = 400  # rows are sorted by length at a time, so that a batch's bins are narrow


class Placed(NamedTuple):
    mark: Mark
    tokens: range
    about: range


@dataclass(frozen=True)
class Row:
    encoding: Encoding
    marks: Sequence[Placed]
    stretches: Sequence[tuple[Stretch, range]] = ()


def batches(reviews: Sequence[Review], tokenizer: Tokenizer, chance: random.Random) -> list[list[Row]]:
    rows = [*_whole([each for each in reviews if not each.named], tokenizer, chance), *_named(reviews, tokenizer)]
    chance.shuffle(rows)
    found = []
    for start in range(0, len(rows), _SORTED):
        alike = sorted(rows[start : start + _SORTED], key=lambda row: len(row.encoding.ids))
        found += [alike[part] for part in chunks([row.encoding for row in alike], _TOKENS)]
    return chance.sample(found, len(found))


def _whole(reviews: Sequence[Review], tokenizer: Tokenizer, chance: random.Random) -> Iterator[Row]:
    for passage in tokenizer.passages([review.text for review in reviews]):
        review, (first, *inner, last) = reviews[passage.number], passage.row.ids
        if len(inner) >= _MASKED_FROM:
            inner = [tokenizer.mask if chance.random() < _MASKED else token for token in inner]
        marks = [
            Placed(mark, tokens, (mark.about and passage.covering(mark.about)) or NOTHING)
            for mark in review.marks
            if (tokens := passage.covering(mark.span))
        ]
        yield Row(Encoding([first, *inner, last], len(inner) + 2), marks, [*_stretches(review, passage)])


def _stretches(review: Review, passage: Passage) -> Iterator[tuple[Stretch, range]]:
    """If a stretch is cut in two, what it holds may lie in either passage."""
    for stretch in review.stretches:
        is_cut = stretch.span[0] < passage.tokens.starts[0] - 1 or stretch.span[1] > passage.tokens.ends[-1] + 1
        if tokens := passage.covering(stretch.span):
            yield Stretch(stretch.span, stretch.marked, (), stretch.lacks) if is_cut else stretch, tokens


def _named(reviews: Sequence[Review], tokenizer: Tokenizer) -> Iterator[Row]:
    asked = [review for review in reviews if review.named]
    for review, row in zip(asked, tokenizer.rows([Example(each.text, str(each.named)) for each in asked]), strict=True):
        yield Row(Encoding(row.ids, row.second_segment), [Placed(review.marks[0], row.reads[0], NOTHING)])
