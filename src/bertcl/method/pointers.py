"""From a linear head's outputs for each token to scores of spans, and of the links between them.

Rows lie end to end, each with its [CLS] and [SEP]. These are for learning, and `runtime/opinions.py` is for answering.
"""

from collections.abc import Sequence
from itertools import accumulate

import torch
from torch import Tensor
from torch.nn import functional as F

from bertcl.encoders.batch import send
from bertcl.runtime.opinions import DISTANCES, LINK, OUTPUTS, SPAN, WIDEST

_NEVER = -1e4
_INSIDE_WEIGHT = 0.3


def untrained_head(hidden: int) -> dict[str, Tensor]:
    """Queries and keys cannot both start at zero. Nearly every span is nothing, so widths start low."""
    names = [name.split()[1] for name in OUTPUTS]
    paired, widths = (torch.tensor([name in group for name in names]) for group in (("query", "key"), ("width",)))
    noise = torch.randn(len(OUTPUTS), hidden, generator=torch.Generator().manual_seed(0))
    return {"head_weight": noise * paired.unsqueeze(1) * hidden**-0.5, "head_bias": -3.0 * widths}


def span_loss(scores: Tensor, inside: Tensor, wanted: Tensor, known: Tensor) -> Tensor:
    """`scores` and `inside` are those of `span_scores`. wanted: [tokens, 2, widths], known: [tokens, 2, 1]"""
    # A token is inside if a span that starts `back` tokens before it is wider than that.
    reach = wanted.flip(2).cumsum(2).flip(2)
    covered = torch.stack([reach[:, :, back].roll(back, 0) for back in range(WIDEST)]).sum(0).clamp(max=1)
    loss = F.binary_cross_entropy_with_logits(scores, wanted, known, reduction="sum")
    return loss + F.binary_cross_entropy_with_logits(inside, covered, _INSIDE_WEIGHT * known[..., 0], reduction="sum")


def link_loss(logits: Tensor, lengths: Sequence[int], links: Sequence[tuple[int, range, range]]) -> Tensor:
    """Each link is a row's number, an opinion's tokens in it, and its aspect's."""
    if not links:
        return logits.new_zeros(())
    pointed = pointers(logits, lengths, [(row, opinion) for row, opinion, _ in links])
    start, stop = send(torch.tensor([(its.start, its.stop) for *_, its in links]), logits.device).T.unsqueeze(2)
    place = torch.arange(pointed.shape[1], device=logits.device)
    return -pointed.masked_fill((place < start) | (place >= stop), -torch.inf).logsumexp(1).sum()


def span_scores(logits: Tensor, lengths: Sequence[int]) -> tuple[Tensor, Tensor]:
    """As an aspect and as an opinion: the logit of each span that starts at a token, and of its being inside one.

    logits: [tokens, outputs] -> [tokens, 2, widths], [tokens, 2]
    """
    size = sum(SPAN.values())
    end, inside, width, query, key = logits[:, : 2 * size].unflatten(1, (2, size)).split([*SPAN.values()], 2)

    def ahead(values: Tensor) -> Tensor:
        """[tokens, 2, n] -> [tokens, 2, n, widths]"""
        return F.pad(values, (0, 0, 0, 0, 0, WIDEST - 1)).unfold(0, WIDEST, 1)

    agreement = (query.unsqueeze(3) * ahead(key)).sum(2) * SPAN["key"] ** -0.5
    scores = width + agreement + (ahead(end) + ahead(F.logsigmoid(inside)).cumsum(3)).squeeze(2)
    room = torch.tensor([left for length in lengths for left in (0, *range(length - 2, -1, -1))])
    fits = send(room, logits.device).view(-1, 1, 1) > torch.arange(WIDEST, device=logits.device)
    return scores.masked_fill(~fits, _NEVER), inside.squeeze(2)


def pointers(logits: Tensor, lengths: Sequence[int], opinions: Sequence[tuple[int, range]]) -> Tensor:
    """For each opinion of a numbered row, the log chance that it is about each of that row's tokens. [CLS] is none.

    logits: [tokens, outputs] -> [opinions, the longest row's tokens]
    """
    device, firsts = logits.device, [0, *accumulate(lengths)]
    query, key, distance = logits[:, -sum(LINK.values()) :].split([*LINK.values()], 1)
    table = torch.tensor([(firsts[row], lengths[row], span.start, span.stop) for row, span in opinions])
    first, length, start, stop = send(table, device).unsqueeze(2).unbind(1)  # each [opinions, 1]
    place = torch.arange(max(lengths), device=device)
    tokens = (first + place).clamp(max=len(logits) - 1)
    pool = logits.new_zeros(len(opinions), len(logits))
    pool = pool.scatter_add(1, tokens, ((place >= start) & (place < stop)) / (stop - start))
    gap = (place - start).clamp(max=0) + (place - stop + 1).clamp(min=0)
    bucket = (torch.bucketize(gap, torch.tensor(DISTANCES, device=device), right=True) + 1) * (place > 0)
    scores = (pool @ query @ key.T).gather(1, tokens) * LINK["key"] ** -0.5 + (pool @ distance).gather(1, bucket)
    return scores.masked_fill(place >= length - 1, _NEVER).log_softmax(1)
