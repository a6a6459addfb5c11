"""What a batch's labels ask of the heads. Rows lie end to end. T is their tokens, and W the widths of a span."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

import torch
from torch import Tensor
from torch.nn import functional as F

from bertcl.core.example import POLARITIES
from bertcl.core.review import TRAITS
from bertcl.method.pointers import link_loss, span_loss, span_scores
from bertcl.runtime.opinions import NOTHING, OPINION, OUTPUTS, WIDEST
from ready.meanings import DIMENSIONS, Meanings
from ready.reviews import Stretch
from ready.rows import Placed, Row

HEADS = {
    "polarity": POLARITIES,
    "opinions": OUTPUTS,
    "traits": TRAITS,
    "vectors": tuple(map(str, range(DIMENSIONS))),
    "aside": (*POLARITIES, "nothing"),
}
"""Each is linear in a token's state. The last says whether a token is in an opinion, and serves only in learning."""
PRIORS = 0.5 * torch.tensor([0.3, 0.05, 0.65]).log()
"""Praise is commoner than complaint. Half of that balance is left to the offsets, which each domain has of its own."""

_SMOOTHING = 0.03
_ASIDE_WEIGHT = 0.1  # for each token
_WEAK_WEIGHT = 0.7
_MEANING_WEIGHT = 4.0
_ENOUGH = 0.9  # A stretch that holds an opinion with this chance asks for no more.
_NEGATIVE = POLARITIES.index("negative")


def loss(outputs: Tensor, rows: Sequence[Row], meanings: Meanings) -> Tensor:
    """outputs: [T, those of all the heads]"""
    polarity, opinions, traits, vectors, aside = by_head(outputs, 1).values()
    lengths, marks = [len(row.encoding.ids) for row in rows], placed(rows)
    stretches = [(stretch, _moved(tokens, by)) for row, by in _firsts(rows) for stretch, tokens in row.stretches]
    links = [(n, its[:WIDEST], about) for n, row in enumerate(rows) for mark, its, about in row.marks if mark.linked]
    scores, inside = span_scores(opinions, lengths)
    return (
        _found(scores, inside, aside, marks, stretches)
        + link_loss(opinions, lengths, links)
        + _judged(polarity + PRIORS, [each for each in marks if each.mark.polarity])
        + _traits(traits, [each for each in marks if each.mark.traits])
        + _MEANING_WEIGHT * (1 - F.cosine_similarity(*meant(vectors, marks, meanings))).sum()
        + _WEAK_WEIGHT * sum(_held(scores[:, OPINION], polarity + PRIORS, stretches))
    )


def by_head(values: Tensor, dimension: int) -> dict[str, Tensor]:
    return dict(zip(HEADS, values.split([*map(len, HEADS.values())], dimension), strict=True))


def placed(rows: Sequence[Row]) -> list[Placed]:
    return [
        Placed(mark, _moved(tokens, by), _about(about, by))
        for row, by in _firsts(rows)
        for mark, tokens, about in row.marks
    ]


def meant(values: Tensor, marks: Sequence[Placed], meanings: Meanings) -> tuple[Tensor, Tensor]:
    """For each mark with a meaning: the mean of the values of its tokens and its aspect's, and the vector wanted."""
    marks = [each for each in marks if each.mark.meaning]
    given = _means(values, [[each.tokens, *[each.about] * (each.about != NOTHING)] for each in marks])
    return given, torch.stack([meanings(each.mark.meaning) for each in marks]) if marks else torch.zeros(0, DIMENSIONS)


def _found(
    scores: Tensor, inside: Tensor, aside: Tensor, marks: Sequence[Placed], stretches: Sequence[tuple[Stretch, range]]
) -> Tensor:
    """Where events are left unmarked, silence teaches nothing about words that the head aside hears as a complaint."""
    fully, partly, loosely = (
        _mask([[tokens for stretch, tokens in stretches if stretch.marked == how]], len(scores))[0]
        for how in ("fully", "but for events", "loosely")
    )
    wanted, heard = torch.zeros_like(scores), torch.full((len(scores),), len(POLARITIES))
    for mark, tokens, _ in marks:
        if mark.role is not None:
            wanted[tokens.start, mark.role, min(len(tokens), WIDEST) - 1] = mark.chance
        if mark.role == OPINION and mark.polarity:
            heard[tokens.start : tokens.stop] = mark.polarity.index(max(mark.polarity))
    is_marked = _mask([[tokens for mark, tokens, _ in marks if mark.role is not None]], len(scores))[0]
    doubt = aside.detach().softmax(1)[:, _NEGATIVE] * (1 - is_marked)
    known = fully + partly * (1 - doubt) ** 2
    listening = (F.cross_entropy(aside, heard, reduction="none") * (fully + loosely)).sum()
    return span_loss(scores, inside, wanted, known.view(-1, 1, 1).expand(-1, 2, 1)) + _ASIDE_WEIGHT * listening


def _judged(polarity: Tensor, marks: Sequence[Placed]) -> Tensor:
    wanted = torch.tensor([each.mark.polarity for each in marks]).view(-1, len(POLARITIES))
    logits = _means(polarity, [[each.tokens] for each in marks])
    return F.cross_entropy(logits, wanted, reduction="sum", label_smoothing=_SMOOTHING)


def _traits(traits: Tensor, marks: Sequence[Placed]) -> Tensor:
    allowed = torch.tensor([[trait in each.mark.traits for trait in TRAITS] for each in marks], dtype=torch.bool)
    logits = _means(traits, [[each.tokens] for each in marks]).log_softmax(1)
    return -logits.masked_fill(~allowed.view_as(logits), -torch.inf).logsumexp(1).sum()


def _held(scores: Tensor, polarity: Tensor, stretches: Sequence[tuple[Stretch, range]]) -> Iterator[Tensor]:
    """A stretch's chance of an opinion is the sum over the spans that touch it. scores: [T, W], polarity: [T, 3]"""
    sums = F.pad(polarity, (0, 0, 0, WIDEST - 1)).unfold(0, WIDEST, 1).cumsum(2)  # [T, 3, W]
    chances = scores.sigmoid().unsqueeze(1) * (sums / torch.arange(1, WIDEST + 1)).softmax(1)
    starts = torch.arange(len(scores)).view(-1, 1, 1)
    for stretch, tokens in stretches:
        if stretch.holds or stretch.lacks:
            near = slice(max(0, tokens.start - WIDEST), tokens.stop)
            total = (chances[near] * (starts[near] + torch.arange(WIDEST) >= tokens.start)).sum((0, 2))
            yield from (-(total[POLARITIES.index(each)] + 0.02).clamp(max=_ENOUGH).log() for each in stretch.holds)
            yield from (total[POLARITIES.index(each)] for each in stretch.lacks)


def _means(values: Tensor, groups: Sequence[Sequence[range]]) -> Tensor:
    """values: [T, n] -> [groups, n]"""
    return F.normalize(_mask(groups, len(values)), p=1) @ values


def _mask(groups: Sequence[Sequence[range]], tokens: int) -> Tensor:
    mask = torch.zeros(len(groups), tokens)
    for row, spans in zip(mask.numpy(), groups, strict=True):
        for span in spans:
            row[span.start : span.stop] = 1
    return mask


def _firsts(rows: Sequence[Row]) -> Iterator[tuple[Row, int]]:
    """Each row, and the place of its first token."""
    return zip(rows, accumulate((len(row.encoding.ids) for row in rows), initial=0), strict=False)


def _moved(span: range, by: int) -> range:
    return range(span.start + by, span.stop + by)


def _about(span: range, by: int) -> range:
    return span if span == NOTHING else _moved(span, by)
