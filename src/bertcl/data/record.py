"""What each format's reader gives: texts with their opinions, before anything is cleaned or set aside."""

import re
from dataclasses import dataclass, field
from typing import Any

from bertcl.core.example import Example
from bertcl.core.review import Part
from bertcl.data import limits
from bertcl.data.cells import SPREADSHEET_ERRORS, Cells
from bertcl.data.options import ReadOptions
from bertcl.data.spans import clean

SKIPPED = "not annotated, or rejected"  # a task that a labelling tool exports all the same
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(slots=True)
class Annotation:
    """What a file says of one aspect of a text, before it is checked and becomes an `Example`."""

    aspect: str = ""
    label: str | None = None
    start: int | None = None
    end: int | None = None
    category: str | None = None
    problem: str | None = None
    words: str | None = None
    words_start: int | None = None
    words_end: int | None = None
    trait: str | None = None

    def example(self, text: str, label: str | None) -> Example:
        opinion = self.words, self.words_start, self.words_end, self.trait
        return Example(text, self.aspect, label, self.start, self.end, self.category, *opinion)

    def said(self, words: str, start: int | None, end: int | None) -> "Annotation":
        """Give it its own words, if there are any. With words and no aspect, it is implicit."""
        if words.strip():
            self.words, self.words_start, self.words_end = words, start, end
            if not self.aspect.strip():
                self.aspect = self.category = self.category or "general"
        return self

    @classmethod
    def implicit(cls, category: str | None, label: str | None) -> "Annotation":
        """An opinion whose text names no term. Its category stands in as the aspect."""
        category = category or "general"
        return cls(category, label, category=category)


@dataclass(slots=True)
class Record:
    """A table's row or an annotated sentence. `topics` are categories that are labelled apart from the terms."""

    line: int
    text: str
    opinions: list[Annotation] = field(default_factory=list)
    topics: list[Annotation] = field(default_factory=list)
    columns: dict[str, Any] = field(default_factory=dict)
    problem: str | None = None
    parts: tuple[Part, ...] = ()
    is_skipped: bool = False
    gap: int = 0  # empty rows and repeated headers just above it

    def fault(self, opinion: Annotation | None = None) -> str | None:
        """Why the text, or one opinion of it, cannot be answered."""
        fault = self.problem or _unusable("text", self.text)
        if fault or opinion is None:
            return fault
        return opinion.problem or _unusable("aspect", opinion.aspect)


@dataclass
class Reading:
    """One pass over a source: what was asked for, and what the readers find out on the way."""

    options: ReadOptions
    texts_only: bool = False
    is_strict: bool = False  # the caller has no options to offer, and reports a missing column item by item
    has_answers: bool = False  # its labels are the output of `predict`
    is_annotated: bool = False  # it holds texts with their annotations, and not a row for each aspect
    has_aspects: bool = False  # it is read as reviews, but surely marks aspects too
    may_be_reviews: bool = False  # its aspects may only be kinds of product
    name: str = "the data"
    format: str = "rows"
    encoding: str | None = None
    columns: dict[str, str] = field(default_factory=dict)  # role -> column name; empty unless it is a table
    notes: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)  # a table's columns
    sample: list[Cells] = field(default_factory=list)  # its first rows
    questions: dict[str, str] = field(default_factory=dict)  # column name -> its longer heading in a survey
    text_columns: list[str] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)  # other columns of prose


def category_words(name: str | None) -> str | None:
    """`FOOD#STYLE_OPTIONS` as an encoder can read it: `food style options`."""
    return " ".join(re.sub("[#_]", " ", name or "").lower().split()) or None


def is_null(term: str) -> bool:
    """Whether this is the field's marker for an aspect that the text does not name."""
    return term.strip() in ("NULL", "null", "")


def _unusable(what: str, value: str) -> str | None:
    if len(value) > limits.TEXT:
        return f"{what} is longer than the limit of {limits.TEXT:,} characters"
    if value[:1].isalnum() and value.isascii():  # nearly always, and quick to tell
        return None
    value = clean(value)
    if not value:
        return f"empty {what}"
    if value in SPREADSHEET_ERRORS:
        return f"{what} is the spreadsheet error {value}"
    if not value.isascii() and _SURROGATE.search(value):
        return f"{what} holds half of a Unicode character"
    return None
