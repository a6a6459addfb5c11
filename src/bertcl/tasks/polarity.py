"""Polarity, the task that the paper is about: one label for each aspect of a text."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Self

import torch
from torch import Tensor
from torch.nn import functional as F

from bertcl.core.example import Example, labels_of
from bertcl.core.settings import Settings
from bertcl.data import Table
from bertcl.data.spans import as_aspect, subject
from bertcl.encoders.batch import send
from bertcl.evaluation.metrics import score
from bertcl.runtime.rows import Encoding
from bertcl.runtime.scores import aspect_scores
from bertcl.runtime.tokens import Tokenizer
from bertcl.tasks.augment import contrasts, splices, variations
from bertcl.tasks.base import Context, Dataset, Head, Kind, probes, repeats

# Corrections are only taught until they are right, and not until they are certain, which would move far more.
_DOUBT, _CORRECTING_RATE = 0.5, 0.2


@dataclass(frozen=True, kw_only=True)
class Labelled(Dataset):
    """Rows with a target distribution each.

    The priors carry how common each label is in the domain, so the shared weights need not learn it, and do not pass
    one domain's balance of labels on to the others.
    """

    gold: Tensor  # [rows]: the number of each row's label
    targets: Tensor  # [rows, labels]
    priors: Tensor  # [rows, labels]
    temperature: float = 1.0
    """An update learns at its task's, or it would unlearn the margin of the protected units."""

    @classmethod
    def of(cls, examples: Sequence[Example], labels: Sequence[str], priors: Tensor, context: Context) -> Self:
        """priors: [labels]"""
        place, smoothing = {label: index for index, label in enumerate(labels)}, context.settings.label_smoothing
        gold = torch.tensor([place[str(example.label)] for example in examples])
        targets = F.one_hot(gold, len(labels)) * (1 - smoothing) + smoothing * priors.softmax(0)
        rows, offsets = context.tokenizer.rows(examples), priors * context.settings.prior_weight
        priors = priors.expand_as(targets)
        return cls(rows=rows, labels=labels, offsets=offsets, gold=gold, targets=targets, priors=priors)

    def __add__(self, other: Self) -> Self:
        gold, targets, priors = (torch.cat(pair) for pair in zip(self._tables, other._tables, strict=True))
        return replace(self, rows=[*self.rows, *other.rows], gold=gold, targets=targets, priors=priors)

    def where(self, chosen: Tensor) -> Self:
        """chosen: [rows], true or false"""
        gold, targets, priors = (table[chosen] for table in self._tables)
        return replace(self, rows=[*compress(self.rows, chosen.tolist())], gold=gold, targets=targets, priors=priors)

    @property
    def _tables(self) -> tuple[Tensor, Tensor, Tensor]:
        return self.gold, self.targets, self.priors

    def with_margin(self, margin: float) -> Self:
        """The same rows, whose labels must lead by this many more logits."""
        return replace(self, priors=self.priors - margin * F.one_hot(self.gold, len(self.labels)))

    def loss(self, logits: Tensor, picked: Sequence[int]) -> Tensor:
        targets, priors = (send(table[list(picked)], logits.device) for table in (self.targets, self.priors))
        return F.cross_entropy((logits + priors) / self.temperature, targets)


class Polarity(Kind):
    name = "polarity"

    def items(self, table: Table, learned: Collection[str]) -> list[Example]:
        """The labelled rows, their opinions, and those categories that they do not already ask about."""
        rows = table.labelled()
        examples = [*map(subject, rows), *(as_aspect(row) for row in rows if row.opinion and subject(row) is row)]
        labels, asked = set(labels_of(examples)), {(row.text, row.aspect) for row in examples}
        return examples + [
            row for row in table.categories if row.label in labels and (row.text, row.aspect) not in asked
        ]

    def encode(self, items: Sequence[Example], context: Context) -> Labelled:
        labels = labels_of(items)
        return Labelled.of(augmented(items, context), labels, log_frequencies(items, labels, context.settings), context)

    def rehearse(self, items: Sequence[Example], context: Context, old: Head) -> Labelled:
        """Corrections are all cases that it got wrong, and alone they would turn it against all that it knows."""
        labels = sorted({*old.labels, *labels_of(items)})
        places = [labels.index(label) for label in old.labels]
        offsets = torch.full((len(labels),), min(old.offsets))  # A new label starts as rare as the rarest old one.
        offsets[places] = torch.tensor(old.offsets)

        rng, samples, times = context.rng(), probes(), repeats(len(items))
        rehearsed = context.tokenizer.rows([*samples, *variations(items, samples, rng), *splices(items, rng)])
        answers = torch.zeros(len(rehearsed), len(labels))
        answers[:, places] = old.probabilities(rehearsed)
        if correcting := times > 1 and len(labels) == len(old.labels):
            context = replace(context, settings=context.settings.change(label_smoothing=_DOUBT))
        taught = Labelled.of([*items] * times, labels, offsets, context)
        targets = taught.targets
        if correcting:  # A row that it is already surer of must not make it doubt.
            before = old.probabilities(taught.rows[: len(items)]).repeat(times, 1)
            surer = (before - targets).gather(1, targets.argmax(1, keepdim=True)) > 0
            targets = torch.where(surer, before, targets)
        targets, rate = torch.cat([targets, answers]), _CORRECTING_RATE if correcting else taught.update_rate
        return Labelled(
            rows=[*taught.rows, *rehearsed],
            labels=labels,
            offsets=offsets,
            gold=targets.argmax(1),
            targets=targets,
            priors=offsets.expand_as(targets),
            temperature=old.temperature,
            update_rate=rate,
        )

    def corrections(self, items: Sequence[Example], context: Context) -> tuple[list[Encoding], list[str]]:
        return context.tokenizer.rows(items), [str(item.label) for item in items]

    def validation(self, items: Sequence[Example], training: Dataset, context: Context) -> Labelled | None:
        """The items as the rows that choose the best epoch, if the settings ask for that."""
        settings = context.settings
        known = [item for item in items if settings.best_epoch and item.label in training.labels]
        context = replace(context, settings=settings.change(label_smoothing=0))
        return Labelled.of(known, training.labels, training.offsets / settings.prior_weight, context) if known else None

    def decode(self, inputs: Sequence[Example], tokenizer: Tokenizer, head: Head) -> list[dict[str, float]]:
        """Each label's probability."""
        return aspect_scores(inputs, tokenizer, head.scorer)

    def score(self, items: Sequence[Example], answers: Sequence[dict[str, float]]) -> float:
        return score([item.label for item in items], [max(each, key=each.__getitem__) for each in answers]).accuracy

    def tuned(self, settings: Settings) -> Settings:
        return settings


POLARITY = Polarity()


def augmented(examples: Sequence[Example], context: Context) -> list[Example]:
    share = context.settings.contrasts
    return [*examples, *(contrasts(examples, share, context.rng()) if share else ())]


def log_frequencies(examples: Iterable[Example], labels: Sequence[str], settings: Settings) -> Tensor:
    """-> [labels]. The authors have no label offsets."""
    if not settings.follows.label_offsets:
        return torch.zeros(len(labels))
    counts = Counter(str(example.label) for example in examples)
    return torch.tensor([counts[label] + 1.0 for label in labels]).log().log_softmax(0)
