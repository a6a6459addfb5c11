"""The ways in: a whole table for learning, a stream of rows for predicting, and a strict list for the library."""

import os
from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Mapping
from typing import Any, Unpack

from bertcl.core import arguments
from bertcl.core.errors import DataError, log, warn
from bertcl.core.example import Example
from bertcl.core.paths import expanded
from bertcl.core.review import InputRow, Review
from bertcl.data.customers import COMPANY, REPEATED
from bertcl.data.formats import file_records, objects
from bertcl.data.labels import Labels, spell
from bertcl.data.options import ReadOptions
from bertcl.data.record import Annotation, Reading, Record
from bertcl.data.spans import squeeze, tidy
from bertcl.data.table import Table, collect


def read(source: Any, **options: Unpack[ReadOptions]) -> Table:
    """Read a file (`"-"` is standard input), a list of dicts, tuples or examples, a data frame or a dataset.

    The format, the encoding and the columns are found from the content. `text=`, `aspect=`, `label=` and the other
    `ReadOptions` settle what the content leaves open.
    """
    if not isinstance(options.get("labels") or {}, Mapping):
        raise DataError('`labels` maps the labels in the file to new ones, as in {"0": "negative", "1": "positive"}.')
    if isinstance(source, Table):
        if options:
            raise DataError("This table has already been read. Give the options with the file that it came from.")
        return source
    reading = Reading(options)
    return collect(_records(source, reading), reading)


def stream(source: Any, *, notes: list[str] | None = None, **options: Unpack[ReadOptions]) -> Iterator[InputRow]:
    """One `InputRow` for each row of a table, or each annotation of an annotated file. The text is never altered.

    What the user should be told, such as a guessed encoding, is appended to `notes` by the time of the last row.
    """
    return aspect_rows(source, Reading(options, notes=[] if notes is None else notes))


def stream_texts(source: Any, *, notes: list[str] | None = None, **options: Unpack[ReadOptions]) -> Iterator[Review]:
    """One `Review` for each row of a table, line of plain text or sentence of an annotated file.

    A review that a table holds in several columns, such as a title, pros and cons, is joined into one text.
    """
    return reviews(source, Reading(options, texts_only=True, notes=[] if notes is None else notes))


def aspect_rows(source: Any, reading: Reading) -> Iterator[InputRow]:
    labels = Labels(reading.options)
    for record in _records(source, reading):
        is_row = not reading.is_annotated
        for opinion in record.opinions or ([Annotation()] if is_row or record.problem else []):
            label, fault = labels(opinion.label), record.fault(opinion)
            example = None if fault else opinion.example(record.text, label)
            own = {"label": label, "start": opinion.start, "end": opinion.end, "category": opinion.category}
            columns = record.columns | {name: cell for name, cell in own.items() if cell is not None and not is_row}
            yield InputRow(record.line, example, fault, columns, record.text, opinion.aspect)


def reviews(source: Any, reading: Reading) -> Generator[Review, None, None]:
    row, previous, problems = 0, None, Counter[str | None]()
    for record in _records(source, reading):
        if reading.format in ("placeholder", "inline"):  # They repeat a sentence for each aspect, spaced differently.
            if (sentence := squeeze(record.text)) == previous:
                continue
            previous = sentence
        row += 1 + record.gap
        problems[record.problem] += 1
        reading.has_aspects |= bool(record.opinions)
        yield Review(record.text, row=row, columns=record.columns, parts=record.parts, error=record.fault())
    for reason in filter(problems.get, (REPEATED, COMPANY)):
        reading.notes.append(f"Left out of {reading.name}: {problems[reason]:,} × {reason}. --every-row keeps them.")


def as_examples(items: Any) -> list[Example]:
    """Exactly one example for each item, in order, or a `DataError` that names the first item that is not one."""
    if isinstance(items, list) and all(isinstance(item, InputRow) and item.example for item in items):
        return [tidy(item.example) for item in items]  # `stream` has checked them.
    examples = []
    for record in objects.records(items, Reading({}, is_strict=True)):
        opinion, *more = record.opinions or [Annotation()]
        if fault := record.fault(opinion) or ("more than one aspect" if more else None):
            raise DataError(
                f"Item {record.line} cannot be used: {fault}. Each item needs a text and an aspect, "
                'as in [("The lens is sharp.", "lens")].'
            )
        examples.append(opinion.example(record.text, spell(opinion.label)))
    return examples


def _records(source: Any, reading: Reading) -> Iterator[Record]:
    if isinstance(reading.options.get("categories"), str):
        raise DataError('`categories` is a list of columns, as in ["delivery", "price"].')
    if unknown := reading.options.keys() - ReadOptions.__annotations__.keys():
        raise TypeError(
            f"Unknown reading option {min(unknown)!r}. Choose from {', '.join(ReadOptions.__annotations__)}."
        )
    if isinstance(source, str | os.PathLike):
        return file_records(os.fsdecode(source), reading)
    return objects.records(source, reading)


def as_reviews(given: str | os.PathLike[str] | Iterable[str | Review]) -> list[Review]:
    """A path is read, and gives a review for each row. A string is always a review."""
    if isinstance(given, os.PathLike):
        notes: list[str] = []
        found = list(stream_texts(given, notes=notes))
        tell_notes(notes)
        return found
    if isinstance(given, str) and os.path.isfile(expanded(given)):  # noqa: PTH113 (Path.is_file raises on a long text)
        warn(f"{given!r} is analysed as a review, but it names a file. To read that, give Path({given!r}).")
    return [Review(each) if isinstance(each, str) else each for each in arguments.texts(given, Review)]


def tell_notes(notes: Iterable[str]) -> None:
    for note in dict.fromkeys(notes):
        log.info("Note: %s", note)
