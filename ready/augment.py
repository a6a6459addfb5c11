"""The same labels in other dress, so that a source cannot be told by its punctuation or its length."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from bertcl.data.parts import headed, join
from bertcl.runtime.opinions import ASPECT
from ready.reviews import Review, edited, joined, whole
from ready.weak import SHORT
from ready.written import Written, without_heading

_STRAY_SPACE = re.compile(
    r" (?=[.,!?;:)%]|'(?:s|t|m|d|ve|re|ll| )|n't)|(?<=[($]) |(?<=\w ') (?=(?:s|t|m|d|ve|re|ll)\b)"
)
_BEFORE_PUNCTUATION = re.compile(r"(?<=[A-Za-z])(?=[.,!?;:)]|'(?:s|t|m|d|ve|re|ll)\b)")
_LAST_STOP = re.compile(r" ?[.。!]+$")

# Each is a share of the reviews.
_DETOKENISED = 0.7
_TOKENISED = 0.25
_SWAPPED = 0.25
_LOWER_CASE = 0.08
_UNSTOPPED = 0.2
_JOINED = 0.5
_BESIDE_REAL = 0.12
_HEADED = 0.1
_UNHEADED = 0.2

_CONTEXT_BOUND = ("heading", "non-answer", "fragment")
_HEADINGS = {side: join({"": "x"}, {"": side})[0][:-1] for side in ("positive", "negative")}


def as_people_write(reviews: Sequence[Review], chance: random.Random) -> Iterator[Review]:
    """Some aspects become others, which must then be found by their surroundings, as a new product's will be."""
    aspects = sorted({each.text[slice(*mark.span)] for each in reviews for mark in each.marks if mark.role == ASPECT})
    for review in reviews:
        if review.stretches and review.stretches[0].marked == "but for events" and chance.random() < _SWAPPED:
            review = _swapped(review, aspects, chance)
        if not review.named and chance.random() < _DETOKENISED:
            review = edited(review, [(*space.span(), "") for space in _STRAY_SPACE.finditer(review.text)])
        yield review


def side_by_side(reviews: Sequence[Review], chance: random.Random) -> Iterator[Review]:
    """Short reviews are run together in pairs, so that praise often stands beside a complaint."""
    short: list[Review] = []
    for review in chance.sample(reviews, len(reviews)):
        if len(review.text) >= SHORT or any(headed(review.text)) or chance.random() >= _JOINED:
            yield review
        elif short:
            yield _run_on(short.pop(), review, chance)
        else:
            short.append(review)
    yield from short


def composed(rows: Sequence[Written], real: Sequence[Review], chance: random.Random) -> Iterator[Review]:
    """Each row once: alone, under a heading, run together with others of its trade, or beside a real review."""
    groups = defaultdict(list)
    for row in chance.sample(rows, len(rows)):
        groups[row.trade, row.language].append(row)
    for (_, language), group in groups.items():
        while group:
            row = group.pop()
            review, lot = _varied(row.review, chance), chance.random()
            if row.heading:
                review = without_heading(review) if lot < _UNHEADED else _under(row.heading, review, group, chance)
            elif lot < _HEADED and (row.kind == "non-answer" or review.marks) and row.kind != "question":
                review = _under(chance.choice([*_HEADINGS]), review, group, chance)
            elif lot < _HEADED + _BESIDE_REAL and language == "en" and row.kind not in _CONTEXT_BOUND:
                first, second = chance.sample([row.review, chance.choice(real)], 2)
                review = joined(first, Review(" "), second)
            elif lot > 1 - _JOINED / 2:
                for _ in range(chance.randint(1, 3)):
                    if group and not group[-1].heading and group[-1].kind != "heading":
                        review = _run_on(review, group.pop().review, chance)
            if language == "en" and chance.random() < _TOKENISED:
                review = edited(review, [(*at.span(), " ") for at in _BEFORE_PUNCTUATION.finditer(review.text)])
            yield review


def _varied(review: Review, chance: random.Random) -> Review:
    if chance.random() < _LOWER_CASE and len(review.text.lower()) == len(review.text):
        review = replace(review, text=review.text.lower())
    return _unstopped(review) if chance.random() < _UNSTOPPED else review


def _unstopped(review: Review) -> Review:
    return edited(review, [(*stop.span(), "") for stop in _LAST_STOP.finditer(review.text)])


def _run_on(first: Review, second: Review, chance: random.Random) -> Review:
    if _LAST_STOP.search(first.text) and chance.random() < 0.65:
        return joined(first, Review(" "), second)
    joint = chance.choice([", ", ", ", ". ", "\n"])
    if joint == ", " and second.text[1:2].islower():
        second = replace(second, text=second.text[0].lower()[0] + second.text[1:])
    return joined(_unstopped(first), whole(joint, marked="fully"), second)


def _under(side: str, review: Review, others: Sequence[Written], chance: random.Random) -> Review:
    """Half of the time, with a review of the same trade under the other heading."""
    parts = {side: review}
    if (across := [row for row in others if row.heading not in (None, side)]) and chance.random() < 0.5:
        other = chance.choice(across)
        parts[str(other.heading)] = other.review
    lines = [joined(whole(start, marked="fully"), parts[each]) for each, start in _HEADINGS.items() if each in parts]
    return joined(lines[0], Review("\n"), lines[1]) if len(lines) > 1 else lines[0]


def _swapped(review: Review, aspects: Sequence[str], chance: random.Random) -> Review:
    edges = {edge for mark in review.marks for edge in mark.span}
    places = {mark.span for mark in review.marks if mark.role == ASPECT}
    edits = [(*span, chance.choice(aspects)) for span in sorted(places) if not edges & {*range(span[0] + 1, span[1])}]
    return edited(replace(review, marks=[replace(mark, meaning=()) for mark in review.marks]), edits)
