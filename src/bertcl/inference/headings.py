"""What "Pros:" and "Cons:" say of the words after them. "Cons: Parking" is a complaint with no word of opinion."""

import re
from collections.abc import Sequence

from bertcl.data.parts import headed
from bertcl.inference.opinions import Judged
from bertcl.tasks.opinions import Link

_DENIAL = re.compile(
    r"\b(none|nothing|(can ?.?t|cannot|couldn.?t) (really )?(think|find|fault)|not (any|many|much)|n/a|"
    r"(no|any) (\w+ )?(pros|cons|complaints?|downsides?|negatives?|positives?|issues?|problems?))\b",
    re.IGNORECASE,
)
_SHORT = 80  # characters. A longer part can speak for itself, and may be about several things.
_NAME = re.compile(r"[\w-]{1,20}( [\w-]{1,20})?\.?")


def heed_headings(text: str, judged: Judged, labels: Sequence[str]) -> Judged:
    """A short part in which no opinion was found is itself one, with its heading's polarity."""
    aspects, opinions, scores = judged
    for heading, start, end, polarity in headed(text):
        aspects = [span for span in aspects if not heading <= span[0] < start]
        opinions = [(span, aspect if aspect in aspects else None) for span, aspect in opinions]
        opinions = [(span, aspect) for span, aspect in opinions if not (heading <= span[0] and span[1] <= start)]
        words = text[start:end]
        has_opinion = any(first < end and start < last for (first, last), _ in opinions)
        if has_opinion or polarity not in labels or len(words) > _SHORT or _DENIAL.search(words):
            continue
        its = [aspect for aspect in aspects if start <= aspect[0] < end]
        if not its and _NAME.fullmatch(words):
            its = [(start, start + len(words.rstrip(".")))]
            aspects = sorted([*aspects, *its])
        links: list[Link] = [((start, end), aspect) for aspect in its] or [((start, end), None)]
        opinions = sorted([*opinions, *links], key=lambda link: link[0])
        scores = scores | {each: {label: float(label == polarity) for label in labels} for each in ((start, end), *its)}
    return Judged(aspects, opinions, scores)
