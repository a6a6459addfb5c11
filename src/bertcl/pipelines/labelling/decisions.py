"""What a labeller has decided, in a folder of JSON Lines files. Each file is replaced whole, or not at all."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, get_args

from filelock import Timeout

from bertcl.core.errors import DataError
from bertcl.core.example import NO_OPINION, Example
from bertcl.core.locks import if_stale, lock_of
from bertcl.core.review import HARMS, TRAITS, Review
from bertcl.data.annotations import trait_of
from bertcl.output.files import atomic
from bertcl.output.writers import to_json

Pile = Literal["train", "test", "skipped", "undone"]

_FIELDS = ("text", "aspect", "label", "start", "end", "opinion", "opinion_start", "opinion_end")


@dataclass(frozen=True)
class Mark:
    """An opinion in a review: the place of its words, its label, and the place of its aspect if it names one."""

    start: int
    end: int
    label: str
    aspect_start: int | None = None
    aspect_end: int | None = None
    trait: str | None = None
    """One of `TRAITS`, or None if the labeller was not asked."""

    def fits(self, text: str) -> bool:
        places = [(self.start, self.end), (self.aspect_start, self.aspect_end)]
        return self.trait in (None, *TRAITS) and all(
            start is not None and end is not None and 0 <= start < end <= len(text) and text[start:end].strip()
            for start, end in places
            if (start, end) != (None, None)
        )

    def contradicts(self, other: "Mark") -> bool:
        return self.label != other.label and self.start < other.end and other.start < self.end

    def example(self, text: str) -> Example:
        aspect = "" if self.aspect_start is None else text[self.aspect_start : self.aspect_end]
        row = Example(text, aspect, self.label, self.aspect_start, self.aspect_end, trait=self.trait)
        return replace(row, opinion=text[self.start : self.end], opinion_start=self.start, opinion_end=self.end)


def marks_of(analysis: Review) -> tuple[Mark, ...]:
    return tuple(
        Mark(each.start, each.end, each.label, each.aspect_start, each.aspect_end, each.trait)
        for each in analysis.opinions
    )


@dataclass(frozen=True)
class Decision:
    text: str
    pile: Pile
    marks: tuple[Mark, ...] | None
    """None if the review was skipped."""
    number: int
    """Its place in the order of all the decisions, for `undo`."""

    @property
    def examples(self) -> list[Example]:
        return [mark.example(self.text) for mark in self.marks or ()] or [Example(self.text, "", NO_OPINION)]

    @cached_property
    def lines(self) -> str:
        rows = [
            {name: getattr(example, name) for name in _FIELDS} | _trait_cells(example.trait)
            for example in self.examples
        ]
        rows = [{"text": self.text}] if self.marks is None else rows
        marks = {"decided": self.number} | ({"for_testing": True} if self.pile == "test" else {})
        return "".join(to_json(row | marks) + "\n" for row in rows)


class Decisions:
    """Holds the folder until it is closed, since two writers would each drop the other's decisions."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._lock = lock_of(folder)
            self._lock.acquire()
        except Timeout:
            raise DataError(
                f"{folder} is being labelled already. Use that page, or stop it first.{if_stale(folder)}"
            ) from None
        except OSError as error:
            raise DataError(f"Cannot keep labels in {folder}: {error.strerror}. Name another with --out.") from error
        try:
            found = [decision for pile in get_args(Pile) for decision in _read(self.path(pile), pile)]
        except BaseException:
            self.close()
            raise
        latest = {decision.text: decision for decision in sorted(found, key=lambda each: each.number)}
        self._by_text = dict(sorted(latest.items(), key=lambda pair: pair[1].number))

    def __contains__(self, text: str) -> bool:
        """Whether the review has a decision that stands."""
        return text in self._by_text and self._by_text[text].pile != "undone"

    def __iter__(self) -> Iterator[Decision]:
        """In the order in which they were made or undone."""
        return iter(self._by_text.values())

    def path(self, pile: Pile) -> Path:
        return self.folder / f"{pile}.jsonl"

    def pile(self, pile: Pile) -> list[Decision]:
        return [decision for decision in self._by_text.values() if decision.pile == pile]

    def put(self, text: str, pile: Pile, marks: tuple[Mark, ...] | None) -> None:
        """A review that moves is added to its new file first. After a kill, the higher number says where it is."""
        others = dict(self._by_text)
        old, number = others.pop(text, None), 1 + max((decision.number for decision in self), default=0)
        self._save(pile, others | {text: Decision(text, pile, marks, number)})
        if old and old.pile != pile:
            self._save(old.pile, self._by_text)

    def close(self) -> None:
        self._lock.release()

    def _save(self, pile: Pile, decisions: dict[str, Decision]) -> None:
        with atomic(self.path(pile)) as partial:
            partial.write_bytes("".join(each.lines for each in decisions.values() if each.pile == pile).encode())
        self._by_text = decisions


def _trait_cells(trait: str | None) -> dict[str, Any]:
    return {"request": trait == "request", "harm": trait if trait in HARMS else None} if trait else {}


def _read(path: Path, pile: Pile) -> Iterator[Decision]:
    marks: dict[tuple[str, int], list[Mark]] = {}
    labelled = set()
    for number, line in enumerate(path.read_bytes().splitlines() if path.exists() else (), 1):
        try:
            if line.strip():
                row = json.loads(line)
                marks.setdefault((row["text"], int(row["decided"])), []).extend(_marks(row))
                labelled.update([row["text"]] if "label" in row else [])
        except (ValueError, KeyError, TypeError) as error:
            raise DataError(
                f"Line {number} of {path} is not a decision as `bertcl label` writes it. "
                "Mend or delete the line, or name another folder with --out."
            ) from error
    for (text, decided), found in marks.items():
        yield Decision(text, pile, tuple(found) if text in labelled else None, decided)


def _marks(row: dict[str, Any]) -> list[Mark]:
    if row.get("label", NO_OPINION) == NO_OPINION:
        return []
    mark = Mark(row["opinion_start"], row["opinion_end"], row["label"], row["start"], row["end"], trait_of(row))
    example = mark.example(row["text"])
    if not mark.fits(row["text"]) or (example.opinion, example.aspect) != (row["opinion"], row["aspect"]):
        raise ValueError("the offsets miss the words")
    return [mark]
