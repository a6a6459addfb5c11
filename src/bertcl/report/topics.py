"""Merging mentions into topics, and each topic's opinions into reasons."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from bertcl.report.phrases import Phrases, commonest
from bertcl.report.reviews import NEGATIVE, Mention, Review
from bertcl.report.subject import subject_terms
from bertcl.report.terms import stem
from bertcl.report.vectors import Embed, absorb, by_spelling, centres, cluster, nearest, unit

Key = TypeVar("Key", bound=Hashable)
Clusters = dict[int, list[Mention]]

OVERALL, OTHER = 0, 1
"""The first two topics, which are never ranked: verdicts on the whole, and remarks that are like no others."""

# The least cosines.
_SAME_TERM, _SAME_REMARK, _SAME_COMPLAINT, _SAME_REASON = 0.42, 0.42, 0.33, 0.58
_PLAINLY_ABOUT, _ABOUT = 0.48, 0.36  # of one opinion with a topic, and of a cluster of opinions on average
_NEGATION = len("no")
_FILLERS = {"a", "an", "the", "is", "are", "was", "were"}
_CONTEXT = 0.5  # the weight in a term's vector of what is said about it
_COMMON_TERMS, _MOST_COMPLAINTS, _MOST_JOINED = 500, 8000, 800


@dataclass
class Topic:
    name: str
    terms: list[str] = field(default_factory=list)
    """The words that were merged, the commonest first."""


def merge(reviews: Sequence[Review], embed: Embed | None, names: Iterable[str] = ()) -> list[Topic]:
    """The topics. Each mention gets its `topic` and its `reason`. `names` are the file's own for its products."""
    mentions = [mention for review in reviews for mention in review.mentions]
    phrases = Phrases(mentions, embed or by_spelling)
    if any(mention.is_named for mention in mentions):
        topics = _as_named(reviews, mentions, phrases)
    else:
        wholes = subject_terms({mention.term for mention in mentions}, [review.text for review in reviews], names)
        for mention in mentions:
            mention.topic, mention.about = OVERALL, "" if mention.term in wholes else mention.term
        topics = _name(
            _join_complaints(_cluster(mentions, phrases), phrases) if embed else _by_spelling(mentions), phrases
        )
    topics = [Topic("overall"), Topic("other"), *topics]
    # Under "Cons", a bare "Management" is a complaint, but it does not say why.
    bare = {(each.topic, each.term) for each in mentions if each.term == topics[each.topic].name}
    reasoned = (each for each in mentions if each.words and (each.topic, each.words) not in bare)
    for its in _split(reasoned, lambda each: (each.topic, each.label)).values():
        _find_reasons(its, phrases)
    return topics


def _as_named(reviews: Sequence[Review], mentions: Sequence[Mention], phrases: Phrases) -> list[Topic]:
    numbers = {name: number for number, name in enumerate(commonest(each.term for each in mentions), OTHER + 1)}
    terms = defaultdict(list)
    for review in reviews:
        for each in review.mentions:
            each.topic = numbers.get(each.term, OVERALL if phrases.is_verdict(each) else OTHER)
            terms[each.term].append(review.text[slice(*each.term_span)].lower() if each.term_span else "")
    return [Topic(name, commonest(terms[name])) for name in numbers]


def _by_spelling(mentions: Sequence[Mention]) -> Iterable[list[Mention]]:
    return _split(filter(_has_term, mentions), _term_key).values()


