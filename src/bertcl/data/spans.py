"""Where an aspect stands in its text."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from bertcl.core.example import Example
from bertcl.data.prose import UNSPACED

Span = tuple[int, int]

_ODD_SPACES = re.compile("[\u00a0\u2007\u202f]")
_BLANK = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\0\u200b\ufeff"
_WORD_CHARACTER = re.compile(rf"[^\W{UNSPACED}]")
# Latin, Greek and Cyrillic. Other scripts have no spaces, or join particles to their words.
_LETTER = "[A-Za-zÀ-ÖØ-öø-ɏͰ-ԯḀ-ỿ]"
_RUNS_ON = re.compile(rf"(?<={_LETTER})(?={_LETTER})(?!(?<=[a-z])[A-Z])")
_PLURAL = re.compile(r"(?:s|(?<=[sxzho])es)\b", re.IGNORECASE)
_WORD = re.compile(rf"[{UNSPACED}]|[^\s{UNSPACED}]+")


def hits(text: str, aspect: str, start: int | None, end: int | None) -> bool:
    """Whether the offsets cover the aspect, case and inner spaces aside."""
    if start is None or end is None or not 0 <= start < end <= len(text):
        return False
    covered = text[start:end]
    return covered == aspect or (covered == covered.strip() and squeeze(covered) == squeeze(aspect))


def locate(example: Example) -> Span | None:
    """The example's own offsets if they are right, or else the aspect's nearest place, as a whole word if it is one."""
    text, start, end = example.text, example.start, example.end
    if start is not None and end is not None and hits(text, example.aspect, start, end):
        return start, end
    places = list(_places(text, example.aspect))
    words = [place for place in places if not any(_inside_word(text, edge) for edge in place)]
    if start is None and len(words or places) > 1 and (opinion := locate_opinion(example)):
        start = opinion[0]
    return min(words or places, key=lambda place: abs(place[0] - (start or 0)), default=None)


def is_named(example: Example) -> bool:
    """Whether the text has the aspect as words of its own, or as their plural: "spa" is not in "spacious"."""
    text = example.text
    return hits(text, example.aspect, example.start, example.end) or any(
        not _RUNS_ON.match(text, start) and (not _RUNS_ON.match(text, end) or bool(_PLURAL.match(text, end)))
        for start, end in _places(text, example.aspect)
    )


def locate_term(example: Example) -> Span | None:
    """Like `locate`, but a category that stands in for an aspect is no term, even if its words are in the text."""
    return locate(example) if example.start is not None or example.aspect != example.category else None


def locate_opinion(example: Example) -> Span | None:
    return locate(as_aspect(example)) if example.opinion else None


def as_aspect(example: Example) -> Example:
    """The row that asks about the opinion's own words."""
    return Example(example.text, example.opinion or "", example.label, example.opinion_start, example.opinion_end)


def subject(example: Example) -> Example:
    """What a row's label is said of: its aspect, or if it names none, its opinion."""
    return as_aspect(example) if example.opinion and example.aspect == example.category else example


def occurrence(text: str, aspect: str, index: int) -> Span | None:
    """The aspect's place number `index`, from 0, for files that count occurrences and give no offsets."""
    if not 0 <= index < len(text):
        return None
    exact = (match.span() for match in re.finditer(re.escape(aspect.strip()), text))
    return next(islice(exact, index, None), None) or next(islice(_places(text, aspect), index, None), None)


def tidy(example: Example) -> Example:
    """The example without stray spaces and carriage returns, its offsets moved to match."""
    text, aspect, start, end = clean(example.text), clean(example.aspect), example.start, example.end
    if text == example.text and aspect == example.aspect and (start is None or hits(text, aspect, start, end)):
        return example
    if start is not None and end is not None:
        moved_end = len(clean(example.text[:end]))
        moved_start = moved_end - len(clean(example.text[start:end]))
        # Offsets may also have been counted before the stray spaces got in, and are then right as they are.
        if hits(text, aspect, moved_start, moved_end):
            start, end = moved_start, moved_end
    example, opinion = replace(example, text=text, aspect=aspect, start=start, end=end), as_aspect(example)
    if not example.opinion:
        return example
    opinion = tidy(opinion)
    return replace(example, opinion=opinion.aspect, opinion_start=opinion.start, opinion_end=opinion.end)


def clean(text: str) -> str:
    if not text.isascii():
        text = _ODD_SPACES.sub(" ", text)
    text = text.strip(_BLANK)
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def squeeze(text: str) -> str:
    return "".join(text.split()).casefold()


def _places(text: str, aspect: str) -> Iterator[Span]:
    # Spaces are optional because tokenised files write "包 装" and "wi - fi" where the other may not.
    if words := _WORD.findall(aspect):
        for match in re.finditer(r"\s*".join(map(re.escape, words)), text, re.IGNORECASE):
            yield match.span()


def _inside_word(text: str, index: int) -> bool:
    return index > 0 and all(_WORD_CHARACTER.match(text, at) for at in (index - 1, index))
