"""The teacher's answers as labels, with its doubts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import torch
from torch.nn import functional as F

from bertcl.core.example import POLARITIES
from bertcl.core.review import TRAITS
from bertcl.core.settings import Settings
from bertcl.encoders import trunk
from bertcl.encoders.backbone import Backbone
from bertcl.method.adapter import Weights
from bertcl.runtime.opinions import ASPECT, NOTHING, OPINION, find, span_chances
from bertcl.runtime.rows import chunks
from bertcl.runtime.scores import by_row, softmax
from bertcl.runtime.tokens import Passage
from bertcl.training.precision import for_training
from ready.clauses import clause
from ready.losses import HEADS, PRIORS
from ready.reviews import Mark, Review, Stretch

_FAINT = 0.03  # A span that is less probable counts as none.
_POSSIBLE = 0.25  # a trait's chance
_NEGATIVE = POLARITIES.index("negative")


@torch.no_grad()
def taught(teacher: Backbone, weights: Weights, reviews: Sequence[Review]) -> list[Review]:
    """The teacher's spans replace those that a review had. What else was known of it stays."""
    encoder = for_training(trunk.folded(teacher.encoder, weights), Settings())
    passages = sorted(teacher.tokenizer.passages([each.text for each in reviews]), key=lambda each: len(each.row.ids))
    marks = [[replace(mark, role=None) for mark in review.marks] for review in reviews]
    for part in chunks([passage.row for passage in passages]):
        rows = [passage.row for passage in passages[part]]
        states = encoder(batch := encoder.batch(rows))[batch.tokens].float()
        outputs = F.linear(states, weights["head_weight"], weights["head_bias"]).numpy()
        for passage, its in zip(passages[part], by_row(outputs, rows), strict=True):
            marks[passage.number] += _marks(passage, its)
    return [
        Review(
            text, its, [Stretch((0, len(text)), "fully"), *(replace(each, marked=None) for each in review.stretches)]
        )
        for review, its in zip(reviews, marks, strict=True)
        if (text := review.text)
    ]


def _marks(passage: Passage, outputs: np.ndarray) -> Iterator[Mark]:
    polarity, opinions, traits, *_ = np.split(outputs, np.cumsum([*map(len, HEADS.values())]), 1)

    def judged(span: range) -> list[float]:
        return softmax(polarity[span.start : span.stop].mean(0) + PRIORS.numpy()).tolist()

    chances = span_chances(opinions)
    for start, role, width in np.argwhere(chances > _FAINT).tolist():
        if passage.is_phrase(start, start + width + 1):
            yield Mark(passage.place(range(start, start + width + 1)), role, float(chances[start, role, width]))
    aspects, links = find(passage, opinions, lambda span: judged(span)[_NEGATIVE] > 0.5)
    for span in aspects:
        yield Mark(
            passage.place(span), ASPECT, float(chances[span.start, ASPECT, len(span) - 1]), polarity=judged(span)
        )
    places = [passage.place(span) for span, _ in links]
    for number, (place, (span, about)) in enumerate(zip(places, links, strict=True)):
        aspect = None if about == NOTHING else passage.place(about)
        odds = softmax(traits[span.start : span.stop].mean(0))
        possible = [trait for trait, chance in zip(TRAITS, odds, strict=True) if chance >= _POSSIBLE]
        is_meant = judged(span)[_NEGATIVE] > 0.4 or (passage.number + number) % 6 == 0  # Praise is plentiful.
        meaning = [clause(passage.text, place, aspect, places)] * is_meant
        chance = float(chances[span.start, OPINION, len(span) - 1])
        yield Mark(place, OPINION, chance, aspect, True, judged(span), possible, meaning)
