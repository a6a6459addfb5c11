"""How a file of whole reviews is read, to be shown before any model answers it."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Unpack

from bertcl.core.errors import DataError
from bertcl.data.customers import COMPANY, REPEATED
from bertcl.data.layout import AspectLayout
from bertcl.data.options import ReadOptions
from bertcl.data.parts import PLACEHOLDER
from bertcl.data.reading import reviews
from bertcl.data.record import Reading
from bertcl.data.spans import squeeze

_FIRST = 5


@dataclass(frozen=True)
class ReviewsInfo:
    format: str
    encoding: str | None
    columns: tuple[str, ...]  # all that the table has
    text_columns: tuple[str, ...]  # those that make up a review
    unread: tuple[str, ...]  # other columns of prose
    rows: int
    empty: int  # rows with no text, or only fillers or the company's words
    broken: int  # rows that cannot be read for another reason
    duplicates: int  # reviews that repeat an earlier one, case and spaces aside
    first: tuple[str, ...]
    has_aspects: bool  # the file surely marks aspects too, so `read` and `stream` take it
    roles: dict[str, str]  # the columns that they would read
    notes: tuple[str, ...]


def describe_reviews(source: Any, **options: Unpack[ReadOptions]) -> ReviewsInfo:
    """What `stream_texts` makes of a source, from one pass over it."""
    reading = Reading(options, texts_only=True)
    rows = empty = broken = 0
    first: list[str] = []
    seen: set[int] = set()
    for review in reviews(source, reading):
        rows += 1
        if review.error in ("empty text", PLACEHOLDER, COMPANY):
            empty += 1
        elif review.error:
            broken += review.error != REPEATED
        else:
            seen.add(hash(squeeze(review.text)))
            first += [review.text] * (len(first) < _FIRST)
    roles = aspect_roles(reading)
    return ReviewsInfo(
        format=reading.format,
        encoding=reading.encoding,
        columns=tuple(reading.names),
        text_columns=tuple(reading.text_columns),
        unread=tuple(reading.unread),
        rows=rows,
        empty=empty,
        broken=broken,
        duplicates=rows - empty - broken - len(seen),
        first=tuple(first),
        has_aspects=reading.has_aspects or bool(roles),
        roles=roles,
        notes=tuple(dict.fromkeys(reading.notes)),
    )


def aspect_roles(read: Reading) -> dict[str, str]:
    """The columns of a table of reviews that would be read for its aspects, if it surely has any."""
    reading = Reading(read.options)
    with suppress(DataError):
        layout = AspectLayout(read.names, read.sample, reading)
        if not reading.may_be_reviews and any(layout.record(0, cells).opinions for cells in read.sample):
            return reading.columns
    return {}
