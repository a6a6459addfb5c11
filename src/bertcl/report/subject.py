"""The words for the thing under review as a whole. They name no topic: "the card died" is about dying."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from bertcl.report.terms import stem

_WHOLES = """
    it they them this that these those one ones he she him her i we you everything anything something all thing stuff
    product item unit purchase buy brand company firm employer place experience overall pros cons not no none nothing
    flight airline trip journey stay visit
"""
_POINTED_AT = re.compile(r"(?<!\bat )(?<!\bfor )(?<!\bin )\b(the|this|these) (?=([\w-]+)( [\w-]+)?( [\w-]+)?)")
_TEXTS_READ, _LEAST_SHARE, _LEAST_COUNT = 10_000, 0.25, 3


def subject_terms(terms: Iterable[str], texts: Sequence[str], names: Iterable[str]) -> set[str]:
    """Those of `terms` that stand for the whole. `names` are the file's own for its products or firms.

    People write "this phone" and "this hotel", but "the camera" and "the room". That tells a whole from its parts.
    """
    near, far = Counter[str](), Counter[str]()
    for text in texts[:: len(texts) // _TEXTS_READ + 1]:
        for article, *words in _POINTED_AT.findall(text.lower()):
            (far if article == "the" else near).update({stem("".join(words[:length])) for length in (1, 2, 3)})
    wholes = {key for key, count in near.items() if count >= max(_LEAST_COUNT, _LEAST_SHARE * (count + far[key]))}
    wholes.update(map(stem, _WHOLES.split()))
    wholes.update(stem(part) for name in names for part in (name, re.split(r"[\s_-]", name)[0]))
    return {term for term in terms if {stem(term), stem(term.rpartition(" ")[2])} & wholes}
