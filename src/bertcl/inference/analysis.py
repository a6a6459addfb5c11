"""From whole reviews to their aspects. Each aspect is judged in its own sentence."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence

from bertcl.data import Example
from bertcl.data.spans import sentences
from bertcl.errors import BertclError
from bertcl.inference.choice import Choice
from bertcl.inference.engine import Engine
from bertcl.inference.polarity import best_label, check_confidence
from bertcl.output.results import NOT_MENTIONED, Analysis, Aspect
from bertcl.store import Domain
from bertcl.tasks import CATEGORIES, POLARITY, TERMS
from bertcl.tasks.categories import matching


def analyze(
    engine: Engine,
    texts: Sequence[str],
    choices: Sequence[Choice],
    categories: Sequence[str] | None,
    int8: bool,
    min_confidence: float,
) -> list[Analysis]:
    check_confidence(min_confidence)
    reviews = defaultdict(list)
    found: dict[int, list[Aspect]] = {}
    for review, choice in enumerate(choices):
        reviews[choice.domain].append(review)
    for name, numbers in reviews.items():
        asked = engine, engine.snapshot.domains[name], [texts[review] for review in numbers], int8, min_confidence
        found |= dict(zip(numbers, _categories(*asked, categories) if categories else _terms(*asked), strict=True))
    return [
        Analysis(text, choice.domain, tuple(found[review]), engine.snapshot.stamp.revision, choice.flags)
        for review, (text, choice) in enumerate(zip(texts, choices, strict=True))
    ]


def able_domains(engine: Engine, domains: Sequence[Domain], asked: Sequence[str]) -> list[Domain]:
    """Those of the domains that find terms, or know the asked categories, or an error if none does."""
    finders = [domain for domain in domains if TERMS.name in domain.tasks or CATEGORIES.name in domain.tasks]
    able = [domain for domain in finders if asked or TERMS.name in domain.tasks]
    subject = f"The domain {domains[0].name!r}" if len(domains) == 1 else "The model"
    if finders and not able:
        raise BertclError(f"{subject} was taught categories and no terms. Ask for some of them with --aspects A,B.")
    if domains and not able:
        raise BertclError(
            f"{subject} has not learned to find aspects. Learn it without --no-extract, from a file whose aspects "
            "occur in their texts or are categories."
        )
    for name in asked if domains else ():
        known = ", ".join(sorted({label for domain in able for label in engine.labels(CATEGORIES, domain)}))
        if not (able := [domain for domain in able if matching(engine.labels(CATEGORIES, domain), name)]):
            remedy = f"It knows: {known}." if known else "It was taught none: learn from a file with category labels."
            raise BertclError(f"{subject} has no category {name!r}. {remedy}")
    return able


def _terms(engine: Engine, domain: Domain, texts: list[str], int8: bool, least: float) -> list[list[Aspect]]:
    places, examples = engine.answer(TERMS, texts, domain, int8), []
    for text, its in zip(texts, places, strict=True):
        bounds = sentences(text)
        for start, end in its:
            first, last = bounds[bisect_right(bounds, (start, len(text))) - 1]
            examples.append(Example(text[first:last], text[start:end], start=start - first, end=end - first))
    judged = iter(engine.answer(POLARITY, examples, domain, int8))
    return [
        [Aspect(text[start:end], start, end, best_label(scores := next(judged), least), scores) for start, end in its]
        for text, its in zip(texts, places, strict=True)
    ]


def _categories(
    engine: Engine, domain: Domain, texts: list[str], int8: bool, least: float, asked: Sequence[str]
) -> list[list[Aspect]]:
    matches = [matching(engine.labels(CATEGORIES, domain), name) for name in asked]
    best = [
        [max((mentions[category], category) for category in its) for its in matches]
        for mentions in engine.answer(CATEGORIES, texts, domain, int8)
    ]
    examples = [Example(each.sentence, name, category=name) for its in best for each, name in its if each.sentence]
    judged = iter(engine.answer(POLARITY, examples, domain, int8))
    return [
        [
            _category(name, mention.chance, next(judged) if mention.sentence else {}, least)
            for name, (mention, _) in zip(asked, its, strict=True)
        ]
        for its in best
    ]


def _category(name: str, mentioned: float, scores: dict[str, float], least: float) -> Aspect:
    polar, silent = {label: mentioned * chance for label, chance in scores.items()}, {NOT_MENTIONED: 1 - mentioned}
    return Aspect(name, None, None, best_label(polar if mentioned >= 0.5 else silent, least), polar | silent)
