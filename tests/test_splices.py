"""The ready model's spliced reviews keep every label on its own words."""

import random

import pytest
import torch

from bertcl import Example, read
from bertcl.core.settings import Settings
from bertcl.encoders.backbone import load_backbone
from bertcl.runtime.opinions import NOTHING, OPINION
from bertcl.tasks.base import Context
from bertcl.training.ready.corpus import _reviews
from bertcl.training.ready.splices import spliced

ROWS = [
    Example("the lens is great . the zoom is lovely .", "lens", "positive", opinion="great"),
    Example("the lens is great . the zoom is lovely .", "zoom", "positive", opinion="lovely"),
    Example("i think the bed was awful . very poor .", "bed", "negative", opinion="awful"),
    Example("i think the bed was awful . very poor .", "general", "negative", opinion="poor"),
]
LINKS = {("great", "lens"), ("lovely", "zoom"), ("awful", "bed"), ("poor", None)}


@pytest.mark.parametrize("aside", [False, True])
def test_labels_move_with_their_words(encoder_dir, aside):
    tokenizer = load_backbone(settings := Settings(encoder=str(encoder_dir), layout="span")).tokenizer
    reviews = _reviews(read(ROWS), Context(tokenizer, settings, random.Random))
    donors = [review._replace(aside=aside) for review in reviews]
    made = list(spliced(reviews * 20, donors, tokenizer, random.Random(0)))
    assert max(len(review.polarities) for review in made) > max(len(review.polarities) for review in reviews)
    for review in made:

        def words(span, ids=review.row.ids):
            return None if span == NOTHING else tokenizer.backend.decode(ids[span.start : span.stop])

        assert {(words(opinion), words(aspect)) for opinion, aspect in review.links} <= LINKS
        assert all((words(span) in ("bed", "awful", "poor")) == (label == 0) for span, label in review.polarities)
        marked = torch.nonzero(review.spans[:, OPINION, 0] == 1).flatten().tolist()
        assert marked == sorted(opinion.start for opinion, _ in review.links)
        assert len(review.links) == 2 or not aside
