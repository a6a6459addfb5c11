"""Which of some named topics each opinion is about, by the meaning of the names and with no training."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bertcl.core.review import Opinion
from bertcl.runtime.engine import Engine
from bertcl.runtime.scores import normalized, sigmoid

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
    alone, whole = np.split(np.einsum("ph,nh->pn", engine.embed(phrases), meanings), 2)
    chances = sigmoid((np.maximum(alone, whole - _HANDICAP) - _EVEN) / _STEP)
    chances = chances * np.eye(len(names))[chances.argmax(1)]  # An opinion has one topic.
    named = []
    for its in np.split(chances, np.cumsum([len(each) for each in opinions]))[:-1]:
        topics = [names[int(row.argmax())] if row.max() >= 0.5 else None for row in its]
        mentioned = its.max(0, initial=0).tolist()
        named.append(Named(topics, dict(zip(names, mentioned, strict=True))))
    return named


def _meanings(engine: Engine, names: Sequence[str]) -> np.ndarray:
    """Each name as reviews would use it, less what any word would share with it there. -> [names, hidden]"""
    framed = engine.embed([frame.format(name) for name in (*names, *_VAGUE) for frame in _FRAMES])
    vectors = framed.reshape(-1, len(_FRAMES), framed.shape[1]).mean(1)
    return normalized(vectors[: len(names)] - 0.9 * vectors[len(names) :].mean(0))
