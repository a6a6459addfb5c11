"""Aspects as they are spelled, counted by mention. Their table is the one that --findings FILE.csv writes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from bertcl.data import POLARITIES
from bertcl.output.results import UNSURE
from bertcl.pipelines.findings.reviews import NEGATIVE, POSITIVE, Judged, Review
from bertcl.pipelines.findings.terms import Quote, quote, stem

_MOST_VARIANTS = 6


@dataclass(frozen=True)
class Finding:
    """One aspect, named by its commonest spelling. `counts` has its mentions by label."""

    aspect: str
    variants: tuple[str, ...]
    reviews: int
    counts: dict[str, int]
    stem: str

    @property
    def mentions(self) -> int:
        return sum(self.counts.values())


class AspectCounts:
    def __init__(self, by: str | None) -> None:
        self.by = by
        self._reviews: list[Review] = []
        self._labels: set[str] = set()

    @property
    def is_polar(self) -> bool:
        """Whether the labels are polarities. Only then is it known what a complaint is."""
        return self._labels <= {*POLARITIES, UNSURE}

    @property
    def labels(self) -> list[str]:
        if self.is_polar:
            return [NEGATIVE, POSITIVE, *(label for label in ("neutral", UNSURE) if label in self._labels)]
        return sorted(self._labels, key=lambda label: (label == UNSURE, _natural(label)))

    def count(self) -> tuple[int, int]:
        """The number of aspects, and of their mentions."""
        found = _by_stem(self._reviews)
        return len(found), sum(map(len, found.values()))

    def ranked(self, limit: int = -1, *, group: str | None = None, complaints: bool = False) -> Iterator[Finding]:
        """The aspects with the most mentions first, or with `complaints`, those with the most negative ones."""
        found = self._ranked((each for each in self._reviews if group in (None, each.groups[0])), self._spellings())
        if complaints:
            found = [each for each in found if each.counts.get(NEGATIVE)]
            found.sort(key=lambda each: (-each.counts[NEGATIVE], each.mentions, each.stem))
        return iter(found if limit < 0 else found[:limit])

    def quotes(self, finding: Finding, label: str, limit: int) -> list[Quote]:
        """Different quotes with that label, the surest first."""
        found = sorted(_by_stem(self._reviews)[finding.stem], key=lambda pair: -pair[1].confidence)
        quotes = {quote(review.text, each.start, each.end): None for review, each in found if each.label == label}
        return list(quotes)[: None if limit < 0 else limit]

    def groups(self, limit: int) -> tuple[dict[str, int], int]:
        """The largest groups with their numbers of reviews, in the order of their names, and how many are left out."""
        sizes = Counter(sorted(each.groups[0] for each in self._reviews if self.by is not None))
        largest = sizes.most_common(None if limit < 0 else limit)
        return dict(sorted(largest, key=lambda row: _natural(row[0]))), len(sizes) - len(largest)

    @property
    def columns(self) -> list[str]:
        counts = self.labels if self.is_polar else [f"label_{label}" for label in self.labels]
        names = ["aspect", "mentions", "reviews", *counts, "variants"]
        return names if self.by is None else [f"input_{self.by}" if self.by in names else self.by, *names]

    def rows(self) -> Iterator[dict[str, Any]]:
        """The whole table: a row for each aspect, or for each aspect in each group."""
        columns, spellings, groups = self.columns, self._spellings(), defaultdict(list)
        for review in self._reviews:
            groups[review.groups[: self.by is not None]].append(review)
        for group in sorted(groups):
            for each in self._ranked(groups[group], spellings):
                cells = (each.aspect, each.mentions, each.reviews, *each.counts.values(), "; ".join(each.variants))
                yield dict(zip(columns, (*group, *cells), strict=True))

    def _ranked(self, reviews: Iterable[Review], spellings: dict[str, list[str]]) -> list[Finding]:
        found, labels = [], self.labels
        for key, its in _by_stem(reviews).items():
            said, (name, *variants) = Counter(each.label for _, each in its), spellings[key]
            counts = {label: said[label] for label in labels}
            found.append(Finding(name, tuple(variants), len({review.row for review, _ in its}), counts, key))
        return sorted(found, key=lambda each: (-each.mentions, -each.counts.get(NEGATIVE, 0), each.stem))

    def _spellings(self) -> dict[str, list[str]]:
        """The commonest first. A capital may only have begun a sentence, so lower case stands for it if it occurs."""
        found = {}
        for key, its in _by_stem(self._reviews).items():
            cases = defaultdict(list)
            for spelling in (" ".join(each.aspect.split()) for _, each in its):
                cases[spelling.lower()].append(spelling)
            ranked = sorted((-len(each), len(lower), max(each)) for lower, each in cases.items())
            found[key] = [spelling for *_, spelling in ranked[:_MOST_VARIANTS]]
        return found


def _by_stem(reviews: Iterable[Review]) -> dict[str, list[tuple[Review, Judged]]]:
    found = defaultdict(list)
    for review in reviews:
        for each in review.aspects:
            found[each.aspect if each.start is None else stem(each.aspect)].append((review, each))
    return found


def _natural(name: str) -> list[str]:
    """A sort key that puts "week 9" before "week 10"."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name.casefold())]