def _cluster(mentions: Sequence[Mention], phrases: Phrases) -> Clusters:
    """Terms cluster first. An opinion with no term joins the cluster that it is about, or else others like it."""
    by_term = _split(filter(_has_term, mentions), _term_key)
    keys = commonest(key for key, its in by_term.items() for _ in its)
    vectors = phrases.terms([commonest(each.about for each in by_term[key])[0] for key in keys])
    for number, key in enumerate(keys[:_COMMON_TERMS]):
        if said := sorted(each.words for each in by_term[key] if not phrases.is_verdict(each)):
            vectors[number] = unit(vectors[number] + _CONTEXT * phrases.subjects(said[:: len(said) // 500 + 1]).mean(0))
    of_term = cluster(vectors, _SAME_TERM, _COMMON_TERMS)
    count = of_term[:_COMMON_TERMS].max(initial=-1) + 1
    subjects = unit(centres(vectors, of_term, np.sqrt([len(by_term[key]) for key in keys])))[:count]

    by_words = _split((each for each in mentions if each.words and not each.about), lambda each: each.words)
    remarks = sorted(by_words, key=phrases.index.__getitem__)
    vectors = phrases.subjects(remarks)
    of_remark, likeness = nearest(vectors, subjects)
    is_unclear = likeness < _PLAINLY_ABOUT
    is_verdict = is_unclear & np.array([any(map(phrases.is_verdict, by_words[words])) for words in remarks], bool)
    (rest,) = np.nonzero(is_unclear & ~is_verdict)
    alike = cluster(vectors := vectors[rest], _SAME_REMARK)
    joined, likeness = nearest(centres(vectors, alike, np.ones(len(rest))), subjects)
    of_remark[rest] = np.where(likeness[alike] >= _ABOUT, joined[alike], len(keys) + alike)

    clusters: Clusters = defaultdict(list)
    for key, number in zip(keys, of_term.tolist(), strict=True):
        clusters[number] += by_term[key]
    for index in np.nonzero(~is_verdict)[0].tolist():
        clusters[int(of_remark[index])] += by_words[remarks[index]]
    return clusters


def _join_complaints(clusters: Clusters, phrases: Phrases) -> Iterable[list[Mention]]:
    """A cluster that is mostly one complaint joins another that makes it: "box crushed" joins "packaging torn"."""
    said = {
        number: Counter(f"{each.about} {each.words}".strip() for each in its if each.label == NEGATIVE and each.words)
        for number, its in clusters.items()
    }
    complaints = commonest(each for its in said.values() for each in its.elements())[:_MOST_COMPLAINTS]
    vectors = dict(zip(complaints, phrases.complaints(complaints), strict=True))
    numbers = sorted((n for n in said if said[n].keys() & vectors.keys()), key=lambda n: -said[n].total())[
        :_MOST_JOINED
    ]
    if not numbers:
        return clusters.values()
    weights = [{each: count**0.5 for each, count in sorted(said[n].items()) if each in vectors} for n in numbers]
    sums = np.array([sum(weight * vectors[each] for each, weight in its.items()) for its in weights])
    figures = np.array(
        [(sum(its.values()), said[n].total(), len(clusters[n])) for n, its in zip(numbers, weights, strict=True)]
    )
    for small, large in absorb(sums, figures[:, 0], figures[:, 1], figures[:, 2], _SAME_COMPLAINT):
        clusters[numbers[large]] += clusters.pop(numbers[small])
    return clusters.values()


def _name(clusters: Iterable[list[Mention]], phrases: Phrases) -> list[Topic]:
    """A topic takes its commonest term, unless few of its mentions have one. A lone remark is no topic."""
    topics: dict[str, Topic] = {}
    numbers: dict[str, int] = {}
    for its in clusters:
        terms, remarks = [each.about for each in its if each.about], [each.words for each in its if not each.about]
        number = OTHER
        if terms or len(remarks) > 1:
            first = commonest(map(_term_key, its))[:1]
            spelled = commonest(each.about for each in its if _term_key(each) in first)
            complaints = [each.words for each in its if each.label == NEGATIVE and not each.about]
            count, is_complaint = sum(_term_key(each) in first for each in its), 2 * len(complaints) >= len(remarks)
            if remarks and count < len(remarks) / (5 if is_complaint else 20):
                typical = phrases.typical(complaints if is_complaint else remarks)
                name = typical.removeprefix("a ").removeprefix("the ")
            else:
                name = spelled[0]
            topics.setdefault(name, Topic(name)).terms += [*commonest(terms)[:20], *commonest(remarks)[:10]]
            number = numbers.setdefault(name, OTHER + 1 + len(numbers))
        for each in its:
            each.topic = number
    return list(topics.values())


def _find_reasons(mentions: Sequence[Mention], phrases: Phrases) -> None:
    """Within a topic "low pay" is "low", and "bad" and "poor" are one reason, since neither says why."""
    terms = {word for each in mentions for word in each.about.split()[-1:]} | _FILLERS
    for each in mentions:
        bare = " ".join(word for word in each.words.split() if word not in terms)
        each.reason = bare if bare in phrases.index and len(bare) > _NEGATION else each.words
    wordings = commonest(each.reason for each in mentions)
    numbers = dict(zip(wordings, cluster(phrases.opinions(wordings), _SAME_REASON).tolist(), strict=True))
    if mentions[0].topic > OTHER:
        verdicts = [each for each in wordings if phrases.is_bare_verdict(each, mentions[0].label)]
        numbers |= dict.fromkeys(verdicts, -1)
    for its in _split(mentions, lambda each: numbers[each.reason]).values():
        name = phrases.typical(said := [each.reason for each in its])
        # The encoder puts "too big" beside "too small", so a second wording that is common is shown too.
        unlike = [words for words in said if words.split()[-1] not in name and name.split()[-1] not in words]
        for other in commonest(unlike)[:1]:
            if sum(other.split()[-1] in words for words in unlike) >= max(2, len(its) / 4):
                name = f"{name} / {other}"
        for each in its:
            each.reason = name


def _has_term(mention: Mention) -> bool:
    return bool(mention.about)


def _term_key(mention: Mention) -> str:
    return stem(mention.about) or mention.about


def _split(mentions: Iterable[Mention], key: Callable[[Mention], Key]) -> dict[Key, list[Mention]]:
    found = defaultdict(list)
    for mention in mentions:
        found[key(mention)].append(mention)
    return found
