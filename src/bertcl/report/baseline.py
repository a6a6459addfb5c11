"""An earlier run's summary: its topics, how many complained of each, and what a summary keeps for that purpose."""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
from pydantic import BaseModel, NonNegativeInt, PositiveInt, ValidationError, model_validator

from bertcl.core.errors import DataError
from bertcl.core.paths import expanded
from bertcl.report.catalogue import Catalogue, Centres
from bertcl.report.reviews import COMPLAINT, KINDS, NEGATIVE, PRAISE
from bertcl.report.sheet import Given, Sheet
from bertcl.report.topics import OVERALL, Sorting
from bertcl.report.vectors import packed, unit, unpacked
from bertcl.report.wording import Said

_SAMPLED = 1500  # complaints, which show whether a topic that is found later was there already
_TERMS = 5  # of each topic, which stand in for its examples
_SAME_SPACE = 0.97  # the least cosine of two probes. Processors round differently.


class _Vectors(BaseModel):
    names: list[str]
    vectors: str


class _Kept(BaseModel):
    """The summary's `centres`."""

    hidden: PositiveInt
    probe: list[float]
    subject: list[str]
    sheet: str
    """A digest of the sheet that the topics came from."""
    kinds: dict[str, _Vectors]
    sampled: NonNegativeInt
    """How many reviews the sample is of."""
    sample: str
    sample_reviews: list[int]

    @model_validator(mode="after")
    def _is_whole(self) -> "_Kept":
        sizes = [(self.sample, len(self.sample_reviews))]
        sizes += [(its.vectors, len(its.names)) for its in self.kinds.values()]
        if self.kinds.keys() != set(KINDS) or any(len(unpacked(text, self.hidden)) != size for text, size in sizes):
            raise ValueError("its vectors are damaged")
        return self


class _Topic(BaseModel):
    topic: str
    negative: NonNegativeInt
    positive: NonNegativeInt = 0
    terms: list[str] = []


class Baseline(BaseModel):
    source: str = ""
    reviews: NonNegativeInt
    complaining: NonNegativeInt = 0
    topics: list[_Topic]
    centres: _Kept | None = None

    def kept(self, catalogue: Catalogue, sheet: Sheet) -> dict[str, Centres] | None:
        """Its centres, unless the encoder or the sheet has changed since."""
        if not (kept := self._in_space(catalogue)) or (sheet and _digest(sheet) != kept.sheet):
            return None
        return {kind: Centres(its.names, unpacked(its.vectors, kept.hidden)) for kind, its in kept.kinds.items()}

    def as_sheet(self) -> Sheet:
        """Its topics. Their terms stand in for examples where its centres are of no use."""
        found = (it for it in self.topics if it.negative or it.positive)
        return {
            it.topic: Given(it.terms[:_TERMS], [COMPLAINT] * bool(it.negative) + [PRAISE] * bool(it.positive))
            for it in found
        }

    def counts(self, sorting: Sorting, sheet: Sheet) -> dict[str, tuple[int, int]]:
        """The reviews that complained of today's topics then, and out of how many, as far as that is known.

        A topic that has kept its centres keeps its figure. For any other, the sample is sorted as today's reviews are.
        With no sample, an earlier topic that is gone counts under the one that its centres are in now.
        """
        listed = {it.topic.casefold(): it.negative for it in self.topics}
        counts = {it.name: listed[it.name.casefold()] for it in sorting.topics if it.name.casefold() in listed}
        kept = self._in_space(sorting.catalogue)
        if kept and not kept.sampled:
            names, vectors = kept.kinds[COMPLAINT].names, unpacked(kept.kinds[COMPLAINT].vectors, kept.hidden)
            gone = listed.keys() - set(map(str.casefold, counts))
            for earlier, name in set(zip(map(str.casefold, names), sorting.names(COMPLAINT, vectors), strict=True)):
                if name and earlier in gone:
                    counts[name] = min(self.reviews, counts.get(name, 0) + listed[earlier])
        shares = {name: (count, self.reviews) for name, count in counts.items()}
        if kept and kept.sampled:
            topics = sorting.names(COMPLAINT, unpacked(kept.sample, kept.hidden))
            resorted = Counter(name for name, _ in set(zip(topics, kept.sample_reviews, strict=True)))
            now = Counter(sorting.centres[COMPLAINT].names)
            then = Counter(kept.kinds[COMPLAINT].names if self.kept(sorting.catalogue, sheet) else ())
            changed = (name for name in now if now[name] != then[name] or name not in counts)
            shares |= {name: (resorted[name], kept.sampled) for name in changed}
        return shares

    def _in_space(self, catalogue: Catalogue) -> _Kept | None:
        if not self.centres or (len(self.centres.probe), self.centres.hidden) != (
            len(catalogue.probe),
            catalogue.hidden,
        ):
            return None
        likeness = unit(np.array(self.centres.probe)) @ unit(catalogue.probe)
        return self.centres if likeness >= _SAME_SPACE else None


def read_baseline(source: str | os.PathLike[str] | Mapping[str, Any]) -> Baseline:
    name = "The baseline" if isinstance(source, Mapping) else os.fspath(source)
    try:
        given = source if isinstance(source, Mapping) else json.loads(expanded(source).read_bytes())
        baseline = Baseline.model_validate(given)
        if any(it.negative > baseline.reviews for it in baseline.topics):
            raise ValueError("more complaints than reviews")
    except OSError as error:
        raise DataError(f"Cannot read {name}: {error.strerror}. For a first run, leave out --baseline.") from error
    except (ValidationError, ValueError, RecursionError) as error:
        raise DataError(f"{name} is not a whole summary. Give a file that --summary wrote.") from error
    if not baseline.reviews:
        raise DataError(f"{name} counts no review, so nothing can be compared with it. Give an earlier summary.")
    return baseline


def keep(sorting: Sorting, sheet: Sheet, quotes: bool) -> dict[str, Any]:
    """What a summary needs to serve as a baseline. A vector gives its words away, so only `quotes` allow a sample."""
    sample: list[Said] = []
    numbers: list[int] = []
    sampled = 0
    for sampled, review in enumerate(sorting.reviews * quotes, 1):
        sample += [Said(review, it) for it in review.mentions if it.label == NEGATIVE and it.topic != OVERALL]
        numbers += [sampled] * (len(sample) - len(numbers))
        if len(sample) >= _SAMPLED:
            break
    return _Kept(
        hidden=sorting.catalogue.hidden,
        probe=[round(each, 3) for each in sorting.catalogue.probe.tolist()],
        subject=sorting.catalogue.subject,
        sheet=_digest(sheet),
        kinds={kind: _Vectors(names=its.names, vectors=packed(its.vectors)) for kind, its in sorting.centres.items()},
        sampled=sampled,
        sample=packed(sorting.vectors(sample)),
        sample_reviews=numbers,
    ).model_dump()


def _digest(sheet: Sheet) -> str:
    rows = sorted((name, sorted(given.examples), sorted(given.kinds)) for name, given in sheet.items())
    return hashlib.sha256(json.dumps(rows).encode()).hexdigest()[:16]
