"""Which of some named topics each opinion is about, by the meaning of the names and with no training."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from bertcl.inference.engine import Engine
from bertcl.output.results import Opinion

_FRAMES = ("{}", "good {}", "bad {}", "{} was great", "{} was poor")
_VAGUE = ("product", "thing", "it", "quality", "experience", "this")
# An opinion is as likely as not about a topic at this cosine, and the odds grow by e with each step. Its aspect alone
# is surer evidence than its aspect with its words, by this much.
_EVEN, _STEP, _HANDICAP = 0.3, 0.04, 0.06


class Named(NamedTuple):
    topics: list[str | None]
    """For each opinion of a review."""
    mentioned: dict[str, float]
    """For each name, the chance that the review brings it up."""


def name_topics(engine: Engine, opinions: Sequence[Sequence[Opinion]], names: Sequence[str]) -> list[Named]:
    flat, meanings = [each for its in opinions for each in its], _meanings(engine, names)
    phrases = [each.aspect or each.opinion for each in flat] + [
        f"{each.aspect or ''} {each.opinion}".strip() for each in flat
    ]
    alone, whole = (engine.embed(phrases) @ meanings.T).tensor_split(2)
    chances = ((alone.maximum(whole - _HANDICAP) - _EVEN) / _STEP).sigmoid()
    chances = chances * F.one_hot(chances.argmax(1), len(names))  # An opinion has one topic.
    named = []
    for its in chances.split([len(each) for each in opinions]):
        topics = [names[int(row.argmax())] if row.max() >= 0.5 else None for row in its]
        mentioned = torch.cat([its, its.new_zeros(1, len(names))]).amax(0).tolist()
        named.append(Named(topics, dict(zip(names, mentioned, strict=True))))
    return named


def _meanings(engine: Engine, names: Sequence[str]) -> Tensor:
    """Each name as reviews would use it, less what any word would share with it there. -> [names, hidden]"""
    framed = engine.embed([frame.format(name) for name in (*names, *_VAGUE) for frame in _FRAMES])
    vectors = framed.unflatten(0, (-1, len(_FRAMES))).mean(1)
    return F.normalize(vectors[: len(names)] - 0.9 * vectors[len(names) :].mean(0))
