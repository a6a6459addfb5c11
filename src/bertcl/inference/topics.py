"""Which of some named topics each opinion is about, by the meaning of the names and with no training."""

from collections.abc import Sequence
from typing import NamedTuple

import torch

from bertcl.inference.engine import Engine
from bertcl.output.results import Opinion

# An opinion is as likely as not about a topic at this cosine, and the odds grow by e with each step.
_EVEN, _STEP = 0.42, 0.05


class Named(NamedTuple):
    topics: list[str | None]
    """For each opinion of a review."""
    mentioned: dict[str, float]
    """For each name, the chance that the review brings it up."""


def name_topics(
    engine: Engine, texts: Sequence[str], opinions: Sequence[Sequence[Opinion]], names: Sequence[str]
) -> list[Named]:
    phrases = [f"{each.aspect or ''} {each.opinion}" for its in opinions for each in its]
    chances = ((engine.embed(phrases) @ engine.embed(names).T - _EVEN) / _STEP).sigmoid()
    chances = chances * (chances == chances.amax(1, keepdim=True))
    named = []
    for its in chances.split([len(each) for each in opinions]):
        topics = [names[int(row.argmax())] if row.max() >= 0.5 else None for row in its]
        mentioned = torch.cat([its, its.new_zeros(1, len(names))]).amax(0).tolist()
        named.append(Named(topics, dict(zip(names, mentioned, strict=True))))
    return named
