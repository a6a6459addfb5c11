"""From a linear head's outputs for each token to scores of spans, and of the links between them.

Rows lie end to end, each with its [CLS] and [SEP]. These are for learning, and `runtime/opinions.py` is for answering.
"""

from collections.abc import Sequence
from itertools import accumulate

import torch
from torch import Tensor
from torch.nn import functional as F

from bertcl.encoders.batch import send
from bertcl.runtime.opinions import DISTANCES, LINK, SPAN, WIDEST

_NEVER = -1e4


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
