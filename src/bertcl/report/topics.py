"""Sorting mentions into topics: the user's, last month's, and those that the reviews form by themselves.

Each is a name with centres, and a mention goes to the nearest centre of its kind.
"""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from bertcl.report.catalogue import VERDICT, Catalogue, Centres
from bertcl.report.discovery import discover
from bertcl.report.reasons import find_reasons
from bertcl.report.reviews import COMPLAINT, KINDS, REQUEST, Counted, Mention
from bertcl.report.sheet import Sheet
from bertcl.report.vectors import nearest, sums, unit
from bertcl.report.wording import Said, Wording

OVERALL, OTHER = 0, 1
"""The first two topics, which are never ranked: verdicts on the whole, and remarks that are like no others."""

_FITS = 0.35  # the least cosine of a mention with its topic's centre
_COVERED = 0.45  # and of a centre that the reviews form with a given one that stands for it
_VERDICT = 0.55  # and of a verdict with one of the catalogue's,
_PART = 0.1  # plus this if it is about a part of the product
_EXAMPLES = 8  # of each topic, in a saved sheet
_LONGEST_READ = 1000  # characters of a clause
_HARMS = {  # for harm that fits no topic
    "health": "Harm to health",
    "safety": "Unsafe conditions",
    "fraud": "Scam",
    "discrimination": "Discrimination",
    "privacy": "Personal data exposed",
}


@dataclass
class Topic:
    name: str
    is_request: bool = False
    is_given: bool = False
    terms: list[str] = field(default_factory=list)
    """Its mentions' aspects, or their words where they have none. The commonest are first."""
    examples: list[str] = field(default_factory=list)
    """For a saved sheet, if it holds complaints or requests."""


