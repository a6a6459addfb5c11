"""Scores of one set of answers."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from operator import and_
from typing import Any

from bertcl.core.example import Example
from bertcl.core.results import Evaluation, Overlap
from bertcl.core.review import Analysis
from bertcl.data.prose import sentences
from bertcl.data.spans import locate_opinion, locate_term


def score(gold: Sequence[Hashable], predicted: Sequence[Hashable]) -> Evaluation:
    """Macro-F1 is the mean over the labels that are in the gold or in the answers, as in scikit-learn."""
    wanted, given = Counter(gold), Counter(predicted)
    right = Counter(label for label, answer in zip(gold, predicted, strict=True) if label == answer)
    f1 = [2 * right[label] / count for label, count in (wanted + given).items()]
    return Evaluation(len(gold), right.total() / len(gold), sum(f1) / len(f1), max(wanted.values()) / len(gold))


def overlap(gold: Iterable[Iterable[Hashable]], found: Iterable[Iterable[Hashable]]) -> Overlap:
    """Each has one collection for each text. A thing counts only if it is exactly right, and only once."""
    pairs = [(set(given), set(wanted)) for given, wanted in zip(found, gold, strict=True)]
    right, given, wanted = (sum(len(pick(*pair)) for pair in pairs) for pick in (and_, lambda a, _: a, lambda _, b: b))
    return Overlap(
        right, given, wanted, right / max(1, given), right / max(1, wanted), 2 * right / max(1, given + wanted)
    )


def found_scores(examples: Iterable[Example], analyses: Sequence[Analysis]) -> dict[str, Overlap]:
    """Scores from end to end, for complaints and whichever of the others the examples mark.

    A text with no example holds nothing.

    aspects            the places of aspects
    labelled aspects   those with their labels
    opinions           the places of opinions
    triplets           those with their aspects' places and their labels
    complaints         the sentences in which a negative opinion starts, or if no example marks an opinion's words,
                       the texts with a negative label
    """
    rows = defaultdict(list)
    for row in examples:
        rows[row.text].append((locate_opinion(row), locate_term(row), row.label))
    gold = [_views(each.text, rows[each.text], rows[each.text]) for each in analyses]
    found = [
        _views(
            each.text,
            [(None, (its.start, its.end), its.label) for its in each.aspects],
            [
                ((its.start, its.end), its.aspect and (its.aspect_start, its.aspect_end), its.label)
                for its in each.opinions
            ],
        )
        for each in analyses
    ]
    marked = [name for name in _views("", [], []) if any(each[name] for each in gold)]
    if "opinions" not in marked:
        for each, wanted, given in zip(analyses, gold, found, strict=True):
            wanted["complaints"] = {"negative"} & {label for *_, label in rows[each.text]}
            given["complaints"] = {"negative"} & {its.label for its in each.opinions or each.aspects}
    return {
        name: overlap([each[name] for each in gold], [each[name] for each in found])
        for name in dict.fromkeys([*marked, "complaints"])
    }


def _views(text: str, aspects: Sequence[Any], opinions: Sequence[Any]) -> dict[str, set[Any]]:
    """Both hold triplets: an opinion's place, an aspect's place, and a label."""
    opinions, starts = [each for each in opinions if each[0]], [start for start, _ in sentences(text)]
    return {
        "aspects": {place for _, place, _ in aspects if place},
        "labelled aspects": {(place, label) for _, place, label in aspects if place},
        "opinions": {place for place, _, _ in opinions},
        "triplets": set(opinions),
        "complaints": {bisect_right(starts, place[0]) for place, _, label in opinions if label == "negative"},
    }
