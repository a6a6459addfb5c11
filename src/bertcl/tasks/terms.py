"""Terms: the words of a review that name its aspects. Each token is outside a term, begins one, or is inside one."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from bertcl.data import Table
from bertcl.data.spans import Span, locate_term
from bertcl.encoders.batch import send
from bertcl.evaluation.metrics import overlap
from bertcl.runtime.terms import BEGIN, INSIDE, OUTSIDE, TAGS, find_terms
from bertcl.runtime.tokens import Tokenizer, Tokens
from bertcl.tasks.base import Context, Dataset, Head, Kind, probes, repeats

_CLAUSE = re.compile(r"[^,;:.!?()，；。！？]+")
_BARE_SHARE = 0.2


class Marked(NamedTuple):
    """A text with the places of its terms. With none, the file lists it as having no aspect at all."""

    text: str
    spans: list[Span]


@dataclass(frozen=True, kw_only=True)
class Tagged(Dataset):
    tags: Sequence[Tensor]  # for each row: [tokens], or [tokens, 3] for a distribution

    def loss(self, logits: Tensor, picked: Sequence[int]) -> Tensor:
        tags = send(torch.cat([self.tags[row] for row in picked]), logits.device)
        return F.cross_entropy(logits + send(self.offsets, logits.device), tags)


class Terms(Kind):
    name = "terms"

    def items(self, table: Table, learned: Collection[str]) -> list[Marked]:
        if "opinions" in learned:  # That task finds the terms too.
            return []
        texts: dict[str, list[Span]] = {text: [] for text in table.bare}
        for row in (*table, *table.undecided):
            spans = texts.setdefault(row.text, [])
            if place := locate_term(row):
                spans.append(place)
        if self.name in learned:  # Rows with categories alone say nothing against the terms that it finds in them.
            texts = {text: spans for text, spans in texts.items() if spans} | {text: [] for text in table.bare}
        return [Marked(*each) for each in texts.items()] if any(texts.values()) else []

    def encode(self, items: Sequence[Marked], context: Context) -> Tagged:
        return _tagged([*items, *_made_bare(items)], context.tokenizer)

    def rehearse(self, items: Sequence[Marked], context: Context, old: Head) -> Tagged:
        """Corrections seldom list every aspect of their texts, so what the old task saw besides them is kept."""
        times, samples = repeats(len(items)), dict.fromkeys(probe.text for probe in probes())
        bare = [item for item in items if not item.spans] * times
        partial = [item for item in items if item.spans] * times + [Marked(text, []) for text in samples]
        dataset = _tagged(partial + bare, context.tokenizer)
        rows = dataset.rows[: len(_tagged(partial, context.tokenizer).rows)]
        tags = [F.one_hot(marks, len(TAGS)).float() for marks in dataset.tags]
        for marks, seen in zip(tags, old.logits(rows).softmax(1).split([len(row.ids) for row in rows]), strict=False):
            marks.copy_(torch.where(marks[:, [OUTSIDE]] > 0, seen, marks))
        return replace(dataset, tags=tags, offsets=torch.tensor(old.offsets))

    def decode(self, inputs: Sequence[str], tokenizer: Tokenizer, head: Head) -> list[list[Span]]:
        return find_terms(inputs, tokenizer, head.scorer)

    def score(self, items: Sequence[Marked], answers: Sequence[list[Span]]) -> float:
        """F1, where a span counts only if both of its ends are right."""
        return overlap([item.spans for item in items], answers).f1


TERMS = Terms()


def tag(tokens: Tokens, spans: Sequence[Span]) -> list[int]:
    """Each token's tag. Where spans overlap, the longer one wins."""
    tags = [OUTSIDE] * len(tokens.ids)
    for start, end in sorted(spans, key=lambda span: span[0] - span[1]):
        covered = tokens.covering(start, end)
        if covered and not any(tags[covered.start : covered.stop]):
            tags[covered.start : covered.stop] = [BEGIN] + [INSIDE] * (len(covered) - 1)
    return tags


def _tagged(items: Sequence[Marked], tokenizer: Tokenizer) -> Tagged:
    rows, tags = [], []
    for item, tokens in zip(items, tokenizer.split([item.text for item in items]), strict=True):
        whole = tag(tokens, item.spans)
        for window in tokenizer.windows(tokens):
            rows.append(tokenizer.plain(tokens.ids[window]))
            tags.append(torch.tensor([OUTSIDE, *whole[window], OUTSIDE]))
    counts = torch.cat(tags).bincount(minlength=len(TAGS)) + 1.0
    return Tagged(rows=rows, labels=TAGS, offsets=counts.log().log_softmax(0), tags=tags)


def _made_bare(items: Sequence[Marked]) -> list[Marked]:
    """A polarity table has a term in every sentence. Its clauses without one stand in for the sentences it lacks."""
    wanted = int(_BARE_SHARE * len(items)) - sum(not item.spans for item in items)
    clauses = list(dict.fromkeys(clause for item in items for clause in _bare_clauses(item)))
    return [Marked(clause, []) for clause in clauses[: max(0, wanted)]]


def _bare_clauses(item: Marked) -> Iterator[str]:
    for clause in _CLAUSE.finditer(item.text):
        words = clause[0].strip()
        if len(words.encode()) >= 12 and not any(a < clause.end() and clause.start() < b for a, b in item.spans):
            yield words[0].upper() + words[1:] + ("." if words.isascii() else "")
