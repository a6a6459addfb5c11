"""From logits to probabilities. Every answer takes this path, whatever ran the network."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from bertcl.core.example import Example
from bertcl.runtime.rows import Encoding, alike, merged
from bertcl.runtime.tokens import Tokenizer

Scores = dict[str, float]


class Scorer(NamedTuple):
    """A learned task, as decoding sees it."""

    labels: tuple[str, ...]
    logits: Callable[[Sequence[Encoding]], np.ndarray]
    """Calibrated. -> [rows, labels], or [tokens, labels] for rows with no reads"""


def calibrated(logits: Any, offsets: Any, temperature: float) -> Any:
    """For arrays, or for tensors, so that an exported graph is traced from it. logits: [..., labels]"""
    return (logits + offsets) / temperature


def probabilities(labels: Sequence[str], logits: np.ndarray) -> list[Scores]:
    """logits: [rows, labels]"""
    return [dict(zip(labels, each, strict=True)) for each in softmax(logits.astype(float)).tolist()]


def aspect_scores(examples: Sequence[Example], tokenizer: Tokenizer, scorer: Scorer) -> list[Scores]:
    """One pass answers for all the examples that show the encoder the same tokens."""
    if not (rows := tokenizer.rows(examples)):
        return []
    groups = sorted(alike(rows), key=lambda group: len(rows[group[0]].ids))
    answers = probabilities(scorer.labels, scorer.logits([merged(rows, group) for group in groups]))
    scores = dict(zip(chain(*groups), answers, strict=True))
    return [scores[index] for index in range(len(rows))]


def by_row(values: np.ndarray, rows: Sequence[Encoding]) -> list[np.ndarray]:
    """values: [the tokens of all the rows, ...] -> for each row, [its tokens, ...]"""
    return np.split(values, np.cumsum([len(row.ids) for row in rows])[:-1])


def pooling(groups: Sequence[Sequence[range]], tokens: int) -> np.ndarray:
    """It averages the tokens of each group of spans. -> [groups, tokens]"""
    inside = np.zeros((len(groups), tokens), np.float32)
    for row, spans in zip(inside, groups, strict=True):
        for span in spans:
            row[span.start : span.stop] = 1
    return inside / inside.sum(1, keepdims=True)


def softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(logits - logits.max(-1, keepdims=True))
    return odds / odds.sum(-1, keepdims=True)


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * logits)  # Unlike exp, this cannot overflow.


def normalized(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-12)
