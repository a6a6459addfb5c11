"""Choose the columns that make up a review, by what they hold as well as by their headings."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import filterfalse, islice
from statistics import fmean

from bertcl.core.errors import DataError
from bertcl.data import headings
from bertcl.data.categories import holds_aspects
from bertcl.data.cells import Cells, cell_text
from bertcl.data.columns import rank_of, role_of
from bertcl.data.parts import is_filler
from bertcl.data.prose import UNSPACED

_WORD = re.compile(rf"[{UNSPACED}\u0e00-\u0e7f]{{1,2}}|(?<![\w-])[^\W\d_]{{2,}}(?!\w)")
_MACHINE_MADE = re.compile(
    r"""(https?://|www\.)\S+$|\S+@\S+$|\S*[/\\_]\S*$|[\[{]+\s*["'{\]}\d]|.{0,20}\d:\d\d.{0,20}$"""
)
_WORDS_OF_PROSE = 3
_CELLS = 200


@dataclass(frozen=True)
class _Column:
    name: str
    heading: str
    words: float  # in its average filled cell
    variety: float  # the share of its filled cells that differ
    is_empty: bool

    @property
    def is_prose(self) -> bool:
        """A product's name or a choice from a list may be as long as a sentence, but it repeats."""
        return self.words >= _WORDS_OF_PROSE and self.variety > 0.5

    @property
    def is_body(self) -> bool:
        return role_of(self.name) == "text" and (self.words >= 0.5 or self.is_empty)

    @property
    def is_headline(self) -> bool:
        return headings.names_title(self.heading) and self.is_part

    @property
    def is_part(self) -> bool:
        """Whether its heading makes it a part of the review, and its cells bear that out."""
        is_free = self.words >= 0.8 and self.variety > 0.5
        if headings.is_question(self.heading):
            return self.is_prose or (is_free and bool(headings.implied_polarity(self.heading)))
        if headings.implied_polarity(self.heading):
            is_surely_so = self.heading.casefold() in ("pros", "cons") or headings.names_review(self.heading)
            return is_free or (self.words >= 0.8 and is_surely_so)
        if headings.names_title(self.heading):
            return is_free or (self.words >= 0.8 and headings.names_review(self.heading))
        return False


def review_columns(names: Sequence[str], sample: Sequence[Cells], questions: Mapping[str, str]) -> list[str]:
    """The columns to read, with a title before the rest. `questions` has the longer headings of a survey."""
    every = _measure_all(names, sample, questions)
    own = [column for column in every if not headings.names_other_words(column.heading)]
    longest = max((column.words for column in own if column.is_prose), default=0)
    # Beside prose, a "Review" of a few set values is a verdict, such as "Recommended".
    own = [c for c in own if not (c.is_body and rank_of(c.name) and 0 < c.variety <= 0.5 and c.words < longest)]
    bodies = sorted((column for column in own if column.is_body), key=lambda c: (c.is_empty, rank_of(c.name)))
    marks = [name for name in names if role_of(name) == "aspect" and rank_of(name) < 3]
    if bodies and any(holds_aspects(name, bodies[0].name, sample) for name in marks):
        return [bodies[0].name]  # the text that the aspects were marked in
    if any(headings.names_title(column.heading) and headings.names_review(column.heading) for column in own):
        own = [column for column in own if column.name.casefold() != "title"]  # It is the product's.

    named = [c for c in own if c.is_body or (c.is_prose and headings.names_review(c.heading) and not c.is_part)]
    headlines = [c for c in own if 0.5 <= c.words < longest and (c.is_headline or c.name.casefold() == "review")]
    if bodies and rank_of(bodies[0].name) <= 1 and not bodies[0].is_empty:  # Beside "text", a comment may be anyone's.
        chosen = [c for c in own if c is bodies[0] or c.is_part or c in headlines]
    elif any(2 * column.words >= longest for column in named):
        chosen = [c for c in own if c in named or c.is_part]
    else:
        chosen = [c for c in own if c.is_body or c.is_part or c.is_prose]
    chosen.sort(key=lambda column: column not in headlines)
    return [column.name for column in chosen or _last_resort(every)]


def prose_columns(names: Sequence[str], sample: Sequence[Cells]) -> list[str]:
    return [column.name for column in _measure_all(names, sample, {}) if column.is_prose]


def _last_resort(columns: Sequence[_Column]) -> list[_Column]:
    """The wordiest column, unless it is the company's reply, or else one that is named as the text."""
    wordy = [column for column in columns if column.words >= 0.5]
    if len(wordy) > 1 or any(headings.names_other_words(column.heading) for column in wordy):
        wordy = [column for column in wordy if column.words >= _WORDS_OF_PROSE]
    named = [column for column in columns if role_of(column.name) == "text"]
    chosen = sorted(wordy, key=lambda column: -column.words * column.variety)[:1] or named[:1]
    if chosen and headings.names_reply(chosen[0].heading):
        raise DataError(
            f"the only prose is under {chosen[0].name!r}, which looks like the company's words and not the "
            f'customer\'s. To read it anyway, give --text-column "{chosen[0].name}".'
        )
    return chosen


def _measure_all(names: Sequence[str], sample: Sequence[Cells], questions: Mapping[str, str]) -> list[_Column]:
    """Where whole reviews repeat, a column's variety counts against the most that any column of text has."""
    columns = [_measure(name, questions.get(name, name), sample) for name in names]
    most = max((c.variety for c in columns if c.words >= _WORDS_OF_PROSE or (c.words and c.is_body)), default=1.0)
    return [replace(column, variety=column.variety / most) for column in columns]


def _measure(name: str, heading: str, sample: Sequence[Cells]) -> _Column:
    filled = (cell_text(row.get(name))[:400].strip() for row in sample)
    cells = list(islice(filterfalse(is_filler, filled), _CELLS))
    if not cells:
        return _Column(name, heading, 0, 0, True)
    words = fmean(
        0 if _MACHINE_MADE.match(cell) else len(_WORD.findall(cell)) for cell in cells[:: len(cells) // 40 + 1]
    )
    # Short answers such as "Good" repeat in any column. It is the long ones that free text never repeats.
    longer = sorted(cells, key=len)[len(cells) // 2 :] if len(cells) > 20 else cells
    return _Column(name, heading, words, len(set(longer)) / len(longer), False)
