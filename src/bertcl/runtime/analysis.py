"""From whole reviews to their opinions and aspects, or to what they say of topics that are asked for by name."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import starmap
from typing import NamedTuple

import numpy as np

from bertcl.core.errors import BertclError
from bertcl.core.example import Example
from bertcl.core.review import HARMS, NOT_MENTIONED, UNREAD, Analysis, Aspect, Opinion
from bertcl.data.language import identify
from bertcl.data.prose import sentences
from bertcl.runtime.categories import find_categories, matching
from bertcl.runtime.choice import Choice
from bertcl.runtime.engine import CATEGORIES, OPINIONS, POLARITY, TERMS, Engine
from bertcl.runtime.headings import heed_headings
from bertcl.runtime.judging import judge
from bertcl.runtime.opinions import Judged
from bertcl.runtime.prediction import best_label
from bertcl.runtime.scores import Scores, aspect_scores
from bertcl.runtime.terms import find_terms
from bertcl.runtime.topics import named_aspect, with_names
from bertcl.store import Domain

_HARM = 0.3  # the least chance of one kind of harm, which costs more to miss than to check


class Read(NamedTuple):
    aspects: list[Aspect]
    opinions: list[Opinion]
    vector: np.ndarray | None = None


def analyze(
    engine: Engine,
    texts: Sequence[str],
    choices: Sequence[Choice],
    topics: Sequence[str] | None,
    int8: bool,
    min_confidence: float,
) -> list[Analysis]:
    """A text that is given twice is read once. Those of like length are read together, and each is finished as soon
    as it has been read, while the encoder works on the next.
    """
    reviews: dict[str, dict[str, Choice]] = defaultdict(dict)
    for text, choice in zip(texts, choices, strict=True):
        reviews[choice.domain][text] = choice
    revision, analyses = engine.snapshot.stamp.revision, {}
    for name, its in reviews.items():
        reader = _Reader(engine, engine.domain(name), sorted(its, key=len), int8, min_confidence)
        found = reader.topics(topics) if topics else reader.everything()
        for text, (aspects, opinions, vector) in zip(reader.texts, found, strict=True):
            language, flags = identify(text), its[text].flags
            flags = flags if engine.reads(reader.domain, text, language) else (*flags, UNREAD)
            analyses[name, text] = Analysis(text, name, (*aspects,), revision, flags, (*opinions,), language, vector)
    return [analyses[choice.domain, text] for text, choice in zip(texts, choices, strict=True)]


def able_domains(engine: Engine, domains: Sequence[Domain], asked: Sequence[str]) -> list[Domain]:
    """Those of the domains that can answer, or an error if none can. Learned categories come before names' meanings."""
    subject = f"The domain {domains[0].name!r}" if len(domains) == 1 else "The model"
    known = {domain.name: engine.labels(CATEGORIES, domain) for domain in domains}
    taught = [domain for domain in domains if asked and all(matching(known[domain.name], name) for name in asked)]
    kinds = [OPINIONS] if asked else [OPINIONS, TERMS]
    if able := taught or [domain for domain in domains if any(engine.labels(kind, domain) for kind in kinds)]:
        return able
    if asked and any(known[domain.name] or engine.labels(TERMS, domain) for domain in domains):
        names = sorted({name for its in known.values() for name in its})
        missing = next((name for name in asked if not matching(names, name)), asked[-1])
        remedy = (
            f"It knows: {', '.join(names)}." if names else "It was taught none: learn from a file with category labels."
        )
        raise BertclError(f"{subject} has no category {missing!r}. {remedy}")
    if any(known.values()):
        raise BertclError(f"{subject} was taught categories and no terms. Ask for some of them with --aspects A,B.")
    raise BertclError(
        f"{subject} has not learned to find aspects. Learn it without --no-extract, from a file whose aspects "
        "occur in their texts or are categories."
    )


def _traits(label: str, chances: Scores) -> tuple[bool, str | None]:
    """Whether an opinion is a request, which praise never is, and the harm that it reports, if it is a complaint."""
    harm = max(HARMS, key=lambda kind: chances.get(kind, 0))
    if label.endswith("negative") and chances.get(harm, 0) > _HARM:
        return False, harm
    return label != "positive" and chances.get("request", 0) > 0.5, None


