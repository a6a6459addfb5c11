"""Find the header in rows of cells, as CSV files and workbooks hold them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from typing import Any

from bertcl.data import headings
from bertcl.data.cells import cell_text
from bertcl.data.columns import (
    FOR_REVIEWS,
    header_score,
    listed,
    looks_like_data,
    numbers_given,
    suggest_options,
    unique_names,
)
from bertcl.data.layout import TableRow, table_records
from bertcl.data.options import ReadOptions
from bertcl.data.record import Reading, Record
from bertcl.data.spans import squeeze
from bertcl.errors import DataError

GridRow = tuple[int, Sequence[Any], str | None]  # line, cells, and what is wrong with the row as a whole

HEAD_ROWS = 50
_NUMERIC = re.compile(r"\W*\d[\d\W]*")  # a number or a date


def grid_records(rows: Iterable[GridRow], reading: Reading) -> Iterator[Record]:
    rows = (row for row in rows if not is_blank(row[1]))
    head = list(islice(rows, HEAD_ROWS))
    if not head:
        raise DataError("there are no rows.")
    cells = [[cell_text(cell) for cell in row] for _, row, _ in head]
    reading.names = unique_names(cells[0])  # to offer, if no header is found
    index = _header_index(cells, reading)
    if index is None:
        names, index, first = unique_names([""] * usual_width(cells)), 0, 0
    else:
        first = index + 1
        while first < len(cells) and _continues_header(cells[index], cells[first]):
            first += 1
        names = _names(cells[index:first], reading)
        if index:
            reading.notes.append(f"The header is on line {head[index][0]}. What stands above it was taken as a title.")
    header = [row for _, row, _ in head[index:first]]
    body = (row for row in chain(head[first:], rows) if row[1] not in header)  # joined exports repeat their header
    width = max(len(names), usual_width(cells))
    yield from table_records((_named(row, names, width) for row in body), reading, names)


def best_header(rows: Sequence[Sequence[str]], options: ReadOptions) -> tuple[int, int]:
    """The score and the index of the row that reads most like a header."""
    width = usual_width(rows)
    scores = [header_score(row, options) for row in rows]
    for index, row in enumerate(rows):
        # One known word is a header only at the top of the table: it could be a title, or a review of one word.
        is_top = not index or (width > 1 and all(_filled(above) < _filled(row) for above in rows[:index]))
        is_prose = any(map(_is_sentence, row))
        if scores[index] == 1 and (is_prose or not is_top):
            scores[index] = 0
    ranks = [(score, _filled(row) > 1) for score, row in zip(scores, rows, strict=True)]
    index = ranks.index(max(ranks)) if rows else 0
    return max(scores, default=0), index


def usual_width(rows: Sequence[Sequence[str]]) -> int:
    widths = [len(row) for row in rows]
    return max(widths, key=lambda width: (widths.count(width), width), default=0)


def is_blank(cells: Sequence[Any]) -> bool:
    return all(isinstance(cell, str) and not cell.strip() for cell in cells)


def unknown_header(rows: Sequence[Sequence[str]]) -> int | None:
    """The row that reads like headings although none of them is known: the first full one, or else half full."""
    widest = max(map(_filled, rows), default=0)
    for least in widest, max(2, widest / 2):
        index = next((at for at, row in enumerate(rows) if _filled(row) >= least), None)
        if index is not None and _heads(rows[index:]):
            return index
    return None


def _heads(rows: Sequence[Sequence[str]]) -> bool:
    """Whether the first row is unlike those under it."""
    columns = [(top.strip(), below) for top, *below in zip_longest(*rows, fillvalue="") if top.strip()]
    if not columns or looks_like_data(rows[0]) or any(_NUMERIC.fullmatch(top) for top, _ in columns):
        return False
    if len(columns) == 1:
        name = columns[0][0]
        return (
            " " not in name or name.endswith(("?", "？", ":")) or (name.count(" ") < 3 and headings.names_review(name))
        )
    tops_numbers = any(2 * sum(bool(_NUMERIC.fullmatch(cell)) for cell in below) > len(below) for _, below in columns)
    return tops_numbers or not any(_is_sentence(top) or top in below for top, below in columns)


def _is_sentence(cell: str) -> bool:
    return cell.rstrip().endswith((".", "!", "。")) and cell.count(" ") > 2


def _continues_header(header: Sequence[str], row: Sequence[str]) -> bool:
    """Under its header, Qualtrics writes the questions and their ids, and SurveyMonkey the kinds of answer."""
    cells = [cell.strip() for cell in row]
    is_survey_monkey = "Open-Ended Response" in cells or ("Response" in cells and not cells[0])
    is_qualtrics = "responseid" in map(squeeze, cells) and bool({"responseid", "v1"} & set(map(squeeze, header)))
    return is_survey_monkey or is_qualtrics or any(cell.startswith('{"ImportId"') for cell in cells)


def _names(rows: Sequence[Sequence[str]], reading: Reading) -> list[str]:
    """The columns' names. A second row may say what a code such as Q2 asks, or name a part of a question."""
    top, under = rows[0], [*(rows[1] if len(rows) > 1 else ()), *[""] * len(rows[0])]
    names = unique_names([name if name.strip() else below for name, below in zip(top, under, strict=False)])
    pairs = zip(names, under, strict=False)
    reading.questions = {
        name: below for name, below in pairs if below.strip() not in ("", "Open-Ended Response", "Response")
    }
    return names


def _header_index(rows: Sequence[Sequence[str]], reading: Reading) -> int | None:
    options = reading.options
    header = options.get("header")
    if header is False:
        return None
    if (
        survey := next((at for at in range(min(5, len(rows) - 1)) if _continues_header(rows[at], rows[at + 1])), None)
    ) is not None:
        return survey
    score, index = best_header(rows, options)
    if score > 1 or (score and not looks_like_data(rows[index])):
        return index
    if header or (options.get("text") is not None and not numbers_given(options)):
        return 0
    if reading.texts_only and not numbers_given(options) and (unknown := unknown_header(rows)) is not None:
        return unknown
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
        "If this is not a table, name its --format: `lines` is one review a line. "
        f"{'' if reading.texts_only else FOR_REVIEWS}".rstrip()
    )


def _named(row: GridRow, names: Sequence[str], width: int) -> TableRow:
    line, cells, problem = row
    # Blank cells at the end are harmless only if the other rows have them too: an empty last column may have moved.
    if len(cells) > len(names) and (len(cells) > width or not is_blank(cells[len(names) :])):
        problem = problem or "more cells than the header has: a text may hold the delimiter without quotes"
    return line, dict(zip(names, cells, strict=False)), problem


def _filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)
