"""What the ready model learns from: the train files of DMASTE, ROAST and MAMS, and nothing else."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from bertcl.core.example import POLARITIES, Example
from bertcl.data import Table, read
from bertcl.data.prose import sentences
from bertcl.data.spans import Span, locate_opinion, locate_term
from bertcl.encoders.batch import send
from bertcl.runtime.opinions import ASPECT, OUTPUTS, WIDEST
from bertcl.runtime.rows import Encoding
from bertcl.tasks.base import Context, Dataset
from bertcl.tasks.opinions import OPINIONS, UNKNOWN, Linked
from bertcl.tasks.polarity import POLARITY

_MASKED, _SWAPPED, _HIDDEN = 0.05, 0.35, 0.1  # shares of the tokens, and of the aspects twice
_SMOOTHING = 0.03
# Praise is four times as common as complaint. Half of that balance is left to the offsets.
PRIORS = 0.5 * torch.tensor([0.2, 0.05, 0.75]).log()
HEADS = [len(OUTPUTS), len(POLARITIES), len(OUTPUTS)]


class Review(NamedTuple):
    """One row of the encoder, with all that is known of it."""

    row: Encoding
    polarities: list[tuple[range, int]]
    spans: Tensor | None = None
    links: Sequence[tuple[range, range]] = ()
    aside: bool = False
    """Its spans teach the trunk through a head that is then thrown away."""

    def aspects(self) -> list[range]:
        if self.spans is None:
            return [span for span, _ in self.polarities]
        return [range(start, start + width + 1) for start, width in (self.spans[:, ASPECT] == 1).nonzero().tolist()]


@dataclass(frozen=True, kw_only=True)
class Corpus(Dataset):
    """Both tasks in one pass. The head gives each token the outputs of opinions, of polarity, and of opinions aside."""

    reviews: Sequence[Review]
    opinions: Linked

    @classmethod
    def of(cls, reviews: Sequence[Review], context: Context) -> "Corpus":
        rows = list(_disguised(reviews, context.tokenizer.mask, context.chance()))
        unknown = torch.full((1, 2, WIDEST), UNKNOWN).half()
        spans = [unknown.expand(len(r.row.ids), -1, -1) if r.spans is None else r.spans for r in reviews]
        links, zeros = [review.links for review in reviews], torch.zeros(len(OUTPUTS))
        opinions = Linked(rows=rows, labels=OUTPUTS, offsets=zeros, spans=spans, links=links)
        labels, offsets = (*OUTPUTS, *POLARITIES, *OUTPUTS), torch.cat([zeros, PRIORS, zeros])
        return cls(rows=rows, labels=labels, offsets=offsets, reviews=reviews, opinions=opinions)

    def head(self, hidden: int) -> dict[str, Tensor]:
        found = self.opinions.head(hidden)
        return {name: torch.cat([t, t.new_zeros(len(POLARITIES), *t.shape[1:]), t]) for name, t in found.items()}

    def loss(self, logits: Tensor, picked: Sequence[int]) -> Tensor:
        lengths, (found, polar, aside) = [len(self.rows[row].ids) for row in picked], logits.split(HEADS, 1)
        is_aside = torch.tensor([self.reviews[row].aside for row in picked]).repeat_interleave(torch.tensor(lengths))
        loss = self.opinions.loss(aside.where(send(is_aside, logits.device).unsqueeze(1), found), picked)
        rows = polar.split(lengths)
        judged = [
            (its[span.start : span.stop].mean(0), label)
            for its, row in zip(rows, picked, strict=True)
            for span, label in self.reviews[row].polarities
        ]
        if not judged:
            return loss
        scores = torch.stack([score for score, _ in judged]) + send(PRIORS, logits.device)
        gold = send(torch.tensor([label for _, label in judged]), logits.device)
        return loss + F.cross_entropy(scores, gold, reduction="sum", label_smoothing=_SMOOTHING) / (4 * len(picked))


def _disguised(reviews: Sequence[Review], mask: int, chance: random.Random) -> Iterator[Encoding]:
    """Some aspects become others of as many tokens, and some tokens are masked.

    It must then find an aspect by its surroundings, as it will have to with a new product.
    """
    distinct = {tuple(each.row.ids[span.start : span.stop]) for each in reviews for span in each.aspects()}
    others = defaultdict(list)
    for aspect in sorted(distinct):
        others[len(aspect)].append(aspect)
    for review in reviews:
        first, *inner, last = review.row.ids
        ids = [first, *(mask if chance.random() < _MASKED else token for token in inner), last]
        for span in review.aspects() if review.spans is not None else ():
            if (lot := chance.random()) < _SWAPPED + _HIDDEN:
                ids[span.start : span.stop] = chance.choice(others[len(span)]) if lot < _SWAPPED else [mask] * len(span)
        yield Encoding(ids, review.row.second_segment)


def load(data: Path, context: Context) -> dict[str, list[Review]]:
    """The rows of each source. `named` asks about categories, and about aspects that their sentence leaves out."""
    dmaste, roast = ([read(path) for path in sorted(data.glob(f"{name}/*/train.txt"))] for name in ("dmaste", "roast"))
    near = [replace(table, examples=[_within_sentence(row) for row in table], categories=[]) for table in roast]
    return {
        "dmaste": [review for table in dmaste for review in _reviews(replace(table, categories=[]), context)],
        # ROAST counts "good flavor" as one opinion. On one head with DMASTE, no word for food is found as an aspect.
        "roast": [review._replace(aside=True) for table in near for review in _reviews(table, context)],
        "mams": _judged(read(data / "mams" / "train.xml").labelled(), context),
        "named": _judged([row for table in roast for row in _named(table, context.chance())], context),
    }


def _reviews(table: Table, context: Context) -> list[Review]:
    found = OPINIONS.encode(OPINIONS.items(table, ()), context)
    judged = {tuple(each.row.ids): each.polarities for each in _judged(POLARITY.items(table, ()), context)}
    rows = zip(found.rows, found.spans, found.links, strict=True)
    return [Review(row, judged.get(tuple(row.ids), []), spans, links) for row, spans, links in rows]


def _judged(examples: Sequence[Example], context: Context) -> list[Review]:
    reviews: dict[tuple[int, ...], Review] = {}
    examples = [example for example in examples if example.label in POLARITIES]
    for example, row in zip(examples, context.tokenizer.rows(examples), strict=True):
        review = reviews.setdefault(tuple(row.ids), Review(row, []))
        review.polarities.append((row.reads[0], POLARITIES.index(str(example.label))))
    return list(reviews.values())


def _sentence(row: Example) -> Span | None:
    opinion = locate_opinion(row)
    return opinion and next(span for span in reversed(sentences(row.text)) if span[0] <= opinion[0])


def _within_sentence(row: Example) -> Example:
    """ROAST carries an aspect through a whole review, where DMASTE mostly says that a far opinion names none."""
    sentence, aspect = _sentence(row), locate_term(row)
    if sentence and aspect and not sentence[0] <= aspect[0] < sentence[1]:
        return replace(row, aspect="general", category="general")
    return row


def _named(table: Table, chance: random.Random) -> Iterator[Example]:
    for row in table:
        if (sentence := _sentence(row)) and row.category:
            names = [row.category, *(word for word in row.category.split() if word != "general"), row.aspect]
            yield Example(row.text[slice(*sentence)], chance.choice(names), row.label)
