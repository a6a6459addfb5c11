"""Sorting mentions into topics: the user's, last month's, and those that the reviews form by themselves.

Each is a name with centres, and a mention goes to the nearest centre of its kind.
"""

import zlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from bertcl.report.catalogue import VERDICT, Catalogue, Centres
from bertcl.report.discovery import FITS, discover, recentred
from bertcl.report.reasons import find_reasons
from bertcl.report.reviews import COMPLAINT, KINDS, REQUEST, Counted, Mention
from bertcl.report.sheet import Sheet
from bertcl.report.vectors import nearest, sums, unit
from bertcl.report.wording import Said, Wording
from bertcl.runtime.topics import name_vectors

OVERALL, OTHER = 0, 1
"""The first two topics, which are never ranked: verdicts on the whole, and remarks that are like no others."""

_VERDICT = 0.45  # the least cosine of a verdict with one of the catalogue's,
_PART = 0.1  # plus this if it is about a part of the product
_FRAMED = 1.0  # the weight of a name's meaning as reviews would use it, against 1 for the bare name
_ADAPTED = 0.3
_STEPS = 1
_TOGETHER = 2  # the weight in an example's centre of its topic's mean
_AT_ONCE = 4096  # mentions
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
    terms: Counter[str] = field(default_factory=Counter)
    """Its mentions' aspects, or their words where they have none."""
    examples: list[str] = field(default_factory=list)
    """For a saved sheet, if it holds complaints or requests."""