@dataclass(frozen=True)
class _Reader:
    engine: Engine
    domain: Domain
    texts: list[str]
    int8: bool
    least: float

    def everything(self) -> Iterator[Read]:
        if not self.engine.labels(OPINIONS, self.domain):
            return (Read(aspects, []) for aspects in self._terms())
        judged = judge(self.engine, self.domain, self.texts, self.int8)
        return starmap(self._opinions, zip(self.texts, judged, strict=True))

    def topics(self, names: Sequence[str]) -> Iterator[Read]:
        learned = {
            name: known for name in names if (known := matching(self.engine.labels(CATEGORIES, self.domain), name))
        }
        read = [Read([], []) for _ in self.texts]
        if self.engine.labels(OPINIONS, self.domain):
            read = list(self.everything())
        named = with_names(self.engine, [each.opinions for each in read], names)
        for each, its, categories in zip(read, named, self._categories(learned), strict=True):
            yield Read([categories.get(name) or named_aspect(name, its) for name in names], its, each.vector)

    def _opinions(self, text: str, judged: Judged) -> Read:
        """An aspect's only opinion has that aspect's scores, so that one question has one answer."""
        if self.engine.needs_heading_rules(self.domain):
            judged = heed_headings(text, judged, self.engine.labels(POLARITY, self.domain))
        counts, scores = Counter(aspect for _, aspect in judged.opinions), judged.scores
        aspects = [
            Aspect(text[a:b], a, b, best_label(scores[a, b], self.least), scores[a, b]) for a, b in judged.aspects
        ]
        opinions = []
        for (start, end), aspect in judged.opinions:
            its = scores[aspect] if aspect and counts[aspect] == 1 else scores[start, end]
            words, (first, last) = aspect and text[slice(*aspect)], aspect or (None, None)
            request, harm = _traits(best_label(its, 0), judged.traits.get((start, end), {}))
            label = best_label(its, 0 if harm else self.least)  # No threshold may hide a report of harm.
            vector = judged.vectors.get(((start, end), aspect))
            opinions.append(
                Opinion(text[start:end], start, end, label, its, words, words, first, last, request, harm, vector)
            )
        return Read(aspects, opinions, judged.vector)

    def _terms(self) -> Iterator[list[Aspect]]:
        """Each term is judged in its own sentence."""
        places = find_terms(self.texts, self.engine.tokenizer, self.engine.scorer(TERMS, self.domain, self.int8))
        examples = []
        for text, its in zip(self.texts, places, strict=True):
            bounds = sentences(text)
            for start, end in its:
                first, last = bounds[bisect_right(bounds, (start, len(text))) - 1]
                examples.append(Example(text[first:last], text[start:end], start=start - first, end=end - first))
        judged = self._scores(examples)
        for text, its in zip(self.texts, places, strict=True):
            yield [Aspect(text[a:b], a, b, best_label(scores := next(judged), self.least), scores) for a, b in its]

    def _categories(self, matches: dict[str, list[str]]) -> Iterator[dict[str, Aspect]]:
        """Each name is judged in the sentence that most probably brings up one of its learned categories."""
        if not matches:
            yield from ({} for _ in self.texts)
            return
        found = find_categories(
            self.texts, self.engine.tokenizer, self.engine.scorer(CATEGORIES, self.domain, self.int8)
        )
        best = [{name: max((each[one], one) for one in its) for name, its in matches.items()} for each in found]
        asked = [Example(at.sentence, one, category=one) for its in best for at, one in its.values() if at.sentence]
        judged = self._scores(asked)
        for its in best:
            yield {
                name: self._mention(name, at.chance, next(judged) if at.sentence else {})
                for name, (at, _) in its.items()
            }

    def _scores(self, examples: Sequence[Example]) -> Iterator[Scores]:
        return iter(
            aspect_scores(examples, self.engine.tokenizer, self.engine.scorer(POLARITY, self.domain, self.int8))
        )

    def _mention(self, name: str, mentioned: float, scores: dict[str, float]) -> Aspect:
        polar, silent = {label: mentioned * chance for label, chance in scores.items()}, {NOT_MENTIONED: 1 - mentioned}
        return Aspect(name, None, None, best_label(polar if mentioned >= 0.5 else silent, self.least), polar | silent)
