"""Which domains answer for a text when none is named."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bertcl.core.review import UNFAMILIAR
from bertcl.runtime.engine import Engine
from bertcl.runtime.scores import softmax
from bertcl.store import Domain

# Naive Bayes counts related words as separate evidence, and is too sure of itself by about this factor.
_OVERCONFIDENCE = 4.0
_MOST_BLENDED, _LEAST_SHARE = 5, 0.1


class Choice(NamedTuple):
    shares: dict[str, float]
    """The domains that answer, with their weights, the likeliest first."""
    flags: tuple[str, ...] = ()

    @property
    def domain(self) -> str:
        return next(iter(self.shares))


def choose(engine: Engine, texts: Sequence[str], among: Sequence[Domain]) -> list[Choice]:
    """Each text's choice depends on that text alone."""
    task = engine.tasks[among[0].task]
    if len(among) == 1 and not (task.route or task.lenders):  # The ready model is meant for unfamiliar products.
        return [Choice({among[0].name: 1.0})] * len(texts)
    names = {domain.name for domain in among}
    barred = np.array([0.0 if domain.name in names else -np.inf for domain in engine.domains])
    choices = []
    for tokens in engine.tokenizer.split(texts):
        chances = softmax(engine.vocabularies.log_likelihoods(tokens.ids) / _OVERCONFIDENCE + barred)
        top = np.argsort(-chances, kind="stable")[: min(_MOST_BLENDED, len(among))]
        ranked = [engine.domains[index] for index in top]
        shares = {
            domain.name: share
            for domain, share in zip(ranked, chances[top].tolist(), strict=True)
            if domain is ranked[0] or (share >= _LEAST_SHARE * chances[top].sum() and domain.family == ranked[0].family)
        }
        total = sum(shares.values())
        flags = (UNFAMILIAR,) if engine.vocabularies.unfamiliar(tokens.ids) else ()
        choices.append(Choice({name: share / total for name, share in shares.items()}, flags))
    return choices
