"""What "Pros:" and "Cons:" say of the words after them. "Cons: Parking" is a complaint with no word of opinion.

The ready model has learned to read headings. These rules are for the models that did not start from it.
"""

import re
from collections.abc import Iterator, Sequence

from bertcl.core.example import Example
from bertcl.data.parts import headed
from bertcl.data.prose import sentences
from bertcl.data.spans import Span, locate
from bertcl.runtime.opinions import Judged

_DENIAL = re.compile(
    r"\b(none|nothing(?=\W*$| (to|much|really|at|that|in|so|i|comes|bad|major)\b)|"
    r"(can ?.?t|cannot|couldn.?t) (really )?(think|find|fault)|"
    r"not (any|many|much)(?=\W*$| (to|really|at|that|i)\b)|n/a|"
    r"(no|any) (\w+ )?(pros|cons|complaints?|downsides?|negatives?|positives?|issues?|problems?))\b",
    re.IGNORECASE,
)
_SHORT = 80  # characters. A longer sentence can speak for itself, and may be about several things.
_NAME = re.compile(r"[\w-]{1,20}( [\w-]{1,20})?")
_ITEM = re.compile(r"\w(?:[^,;]*[\w%)])?")
_WORDS_IN_AN_ITEM = 4
# A heading multiplies the odds of its polarity by this. The model can still outvote it, as in "Pros: rude staff".
_ODDS = 20


def heed_headings(text: str, judged: Judged, labels: Sequence[str]) -> Judged:
    """A heading tilts the labels under it, and a short point in which no opinion was found is itself one."""
    aspects, opinions, scores = judged.aspects, judged.opinions, judged.scores
    for heading, start, end, polarity in headed(text):
        aspects = [span for span in aspects if not heading <= span[0] < start]
        part = start, end
        opinions = [
            (span, aspect if aspect and aspect in aspects and _overlap(aspect, part) == _overlap(span, part) else None)
            for span, aspect in opinions
        ]
        opinions = [(span, aspect) for span, aspect in opinions if not (heading <= span[0] and span[1] <= start)]
        if polarity not in labels:
            continue
        scores = scores | {span: _tilted(its, polarity) for span, its in scores.items() if start <= span[0] < end}
        for point in _points(text, start, end):
            words, found = text[slice(*point)], [link for link in opinions if _overlap(link[0], point)]
            if denial := _DENIAL.search(words):  # "Cons: none" is no complaint, but "Pros: none" is one.
                denied = point[0] + denial.start(), point[0] + denial.end()
                opinions = [link for link in opinions if polarity == "positive" or not _overlap(link[0], denied)]
            elif not found:
                its = [aspect for aspect in aspects if point[0] <= aspect[0] < point[1]]
                if not its and _NAME.fullmatch(words):
                    aspects = sorted([*aspects, *(its := [point])])
                opinions += [(point, aspect) for aspect in its] or [(point, None)]
                certain = {label: float(label == polarity) for label in labels}
                scores.setdefault(point, scores.get(its[0], certain) if its else certain)
    return Judged(aspects, sorted(opinions, key=lambda link: link[0]), scores)


def heeded(example: Example, scores: dict[str, float]) -> dict[str, float]:
    """The scores of a given aspect, tilted as `heed_headings` would have them."""
    for _, start, end, polarity in headed(example.text):
        if polarity in scores and (place := locate(example)) and start <= place[0] < end:
            return _tilted(scores, polarity)
    return scores


def _points(text: str, start: int, end: int) -> Iterator[Span]:
    """The short sentences without their bullets, or their items if they are lists."""
    for first, last in sentences(text[start:end]):
        items = list(_ITEM.finditer(text, start + first, start + last))
        if all(len(item[0].split()) <= _WORDS_IN_AN_ITEM for item in items):
            yield from (item.span() for item in items)
        elif last - first <= _SHORT:
            yield items[0].start(), items[-1].end()


def _tilted(scores: dict[str, float], polarity: str) -> dict[str, float]:
    total = 1 + (_ODDS - 1) * scores[polarity]
    return {label: chance * (_ODDS if label == polarity else 1) / total for label, chance in scores.items()}


def _overlap(one: Span, other: Span) -> bool:
    return one[0] < other[1] and other[0] < one[1]
