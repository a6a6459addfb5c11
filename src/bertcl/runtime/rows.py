"""The encoder's inputs, and how they are grouped."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Encoding:
    """One input of the encoder. Its features are the mean of each of `reads`, or every token if there are none."""

    ids: Sequence[int]
    second_segment: int
    reads: tuple[range, ...] = ()


def alike(rows: Sequence[Encoding]) -> list[list[int]]:
    """The numbers of the rows, with those that differ only in their reads together."""
    groups: dict[tuple[int, ...], list[int]] = {}
    for number, row in enumerate(rows):
        groups.setdefault((row.second_segment, *row.ids) if row.reads else (number,), []).append(number)
    return list(groups.values())


def merged(rows: Sequence[Encoding], group: Sequence[int]) -> Encoding:
    """One row with the reads of a group from `alike`, so that one pass answers for all of them."""
    first = rows[group[0]]
    return Encoding(first.ids, first.second_segment, tuple(read for number in group for read in rows[number].reads))


def chunks(rows: Sequence[Encoding], tokens: int = 1024) -> Iterator[slice]:
    """Runs of rows that are small enough to stay in the processor's cache, and bound the memory of a long input."""
    start = size = 0
    for index, row in enumerate(rows):
        if size and size + len(row.ids) > tokens:
            yield slice(start, index)
            start, size = index, 0
        size += len(row.ids)
    if size:
        yield slice(start, len(rows))
