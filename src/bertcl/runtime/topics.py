"""Topics that are asked for by name, in one review at a time. The findings start from the same vectors."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from bertcl.core.review import NOT_MENTIONED, Aspect, Opinion
from bertcl.runtime.engine import Engine
from bertcl.runtime.scores import normalized

_FRAMES = ("{}", "good {}", "bad {}", "{} was great", "{} was poor")
_VAGUE = ("product", "thing", "it", "quality", "experience", "this")
_ABOUT = 0.3  # the least cosine of an opinion with its topic


def with_names(engine: Engine, opinions: Sequence[Sequence[Opinion]], names: Sequence[str]) -> list[list[Opinion]]:
    """Each review's opinions, each with the nearest name as its topic, or None."""
    if not (flat := [each for its in opinions for each in its]):
        return [[] for _ in opinions]
    vectors = [getattr(each, "vector", None) for each in flat]
    if any(each is None for each in vectors):
        vectors = list(engine.embed([f"{each.aspect or ''} {each.opinion}".strip() for each in flat]))
    cosines = np.einsum("oh,nh->on", np.array(vectors), name_vectors(engine.embed, names))
    topics = (names[int(row.argmax())] if row.max() >= _ABOUT else None for row in cosines)
    return [[replace(each, topic=next(topics)) for each in its] for its in opinions]


def named_aspect(name: str, opinions: Sequence[Opinion]) -> Aspect:
    """What a review says of a topic: its surest complaint, as the findings count any, or else its surest opinion."""
    if not (its := [each for each in opinions if each.topic == name]):
        return Aspect(name, None, None, NOT_MENTIONED, {NOT_MENTIONED: 1.0})
    chosen = max(its, key=lambda each: (not each.request, each.label == "negative", each.confidence))
    label, scores = ("neutral", {"neutral": 1.0}) if chosen.request else (chosen.label, chosen.scores)
    return Aspect(name, None, None, label, scores | {NOT_MENTIONED: 0.0})


def name_vectors(embed: Callable[[list[str]], np.ndarray], names: Sequence[str]) -> np.ndarray:
    """Each name as reviews would use it, less what any word would share with it there. -> [names, hidden]"""
    framed = embed([frame.format(name) for name in (*names, *_VAGUE) for frame in _FRAMES])
    vectors = framed.reshape(-1, len(_FRAMES), framed.shape[1]).mean(1)
    return normalized(vectors[: len(names)] - 0.9 * vectors[len(names) :].mean(0))
