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
from bertcl.report.discovery import FITS, discover
from bertcl.report.given import Rows
from bertcl.report.reasons import find_reasons
from bertcl.report.reviews import COMPLAINT, KINDS, REQUEST, Counted, Mention
from bertcl.report.sheet import Sheet
from bertcl.report.vectors import nearest
from bertcl.report.wording import Said, Wording

OVERALL, OTHER = 0, 1
"""The first two topics, which are never ranked: verdicts on the whole, and remarks that are like no others."""

_VERDICT = 0.45  # the least cosine of a verdict with one of the catalogue's,
_PART = 0.1  # plus this if it is about a part of the product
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
        self._sheet, self._rows = sheet, Rows(sheet, catalogue)
        earlier = (name for its in (kept or {}).values() for name in its.names if not is_closed)
        self._given = {name.casefold(): name for name in (*earlier, *sheet)}
        for name, its in sheet.items():
            self._number(name, its.kinds == [REQUEST])
        for kind in KINDS:
            vectors = self.vectors(mine := [each for each in said if each.mention.kind == kind])
            self._sort(kind, mine, vectors, kept[kind] if kept else None)
            self._explain(mine, vectors)
        for review in reviews:
            if review.whole:
                review.mentions = [review.whole] * (self.topics[review.whole.topic].name in sheet)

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

    def include(self, name: str) -> None:
        """List a topic of the baseline, even if no review is in it now."""
        self._number(name, False)

    def has_centre(self, topic: Topic) -> bool:
        """One that only gathers the harm that fits nowhere has none."""
        return any(topic.name in its.names for its in self.centres.values())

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

    def _sort(self, kind: str, said: Sequence[Said], vectors: np.ndarray, kept: Centres | None) -> None:
        """A mention whose clause is an example in the sheet goes to that topic. Any other goes to the nearest."""
        as_verdict = self._as_verdict(kind, said, vectors)
        is_cause = np.isneginf(as_verdict) & np.array([mention.named is None for _, mention in said], bool)
        causes, examples = vectors[is_cause], self._rows.examples(kind)
        found = self._discover(kind, list(compress(said, is_cause)), causes)
        quoted = {at: each.clause for at, each in enumerate(said if examples else ()) if each.clause in examples}
        if kept is None:
            centres = self._rows.joined(kind, found, causes, {text: vectors[at] for at, text in quoted.items()})
        else:
            centres = self._rows.added(kind, found, kept)
        self.centres[kind], (places, likeness) = centres, nearest(vectors, centres.vectors)
        for at, (_, mention) in enumerate(said):
            name = centres.names[places[at]] if likeness[at] >= FITS else None
            if mention.named is not None:
                name = mention.named or None
            elif at in quoted:
                name = examples[quoted[at]]
            elif as_verdict[at] > likeness[at]:
                name = VERDICT
            elif self._is_closed and name not in self._sheet:
                name = None
            self._put(mention, name)

    def _discover(self, kind: str, said: Sequence[Said], vectors: np.ndarray) -> Centres:
        def typical(members: np.ndarray) -> tuple[str, np.ndarray]:
            its = [said[at] for at in members]
            place = self._wording.typical(its, vectors[members])
            return self._wording.name(its, place), vectors[members[place]]

        rows = np.array([review.row for review, _ in said], int)
        return discover(vectors, rows, len(self.reviews), self.catalogue.topics(kind), typical)

    def _as_verdict(self, kind: str, said: Sequence[Said], vectors: np.ndarray) -> np.ndarray:
        """How like one of the catalogue's verdicts each is: infinitely if its words say so, and not at all if it is
        nearer to one of its problems.
        """
        likeness = nearest(vectors, self.catalogue.verdicts(kind).vectors)[1]
        likeness -= _PART * np.array([bool(self._wording.about(mention)) for _, mention in said])
        likeness[likeness <= nearest(vectors, self.catalogue.topics(kind).vectors)[1].clip(min=_VERDICT)] = -np.inf
        return np.where([self._wording.is_verdict(mention) for _, mention in said], np.inf, likeness)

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
        split, first, shared = defaultdict(list), dict[str, int](), set()
        for place, (review, mention) in enumerate(said):
            if first.setdefault(clause := said[place].clause, mention.topic) != mention.topic:
                shared.add(clause)
            if not review.whole or self.topics[mention.topic].name in self._sheet:
                split[mention.topic, mention.label].append(place)
        for (number, _), places in split.items():
            topic, its = self.topics[number], [said[place] for place in places]
            topic.terms.update(filter(None, (self._wording.about(mention) or mention.words for _, mention in its)))
            known = self.catalogue.reasons(its[0].mention.kind, vectors[places].sum(0, np.float32))
            find_reasons(its, vectors[places], self._wording, known, topic.name)
            if its[0].mention.kind in (COMPLAINT, REQUEST) and self.has_centre(topic):
                topic.examples = _examples(its, vectors[places], shared)


def _english(said: Said) -> str:
    """Other languages are left to the encoder, since their words would part them from the English."""
    review, mention = said
    return f"{mention.term} {review.text[slice(*mention.clause)]}" if review.language in (None, "en") else ""


def _examples(said: Sequence[Said], vectors: np.ndarray, shared: set[str]) -> list[str]:
    """Spread over the more typical half, so that they show a topic's range and none of its strays.

    A clause that is `shared` with another topic is none.
    """
    order = np.argsort(-(vectors @ vectors.sum(0, np.float32)), kind="stable")[: max(_EXAMPLES, len(said) // 2)]
    clauses = [each for each in dict.fromkeys(said[at].clause for at in order) if each not in shared]
    return clauses[:: max(1, len(clauses) // _EXAMPLES)][:_EXAMPLES] or [""]
