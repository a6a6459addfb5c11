"""The model-written corpus, as reviews to learn from."""

import random
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from bertcl.data.headings import implied_polarity
from bertcl.data.language import identify
from bertcl.runtime.opinions import OPINION
from corpus.marks import HELD_OUT, TRADES, Marked, read
from ready.clauses import clause, plain
from ready.public import aspect_marks
from ready.reviews import Mark, Review, surely, whole
from ready.weak import meant

_REQUEST = (0.55, 0.45, 0.0)  # It is never praise. Whether it complains is left to the other sources.
_TWICE = ("beside", "near-harm", "rival")  # These are learned twice as often, and so is harm.
_NO_PROBLEM = "Verdict"


class Written(NamedTuple):
    trade: str
    language: str | None
    kind: str
    heading: str | None
    """The polarity that its heading implies."""
    review: Review


def written(folder: Path = TRADES) -> list[Written]:
    chance, rows = random.Random(0), []
    for path in sorted(path for path in folder.glob("*.tsv") if path.stem not in HELD_OUT):
        for row in read(path):
            language = identify(row.text)
            review = _review(row, language == "en", chance)
            times = 2 if row.kind in _TWICE or any(mark.harm for mark in row.marks) else 1
            rows += [Written(path.stem, language, row.kind, heading_of(row), review)] * times
    return rows


def names() -> Iterator[Review]:
    """What a user may call a topic: problems and aspects, each alone."""
    found = set()
    for row in (row for path in TRADES.glob("*.tsv") if path.stem not in HELD_OUT for row in read(path)):
        found |= {mark.problem for mark in row.marks if mark.problem and mark.problem != _NO_PROBLEM}
        if identify(row.text) == "en":
            found |= {row.text[slice(*mark.aspect)].lower() for mark in row.marks if mark.aspect}
    return map(meant, sorted(found))


def heading_of(row: Marked) -> str | None:
    """Where the reader would not know the heading's words, the marks under it tell what it asked for."""
    sides = {"positive" if mark.label == "positive" else "negative" for mark in row.marks}
    return row.heading and (implied_polarity(row.heading) or (sides.pop() if len(sides) == 1 else None))


def _review(row: Marked, is_english: bool, chance: random.Random) -> Review:
    """A complaint's vector lies midway between its clause and its problem's name, so like problems lie together."""
    marks, spans = [], [mark.span for mark in row.marks]
    for each in row.marks:
        polarity = _REQUEST if each.label == "request" else surely(each.label)
        trait = each.harm or ("request" if each.label == "request" else "plain")
        meaning = [clause(row.text, each.span, each.aspect, spans)] * is_english
        meaning += [each.problem] if each.problem and each.problem != _NO_PROBLEM else []
        marks.append(Mark(each.span, OPINION, 1, each.aspect, True, polarity, [trait], meaning))
    known = aspect_marks([(mark.about, mark.polarity or ()) for mark in marks])
    if len(marks) == 1:  # Given as an example of a topic, it should lie where its opinion does.
        known.append(Mark((0, len(row.text)), meaning=marks[0].meaning))
    elif is_english and chance.random() < 0.4:
        known.append(Mark((0, len(row.text)), meaning=[plain(row.text)]))
    return whole(row.text, *marks, *known, marked="fully")


def without_heading(review: Review) -> Review:
    """A bare noun is an opinion only under a heading. Any other review is the same without it."""
    opinions = [mark for mark in review.marks if mark.role == OPINION]
    return replace(review, marks=()) if opinions and all(each.span == each.about for each in opinions) else review
