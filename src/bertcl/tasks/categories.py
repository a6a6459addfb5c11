"""Categories: which of a domain's fixed topics a review brings up. Each token has a score for each of them."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from bertcl.data import Table
from bertcl.encoders.batch import send
from bertcl.evaluation.metrics import overlap
from bertcl.runtime.categories import LARGEST_LOGIT, Mention, category_name, find_categories
from bertcl.runtime.tokens import Tokenizer
from bertcl.tasks.base import Context, Dataset, Head, Kind, probes, repeats

_MOST_CATEGORIES = 100
_UNKNOWN = -1.0
# A category could come from anywhere in its text, so a text is kept in one row up to this many tokens.
_LONGEST_ROW = 384


class Categorised(NamedTuple):
    text: str
    categories: set[str]


@dataclass(frozen=True, kw_only=True)
class Mentioned(Dataset):
    targets: Tensor  # [rows, categories]: from 0 to 1, or _UNKNOWN

    def loss(self, logits: Tensor, picked: Sequence[int]) -> Tensor:
        scores = mentions(logits + send(self.offsets, logits.device), [len(self.rows[row].ids) for row in picked])
        wanted = send(self.targets[list(picked)], logits.device)
        wrong = F.binary_cross_entropy_with_logits(scores, wanted.clamp(min=0), reduction="none") * (wanted >= 0)
        return wrong.sum(1).mean()


class Categories(Kind):
    name = "categories"

    def items(self, table: Table, learned: Collection[str]) -> list[Categorised]:
        texts: dict[str, set[str]] = {text: set() for text in (*table.bare, *(row.text for row in table))}
        for row in table.categories:
            texts.setdefault(row.text, set()).add(category_name(row.aspect))
        return [Categorised(*each) for each in texts.items()] if table.categories else []

    def encode(self, items: Sequence[Categorised], context: Context) -> Mentioned:
        return _mentioned(items, _commonest(items), context.tokenizer)

    def rehearse(self, items: Sequence[Categorised], context: Context, old: Head) -> Mentioned:
        """Corrections seldom list every category of their texts, so what the old task saw besides them is kept."""
        known, labels = len(old.labels), list(dict.fromkeys([*old.labels, *_commonest(items)]))
        samples = [Categorised(text, set()) for text in dict.fromkeys(probe.text for probe in probes())]
        dataset = _mentioned([*items] * repeats(len(items)) + samples, labels, context.tokenizer)
        before = mentions(old.logits(dataset.rows), [len(row.ids) for row in dataset.rows]).sigmoid()
        targets = torch.cat([dataset.targets[:, :known].maximum(before), dataset.targets[:, known:]], 1)
        offsets = torch.cat([torch.tensor(old.offsets), _mentioned(items, labels, context.tokenizer).offsets[known:]])
        return replace(dataset, targets=targets, offsets=offsets)

    def decode(self, inputs: Sequence[str], tokenizer: Tokenizer, head: Head) -> list[dict[str, Mention]]:
        return find_categories(inputs, tokenizer, head.scorer)

    def score(self, items: Sequence[Categorised], answers: Sequence[dict[str, Mention]]) -> float:
        """Micro-F1."""
        found = [[name for name, mention in each.items() if mention.chance >= 0.5] for each in answers]
        return overlap([item.categories for item in items], found).f1


CATEGORIES = Categories()


def mentions(logits: Tensor, lengths: Sequence[int]) -> Tensor:
    """A row's score for a category is a soft maximum over its tokens, since a few words are enough to bring it up.

    logits: [tokens, categories] -> [rows, categories]
    """
    counts = torch.tensor(lengths)
    owner, counts = send(torch.repeat_interleave(counts), logits.device), send(counts, logits.device)
    total = logits.new_zeros(len(counts), logits.shape[1]).index_add(
        0, owner, logits.clamp(-LARGEST_LOGIT, LARGEST_LOGIT).exp()
    )
    return torch.log(total / counts.unsqueeze(1))


def _commonest(items: Sequence[Categorised]) -> list[str]:
    counts = Counter(sorted(name for item in items for name in item.categories))
    return sorted(name for name, _ in counts.most_common(_MOST_CATEGORIES))


def _mentioned(items: Sequence[Categorised], labels: Sequence[str], tokenizer: Tokenizer) -> Mentioned:
    rows, wanted = [], []
    for item, tokens in zip(items, tokenizer.split([item.text for item in items]), strict=True):
        windows = list(tokenizer.windows(tokens, _LONGEST_ROW))
        rows += [tokenizer.plain(tokens.ids[window]) for window in windows]
        brought_up = 1.0 if len(windows) == 1 else _UNKNOWN
        wanted += [[brought_up * (name in item.categories) for name in labels]] * len(windows)
    targets = torch.tensor(wanted).view(len(rows), len(labels))
    shares = ((targets > 0).sum(0) + 1) / ((targets >= 0).sum(0) + 2)
    return Mentioned(rows=rows, labels=labels, offsets=shares.logit(), targets=targets)
