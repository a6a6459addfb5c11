"""How a file of whole reviews is read, to be shown before any model answers it."""

from contextlib import suppress
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any, Unpack

from bertcl.data.labels import is_polarity, spell
from bertcl.data.layout import AspectLayout
from bertcl.data.options import ReadOptions
from bertcl.data.parts import PLACEHOLDER
from bertcl.data.reading import review_records
from bertcl.data.record import Reading
from bertcl.data.spans import squeeze
from bertcl.errors import DataError

_FIRST = 5


@dataclass(frozen=True)
class ReviewsInfo:
    format: str
    encoding: str | None
    columns: tuple[str, ...]  # all that the table has
    text_columns: tuple[str, ...]  # those that make up a review
    unread: tuple[str, ...]  # other columns of prose
    rows: int
    empty: int  # rows with no text, or only fillers
    broken: int  # rows that cannot be read for another reason
    duplicates: int  # reviews that repeat an earlier one, case and spaces aside
    first: tuple[str, ...]
    has_aspects: bool  # the file surely marks aspects too, so `read` and `stream` take it
    roles: dict[str, str]  # the columns that they would read
    notes: tuple[str, ...]


def describe_reviews(source: Any, **options: Unpack[ReadOptions]) -> ReviewsInfo:
    """What `stream_texts` makes of a source, from one pass over it."""
    reading, has_aspects = Reading(options, texts_only=True), False
    rows = empty = broken = 0
    first: list[str] = []
    seen: set[bytes] = set()
    for record in review_records(source, reading):
        rows += 1
        has_aspects |= bool(record.opinions)
        if (fault := record.fault()) in ("empty text", PLACEHOLDER):
            empty += 1
        elif fault:
            broken += 1
        else:
            seen.add(blake2b(squeeze(record.text).encode(), digest_size=8).digest())
            first += [record.text] * (len(first) < _FIRST)
    roles = _aspect_roles(reading)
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
        has_aspects=has_aspects or bool(roles),
        roles=roles,
        notes=tuple(reading.notes),
    )


def _aspect_roles(read: Reading) -> dict[str, str]:
    reading = Reading(read.options)
    with suppress(DataError):
        layout = AspectLayout(read.names, read.sample, reading)
        opinions = (opinion for cells in read.sample for opinion in layout.record(0, cells).opinions)
        if not reading.may_be_reviews and any(_is_term(opinion.aspect) for opinion in opinions):
            return reading.columns
    return {}


def _is_term(aspect: str) -> bool:
    """A column named "target" may hold the class of a whole review."""
    return any(map(str.isalpha, aspect)) and not is_polarity(spell(aspect))