class Sorting:
    """Gives each mention its `topic`, a place in `topics`, and its `reason`.

    `kept` are last month's centres, by kind. They stand for the sheet too, if there is one.
    """

    def __init__(
        self,
        reviews: Sequence[Counted],
        catalogue: Catalogue,
        wording: Wording,
        sheet: Sheet,
        kept: dict[str, Centres] | None,
    ) -> None:
        self.catalogue, self._wording = catalogue, wording
        self.topics = [Topic("overall"), Topic("other")]
        self.centres: dict[str, Centres] = {}
        # What a sheet lists under "other" is set aside, so that a dropped topic does not come back as new.
        self._numbers = {("other", False): OTHER, ("other", True): OTHER}
        # In this order the first are a fair sample, and the order of the file's rows changes nothing.
        self.reviews = sorted(reviews, key=lambda each: zlib.crc32(each.text.encode(errors="replace")))
        said = [Said(each, it) for each in self.reviews for it in ([each.whole] if each.whole else each.mentions)]
        self._embed(said)
        given = kept or self._from_sheet(sheet, said)
        self._given = {name.casefold(): name for its in given.values() for name in its.names}
        for name, its in sheet.items():
            self._number(name, its.kinds == [REQUEST])
        for kind in KINDS:
            self._sort(kind, [each for each in said if each.mention.kind == kind], given[kind])
        for review in reviews:
            if review.whole:
                review.mentions = [review.whole] * self.topics[review.whole.topic].is_given
        self._explain(Said(each, it) for each in self.reviews for it in each.mentions)

    def vectors(self, said: Sequence[Said]) -> np.ndarray:
        return self.catalogue.placed(np.array([it.vector for _, it in said]).reshape(-1, len(self.catalogue.probe)))

    def names(self, kind: str, vectors: np.ndarray) -> list[str | None]:
        """Each one's topic, or None if nothing fits."""
        centres = self.centres[kind]
        places, likeness = nearest(vectors, centres.vectors)
        return [centres.names[at] if fit >= _FITS else None for at, fit in zip(places.tolist(), likeness, strict=True)]

    def _embed(self, said: Sequence[Said]) -> None:
        """Where the model gave no vector in this space, the clause is read."""
        shape, has_meanings = self.catalogue.probe.shape, self.catalogue.has_meanings
        lacking = defaultdict(list)
        for review, mention in said:
            if not has_meanings:
                lacking[self._wording.about(mention) or mention.words].append(mention)
            elif mention.vector is None or mention.vector.shape != shape:
                lacking[review.text[slice(*mention.clause)][:_LONGEST_READ]].append(mention)
        texts = list(lacking)
        for batch in (texts[start : start + 4096] for start in range(0, len(texts), 4096)):
            for text, vector in zip(batch, self.catalogue.embed(batch).astype(np.float16), strict=True):
                for mention in lacking[text]:
                    mention.vector = vector

    def _from_sheet(self, sheet: Sheet, said: Sequence[Said]) -> dict[str, Centres]:
        names = [name for name, given in sheet.items() for _ in (name, *given.examples)]
        phrases = [phrase for name, given in sheet.items() for phrase in (name.replace("_", " "), *given.examples)]
        vectors = self.catalogue.placed(self.catalogue.embed(phrases))
        topics = np.repeat(np.arange(len(sheet)), [1 + len(given.examples) for given in sheet.values()])
        centres = Centres(names, unit(vectors + 2 * unit(sums(vectors, topics))[topics]))
        return {kind: centres.only([kind in (sheet[name].kinds or KINDS) for name in names]) for kind in KINDS}

    def _sort(self, kind: str, said: list[Said], given: Centres) -> None:
        for _, mention in said:
            is_verdict = self._wording.is_verdict(mention)
            self._put(mention, mention.named or (VERDICT if is_verdict else None))
        said = [each for each in said if each.mention.topic != OVERALL and each.mention.named is None]
        vectors, known = self.vectors(said), self.catalogue.topics(kind)
        rivals = nearest(vectors, known.joined(given).vectors)[1].clip(min=_VERDICT)
        rivals += _PART * np.array([bool(self._wording.about(mention)) for _, mention in said])
        has_cause = nearest(vectors, self.catalogue.verdicts(kind).vectors)[1] <= rivals
        for _, mention in compress(said, ~has_cause):
            self._put(mention, VERDICT)
        said, vectors = list(compress(said, has_cause)), vectors[has_cause]

        def typical(members: np.ndarray) -> str:
            return self._wording.name([said[at] for at in members], vectors[members])

        found = discover(vectors, np.array([review.row for review, _ in said], int), known, typical)
        is_known = np.array([name.casefold() in self._given for name in found.names], bool)
        self.centres[kind] = given.joined(found.only(~is_known & (nearest(found.vectors, given.vectors)[1] < _COVERED)))
        for (_, mention), name in zip(said, self.names(kind, vectors), strict=True):
            self._put(mention, name)

    def _put(self, mention: Mention, name: str | None) -> None:
        if mention.named:
            self._given.setdefault(mention.named.casefold(), mention.named)
        if mention.harm and (name or "other").casefold() == "other":
            name = _HARMS[mention.harm]
        if name:
            mention.topic = self._number(name, mention.kind == REQUEST)
        else:
            mention.topic = OTHER if name is None else OVERALL

    def _number(self, name: str, is_request: bool) -> int:
        if (key := (name.casefold(), is_request)) not in self._numbers:
            self._numbers[key] = len(self.topics)
            self.topics.append(Topic(self._given.get(key[0], name), is_request, key[0] in self._given))
        return self._numbers[key]

    def _explain(self, said: Iterable[Said]) -> None:
        """Each topic's terms, reasons and examples."""
        split, terms = defaultdict(list), defaultdict(Counter[str])
        for each in said:
            split[each.mention.topic, each.mention.label].append(each)
            terms[each.mention.topic][self._wording.about(each.mention) or each.mention.words] += 1
        for number, counts in terms.items():
            self.topics[number].terms = [term for term, _ in counts.most_common() if term]
        for (number, _), its in split.items():
            vectors = self.vectors(its)
            find_reasons(its, vectors, self._wording)
            if its[0].mention.kind in (COMPLAINT, REQUEST):
                self.topics[number].examples = _examples(its, vectors)


def _examples(said: Sequence[Said], vectors: np.ndarray) -> list[str]:
    """Spread over the more typical half, so that they show a topic's range and none of its strays."""
    order = np.argsort(-(vectors @ vectors.sum(0)), kind="stable")[: max(_EXAMPLES, len(said) // 2)]
    clauses = list(
        dict.fromkeys(" ".join(said[at].review.text[slice(*said[at].mention.clause)].split()) for at in order)
    )
    return clauses[:: max(1, len(clauses) // _EXAMPLES)][:_EXAMPLES]