class Sorting:
    """Gives each mention its `topic`, a place in `topics`, and its `reason`.

    `kept` are last month's centres, by kind. They stand for the sheet too, if there is one. If it `is_closed`, what
    fits no given topic has none.
    """

    def __init__(
        self,
        reviews: Sequence[Counted],
        catalogue: Catalogue,
        wording: Wording,
        sheet: Sheet,
        kept: dict[str, Centres] | None,
        is_closed: bool,
    ) -> None:
        self.catalogue, self._wording, self._is_closed = catalogue, wording, is_closed
        self.topics = [Topic("overall"), Topic("other")]
        self.centres: dict[str, Centres] = {}
        # What a sheet lists under "other" is set aside, so that a dropped topic does not come back as new.
        self._numbers = {("other", False): OTHER, ("other", True): OTHER}
        # In this order the first are a fair sample, and the order of the file's rows changes nothing.
        self.reviews = sorted(reviews, key=lambda each: zlib.crc32(each.text.encode(errors="replace")))
        said = [Said(each, it) for each in self.reviews for it in ([each.whole] if each.whole else each.mentions)]
        self._embed(said)
        given = kept or self._from_sheet(sheet)
        self._given = {name.casefold(): name for its in given.values() for name in its.names}
        for name, its in sheet.items():
            self._number(name, its.kinds == [REQUEST])
        for kind in KINDS:
            vectors = self.vectors(mine := [each for each in said if each.mention.kind == kind])
            self._sort(kind, mine, vectors, given[kind], is_fixed=bool(kept))
            self._explain(mine, vectors)
        for review in reviews:
            if review.whole:
                review.mentions = [review.whole] * self.topics[review.whole.topic].is_given

    def vectors(self, said: Sequence[Said]) -> np.ndarray:
        """In half precision. -> [said, hidden]"""
        vectors = np.empty((len(said), self.catalogue.hidden), np.float16)
        for start in range(0, len(said), _AT_ONCE):
            part = said[start : start + _AT_ONCE]
            meanings = np.array([mention.vector for _, mention in part], np.float32)
            vectors[start : start + _AT_ONCE] = self.catalogue.placed(meanings, list(map(_english, part)))
        return vectors

    def names(self, kind: str, vectors: np.ndarray) -> list[str | None]:
        """Each one's topic, or None if nothing fits."""
        centres = self.centres[kind]
        places, likeness = nearest(vectors, centres.vectors)
        return [centres.names[at] if fit >= FITS else None for at, fit in zip(places.tolist(), likeness, strict=True)]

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
        for batch in (texts[start : start + _AT_ONCE] for start in range(0, len(texts), _AT_ONCE)):
            for text, vector in zip(batch, self.catalogue.embed(batch).astype(np.float16), strict=True):
                for mention in lacking[text]:
                    mention.vector = vector

    def _from_sheet(self, sheet: Sheet) -> dict[str, Centres]:
        """A centre for each name and example, drawn towards the others of its topic."""
        names = [name for name, given in sheet.items() for _ in (name, *given.examples)]
        phrases = [phrase for name, given in sheet.items() for phrase in (name.replace("_", " "), *given.examples)]
        topics = np.repeat(np.arange(len(sheet)), [1 + len(given.examples) for given in sheet.values()])
        meanings, firsts = self.catalogue.embed(phrases), np.unique(topics, return_index=True)[1]
        if sheet and self.catalogue.has_meanings:
            meanings[firsts] += _FRAMED * name_vectors(self.catalogue.embed, [phrases[at] for at in firsts])
        vectors = self.catalogue.placed(meanings, phrases)
        centres = Centres(names, unit(vectors + _TOGETHER * unit(sums(vectors, topics))[topics]))
        return {kind: centres.only([kind in (sheet[name].kinds or KINDS) for name in names]) for kind in KINDS}

    def _sort(self, kind: str, said: Sequence[Said], vectors: np.ndarray, given: Centres, is_fixed: bool) -> None:
        known = self.catalogue.topics(kind)
        is_verdict = self._are_verdicts(kind, said, vectors, known.joined(given))
        for (_, mention), is_overall in zip(said, is_verdict, strict=True):
            self._put(mention, mention.named or (VERDICT if is_overall else None))
        is_open = ~is_verdict & np.array([mention.named is None for _, mention in said], bool)
        said, vectors = list(compress(said, is_open)), vectors[is_open]
        for _ in range(0 if is_fixed else _STEPS):
            given = Centres(given.names, recentred(given.vectors, vectors, _ADAPTED))

        def typical(members: np.ndarray) -> tuple[str, np.ndarray]:
            its = [said[at] for at in members]
            place = self._wording.typical(its, vectors[members])
            return self._wording.name(its, place), vectors[members[place]]

        found = discover(vectors, np.array([review.row for review, _ in said], int), known, given, typical)
        self.centres[kind] = given.joined(found.only([name.casefold() not in self._given for name in found.names]))
        for (_, mention), name in zip(said, self.names(kind, vectors), strict=True):
            self._put(mention, None if self._is_closed and name not in given.names else name)

    def _are_verdicts(self, kind: str, said: Sequence[Said], vectors: np.ndarray, causes: Centres) -> np.ndarray:
        """Those that are so by their words, or are nearer to one of the catalogue's than to any cause."""
        rivals = nearest(vectors, causes.vectors)[1].clip(min=_VERDICT)
        rivals += _PART * np.array([bool(self._wording.about(mention)) for _, mention in said])
        are_bare = np.array([self._wording.is_verdict(mention) for _, mention in said], bool)
        return are_bare | (nearest(vectors, self.catalogue.verdicts(kind).vectors)[1] > rivals)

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

    def _explain(self, said: Sequence[Said], vectors: np.ndarray) -> None:
        """Each topic's terms, reasons and examples."""
        split = defaultdict(list)
        for place, (review, mention) in enumerate(said):
            if not review.whole or self.topics[mention.topic].is_given:
                split[mention.topic, mention.label].append(place)
        for (number, _), places in split.items():
            topic, its = self.topics[number], [said[place] for place in places]
            topic.terms.update(filter(None, (self._wording.about(mention) or mention.words for _, mention in its)))
            find_reasons(its, vectors[places], self._wording, self.catalogue.reasons(topic.name))
            if its[0].mention.kind in (COMPLAINT, REQUEST):
                topic.examples = _examples(its, vectors[places])


def _english(said: Said) -> str:
    """Other languages are left to the encoder, since their words would part them from the English."""
    review, mention = said
    return f"{mention.term} {review.text[slice(*mention.clause)]}" if review.language in (None, "en") else ""


def _examples(said: Sequence[Said], vectors: np.ndarray) -> list[str]:
    """Spread over the more typical half, so that they show a topic's range and none of its strays."""
    order = np.argsort(-(vectors @ vectors.sum(0, np.float32)), kind="stable")[: max(_EXAMPLES, len(said) // 2)]
    clauses = list(
        dict.fromkeys(" ".join(said[at].review.text[slice(*said[at].mention.clause)].split()) for at in order)
    )
    return clauses[:: max(1, len(clauses) // _EXAMPLES)][:_EXAMPLES]
