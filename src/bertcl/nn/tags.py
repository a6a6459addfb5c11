"""Finding aspects. A finder's head gives each token three tags, and a score for each of its categories."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from bertcl.data.record import category_words
from bertcl.data.spans import UNSPACED
from bertcl.nn.batch import send
from bertcl.nn.tokens import Tokens

# Categories are in lower case, so no category can have the name of a tag.
TAGS = ("OUTSIDE", "BEGIN", "INSIDE")
OUTSIDE, BEGIN, INSIDE = range(3)

_WITHIN_WORD = re.compile(rf"[^\W_{UNSPACED}]{{2}}")


def category_name(name: str) -> str:
    return category_words(name.casefold()) or ""


def categories_in(labels: Sequence[str]) -> tuple[str, ...]:
    """A finder's labels are the tags, and then its categories."""
    return tuple(labels[len(TAGS) :])


def tag(tokens: Tokens, spans: Sequence[tuple[int, int]]) -> list[int]:
    """Each token's tag. Where spans overlap, the longer one wins."""
    tags = [OUTSIDE] * len(tokens.ids)
    for start, end in sorted(spans, key=lambda span: span[0] - span[1]):
        covered = tokens.covering(start, end)
        if covered and not any(tags[covered.start : covered.stop]):
            tags[covered.start : covered.stop] = [BEGIN] + [INSIDE] * (len(covered) - 1)
    return tags


def spans(text: str, tokens: Tokens, probabilities: np.ndarray) -> list[tuple[int, int]]:
    """The terms' places in the text. A word is in or out as a whole. probabilities: [tokens, 3]"""
    found: list[list[int]] = []
    is_open = False
    for word in _words(text, tokens):
        start, end = tokens.starts[word.start], tokens.ends[word.stop - 1]
        if not text[start:end].strip():
            continue
        within = probabilities[word.start : word.stop, OUTSIDE].mean() < 0.5
        if within and is_open and probabilities[word.start, INSIDE] > probabilities[word.start, BEGIN]:
            found[-1][1] = end
        elif within:
            found.append([end - len(text[start:end].lstrip()), end])
        is_open = within
    return [(start, end) for start, end in found if any(character.isalnum() for character in text[start:end])]


def mentions(logits: Tensor, lengths: Tensor) -> Tensor:
    """A row's score for a category is a soft maximum over its tokens, since a few words are enough to bring it up.

    logits: [tokens, categories]; lengths: [rows], on the CPU -> [rows, categories]
    """
    owner, lengths = send(torch.repeat_interleave(lengths), logits.device), send(lengths, logits.device)
    total = logits.new_zeros(len(lengths), logits.shape[1]).index_add(0, owner, logits.clamp(-30, 30).exp())
    return torch.log(total / lengths.unsqueeze(1))


def _words(text: str, tokens: Tokens) -> Iterator[range]:
    first = 0
    for index in range(1, len(tokens.ids)):
        edge, before = tokens.starts[index], tokens.ends[index - 1]
        # Byte-level tokenizers split an emoji into tokens that all cover the same character.
        if not (edge < before or (edge == before and edge and _WITHIN_WORD.match(text, edge - 1))):
            yield range(first, index)
            first = index
    if tokens.ids:
        yield range(first, len(tokens.ids))
