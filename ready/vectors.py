"""The head of the vectors, solved for by least squares. Gradient steps alone learn only its strongest directions."""

import random
from collections.abc import Sequence

import torch
from torch.nn import functional as F

from bertcl.core.settings import Settings
from bertcl.encoders import trunk
from bertcl.encoders.backbone import Backbone
from bertcl.method.adapter import Weights
from bertcl.training.precision import for_training
from ready import losses
from ready.meanings import Meanings
from ready.reviews import Review
from ready.rows import batches

_REVIEWS = 9000
_RIDGE = 1e-3  # of a state's mean square
_LENGTH = 10.0  # Only a vector's direction counts. At this length, the steps of the other heads suit this one too.


@torch.no_grad()
def solved(backbone: Backbone, weights: Weights, reviews: Sequence[Review], meanings: Meanings) -> Weights:
    if not (meant := [review for review in reviews if any(mark.meaning for mark in review.marks)]):
        return weights
    encoder, chance = for_training(trunk.folded(backbone.encoder, weights), Settings()), random.Random(0)
    pairs = []
    for rows in batches(chance.sample(meant, min(_REVIEWS, len(meant))), backbone.tokenizer, chance):
        states = encoder(batch := encoder.batch([row.encoding for row in rows]))[batch.tokens].float()
        pairs.append(losses.meant(states, losses.placed(rows), meanings))
    given, wanted = (torch.cat(each) for each in zip(*pairs, strict=True))
    given = F.pad(given, (0, 1), value=1).double()
    squares = given.T @ given
    ridge = _RIDGE * squares.diag().mean() * torch.eye(len(squares))
    head = torch.linalg.solve(squares + ridge, given.T @ wanted.double()).T.float()
    print(f"vectors: cosine {F.cosine_similarity(given.float() @ head.T, wanted).mean():.3f}", flush=True)
    weights = {name: value.clone() for name, value in weights.items()}
    for key, its in (("head_weight", head[:, :-1]), ("head_bias", head[:, -1])):
        losses.by_head(weights[key], 0)["vectors"].copy_(its * _LENGTH)
    return weights
