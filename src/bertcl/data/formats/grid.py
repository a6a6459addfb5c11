"""Find the header in rows of cells, as CSV files and workbooks hold them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from bertcl.data.columns import header_score, listed, looks_like_data, numbers_given, suggest_options, unique_names
from bertcl.data.layout import TableRow, cell_text, table_records
from bertcl.data.options import ReadOptions
from bertcl.data.record import Reading, Record
from bertcl.errors import DataError

GridRow = tuple[int, Sequence[Any], str | None]  # line, cells, and what is wrong with the row as a whole

HEAD_ROWS = 50


def grid_records(rows: Iterable[GridRow], reading: Reading) -> Iterator[Record]:
    rows = (row for row in rows if not is_blank(row[1]))
    head = list(islice(rows, HEAD_ROWS))
    if not head:
        raise DataError("there are no rows.")
    cells = [[cell_text(cell) for cell in row] for _, row, _ in head]
    index = _header_index(cells, reading.options)
    if index is None:
        names, first = unique_names([""] * usual_width(cells)), 0
    else:
        names, first = unique_names(cells[index]), index + 1
        if index:
            reading.notes.append(f"The header is on line {head[index][0]}. What stands above it was taken as a title.")
    header = [] if index is None else head[index][1]
    body = (row for row in chain(head[first:], rows) if row[1] != header)  # joined exports repeat their header
    width = max(len(names), usual_width(cells))
    yield from table_records((_named(row, names, width) for row in body), reading, names)


def best_header(rows: Sequence[Sequence[str]], options: ReadOptions) -> tuple[int, int]:
    """The score and the index of the row that reads most like a header."""
    width = usual_width(rows)
    scores = [header_score(row, options) for row in rows]
    for index, row in enumerate(rows):
        # One known word is a header only at the top of the table: it could be a title, or a review of one word.
        is_top = not index or (width > 1 and all(_filled(above) < _filled(row) for above in rows[:index]))
        is_prose = any(cell.rstrip().endswith((".", "!", "。")) and cell.count(" ") > 2 for cell in row)
        if scores[index] == 1 and (is_prose or not is_top):
            scores[index] = 0
    ranks = [(score, _filled(row) > 1) for score, row in zip(scores, rows, strict=True)]
    index = ranks.index(max(ranks)) if rows else 0
    return max(scores, default=0), index


def usual_width(rows: Sequence[Sequence[str]]) -> int:
    widths = [len(row) for row in rows]
    return max(widths, key=lambda width: (widths.count(width), width), default=0)


def is_blank(cells: Sequence[Any]) -> bool:
    return not any(not isinstance(cell, str) or cell.strip() for cell in cells)


def _header_index(rows: Sequence[Sequence[str]], options: ReadOptions) -> int | None:
    header = options.get("header")
    if header is False:
        return None
    score, index = best_header(rows, options)
    if score > 1 or (score and not looks_like_data(rows[index])):
        return index
    if header or (options.get("text") is not None and not numbers_given(options)):
        return 0
    if numbers_given(options):
        return None if looks_like_data(rows[0]) else 0
    if looks_like_data(rows[0]):
        raise DataError(
            "the table seems to have no header. Give the columns by number with --text-column, --aspect-column and "
            f"--label-column. This looks right: --no-header {suggest_options(rows)}"
        )
    raise DataError(
        f"no row names the columns text, aspect and label. The first is {listed(rows[0])}. Give the columns by name "
        "or number with --text-column, --aspect-column and --label-column, and add --no-header if there is none. "
        "If this is not a table, name its --format: `lines` is one review a line."
    )


def _named(row: GridRow, names: Sequence[str], width: int) -> TableRow:
    line, cells, problem = row
    # Blank cells at the end are harmless only if the other rows have them too: an empty last column may have moved.
    if len(cells) > width or not is_blank(cells[len(names) :]):
        problem = problem or "more cells than the header has: a text may hold the delimiter without quotes"
    return line, dict(zip(names, cells, strict=False)), problem


def _filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)
