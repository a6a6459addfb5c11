"""Opinions: the words of a review that praise or complain, and the aspect that each is about, or none.

One pass reads a whole review. Every short span gets a score as an aspect and as an opinion, and each opinion points at
the tokens of its aspect, or at [CLS]. The polarity task judges the spans that are found.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from statistics import fmean

import torch
from torch import Tensor

from bertcl.core.settings import Settings
from bertcl.data import Table
from bertcl.data.spans import Span, locate_opinion, locate_term
from bertcl.encoders.batch import send
from bertcl.evaluation.metrics import overlap
from bertcl.method.adapter import Weights
from bertcl.method.pointers import link_loss, span_loss, span_scores, untrained_head
from bertcl.runtime.opinions import (
    ASPECT,
    NOTHING,
    OPINION,
    OUTPUTS,
    WIDEST,
    Found,
    Link,
    TokenLink,
    find,
    find_opinions,
)
from bertcl.runtime.tokens import Tokenizer
from bertcl.tasks.base import Context, Dataset, Head, Kind, repeats

UNKNOWN = -1.0
_REVIEWS_PER_MISTAKE = 4


@dataclass(frozen=True, kw_only=True)
class Linked(Dataset):
    spans: Sequence[Tensor]  # for each row: [tokens, 2, widths], from 0 to 1, or UNKNOWN
    links: Sequence[Sequence[TokenLink]]  # for each row: each opinion's tokens, and its aspect's or NOTHING

    def loss(self, logits: Tensor, picked: Sequence[int]) -> Tensor:
        lengths = [len(self.rows[row].ids) for row in picked]
        wanted = send(torch.cat([self.spans[row] for row in picked]), logits.device).float()
        links = [(n, *link) for n, row in enumerate(picked) for link in self.links[row]]
        found = span_loss(*span_scores(logits, lengths), wanted.clamp(min=0), (wanted[:, :, :1] >= 0).float())
        return (found + link_loss(logits, lengths, links)) / (4 * len(picked))

    def head(self, hidden: int) -> Weights:
        return untrained_head(hidden)


class Opinions(Kind):
    name = "opinions"

    def items(self, table: Table, learned: Collection[str]) -> list[Found]:
        """Rows with no opinion words cannot teach it from nothing, but they teach their aspects to one that exists."""
        marks_opinions = any(row.opinion for row in table)
        aspects: dict[str, set[Span]] = {text: set() for text in table.bare}
        links: dict[str, set[Link]] = {text: set() for text in table.bare if marks_opinions}
        for row in (*table, *table.undecided):
            if aspect := locate_term(row):
                aspects.setdefault(row.text, set()).add(aspect)
            if opinion := locate_opinion(row):
                aspects.setdefault(row.text, set())
                links.setdefault(row.text, set()).add((opinion, aspect))
        if not (marks_opinions or (self.name in learned and any(aspects.values()))):
            return []
        return [
            Found(text, sorted(its), sorted(links[text], key=str) if text in links else None)
            for text, its in aspects.items()
        ]

    def encode(self, items: Sequence[Found], context: Context) -> Linked:
        return _linked(items, context.tokenizer, None)

    def rehearse(self, items: Sequence[Found], context: Context, old: Head) -> Linked:
        return _linked([*items] * repeats(4 * len(items)), context.tokenizer, old)

    def decode(self, inputs: Sequence[str], tokenizer: Tokenizer, head: Head) -> list[Found]:
        return find_opinions(inputs, tokenizer, head.scorer)

    def score(self, items: Sequence[Found], answers: Sequence[Found]) -> float:
        """F1 of opinions with their aspects, where all four ends must be right."""
        return overlap([item.opinions or () for item in items], [answer.opinions or () for answer in answers]).f1

    def kept(self, items: int, settings: Settings) -> float:
        """On a few dozen reviews it overfits, and does best part of the way back to where it started."""
        return items / (items + _REVIEWS_PER_MISTAKE * settings.caution)

    def holds(self, items: Sequence[Found], tokenizer: Tokenizer, head: Head) -> float:
        """The share of the texts in which it finds what is marked and no more, wherever it puts the ends."""
        answers = self.decode([item.text for item in items], tokenizer, head)
        return fmean(map(_agree, items, answers))

    def tuned(self, settings: Settings) -> Settings:
        """A row is a whole review, so a batch has fewer."""
        return super().tuned(settings).change(batch_size=max(1, settings.batch_size // 4))


OPINIONS = Opinions()


def _agree(item: Found, answer: Found) -> bool:
    if item.opinions is None:
        return _covers(answer.aspects, item.aspects)
    wanted, given = ([span for span, _ in each.opinions or ()] for each in (item, answer))
    return _covers(given, wanted) and _covers(wanted, given)


def _covers(spans: Sequence[Span], others: Sequence[Span]) -> bool:
    return all(any(start < stop and first < end for start, end in spans) for first, stop in others)


def _linked(items: Sequence[Found], tokenizer: Tokenizer, old: Head | None) -> Linked:
    """Where a file leaves the opinions unmarked, those of the `old` task stand, and so do its other aspects."""
    passages = tokenizer.passages([item.text for item in items])
    spans, links = [], []
    for passage in passages:
        item, wanted = items[passage.number], torch.zeros(len(passage.row.ids), 2, WIDEST)
        pairs = [(passage.covering(its), about and passage.covering(about)) for its, about in item.opinions or ()]
        links.append([(its[:WIDEST], about or NOTHING) for its, about in pairs if its])
        if item.opinions is None and old:
            logits = old.logits([passage.row])
            wanted, links[-1] = span_scores(logits, [len(logits)])[0].sigmoid(), find(passage, logits.numpy())[1]
            wanted[:, ASPECT] *= bool(item.aspects)
        elif item.opinions is None:
            wanted[:, OPINION] = UNKNOWN
        marked = [(ASPECT, passage.covering(span)) for span in item.aspects] + [(OPINION, its) for its, _ in pairs]
        marked, starts = [(role, span[:WIDEST]) for role, span in marked if span], torch.arange(len(wanted))[:, None]
        for role, span in marked:
            wanted[:, role][(starts < span.stop) & (starts + torch.arange(WIDEST) >= span.start)] = 0
        for role, span in marked:
            wanted[span.start, role, len(span) - 1] = 1
        spans.append(wanted.half())
    rows = [passage.row for passage in passages]
    return Linked(rows=rows, labels=OUTPUTS, offsets=torch.zeros(len(OUTPUTS)), spans=spans, links=links)
