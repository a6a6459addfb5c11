"""Find the header in rows of cells, as CSV files and workbooks hold them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from typing import Any

from bertcl.core.errors import DataError
from bertcl.data import headings
from bertcl.data.cells import cell_text
from bertcl.data.columns import FOR_REVIEWS, header_score, listed, numbers_given, unique_names
from bertcl.data.labels import is_polarity, spell
from bertcl.data.layout import GAP, TableRow
from bertcl.data.options import ReadOptions
from bertcl.data.record import Reading
from bertcl.data.spans import squeeze

GridRow = tuple[int, Sequence[Any], str | None]  # line, cells, and what is wrong with the row as a whole
Head = Sequence[Sequence[str]]  # the first rows that are not blank, as text

HEAD_ROWS = 50
_FULL_TITLE_ROWS = 3  # Such as "Exported, 2024". Any more that are as wide as the table are its rows.
_NUMERIC = re.compile(r"\W*\d[\d\W]*")  # a number or a date


def named_rows(rows: Iterator[GridRow], reading: Reading) -> tuple[list[str], Iterator[TableRow]]:
    """The names of the columns, and the rows under the header."""
    taken = list(islice(rows, 20 * HEAD_ROWS))
    if not (head := head_of(taken)):
        raise DataError("there are no rows.")
    lines = [line for line, cells, _ in taken if not _is_blank(cells)]
    names, header, start = unique_names([""] * usual_width(head)), [], 0
    if (index := _header_index(head, reading)) is not None:
        end = index + 1
        while end < len(head) and _continues_header(head[index], head[end]):
            end += 1
        names, start = _names(head[index:end], reading), lines[end - 1]
        header = [cells for line, cells, _ in taken if lines[index] <= line <= start]
        if index:
            reading.notes.append(f"In {reading.name}, what stands above line {lines[index]} was taken as a title.")
    width = max(len(names), usual_width(head))

    def named(line: int, cells: Sequence[Any], problem: str | None) -> TableRow:
        if _is_blank(cells) or cells in header:  # Joined exports repeat their header.
            return line, {}, GAP
        # Blank cells at the end are harmless only if the other rows have them too: an empty last column may have moved.
        if len(cells) > len(names) and (len(cells) > width or not _is_blank(cells[len(names) :])):
            problem = problem or "more cells than the header has: a text may hold the delimiter without quotes"
        return line, dict(zip(names, cells, strict=False)), problem

    return names, (named(*row) for row in chain(taken, rows) if row[0] > start)


def head_of(rows: Iterable[GridRow]) -> Head:
    return list(islice((list(map(cell_text, cells)) for _, cells, _ in rows if not _is_blank(cells)), HEAD_ROWS))


def best_header(rows: Head, options: ReadOptions) -> tuple[int, int]:
    """The score and the index of the row with the most known names, of those that have only a title above them."""
    widest, full_rows, best = max(map(_filled, rows), default=0), 0, (0, 0)
    for index, row in enumerate(rows):
        score = header_score(row, options)
        # One known word is a header only at the top of the table: it could be a title, or a review of one word.
        if score == 1 and (_has_data(row) or any(_filled(above) >= _filled(row) for above in rows[:index])):
            score = 0
        is_full = _filled(row) == widest or _filled(row) > max(2, widest / 2)
        if score > best[0] or (score and is_full and score == best[0]):
            best = score, index
        full_rows += is_full
        if (score and is_full) or full_rows > _FULL_TITLE_ROWS:
            break
    return best


def usual_width(rows: Head) -> int:
    widths = [len(row) for row in rows]
    return max(widths, key=lambda width: (widths.count(width), width), default=0)


def is_numeric(cells: Sequence[str]) -> bool:
    return 2 * sum(bool(_NUMERIC.fullmatch(cell)) for cell in cells) > len(cells)


def _header_index(rows: Head, reading: Reading) -> int | None:
    options = reading.options
    if options.get("header") is False:
        return None
    for index in range(min(5, len(rows) - 1)):
        if _continues_header(rows[index], rows[index + 1]):
            return index
    score, index = best_header(rows, options)
    if score:
        return index
    unknown = _unknown_header(rows)
    if options.get("header") or (options.get("text") is not None and not numbers_given(options)):
        return unknown or 0
    if numbers_given(options) or (reading.texts_only and (unknown is not None or usual_width(rows) == 1)):
        return unknown
    reading.names = unique_names([""] * usual_width(rows) if unknown is None else rows[unknown])  # to choose from
    if unknown is None:
        advice = f"If that is a header, add --header. If not, this looks right: --no-header {_suggested_options(rows)}"
    else:
        advice = "Give the columns by name or number with --text-column, --aspect-column and --label-column."
    hint = "" if reading.texts_only else f"\n{FOR_REVIEWS}"
    raise DataError(f"no row is known to name the columns. The first is {listed(rows[unknown or 0])}. {advice}{hint}")


def _unknown_header(rows: Head) -> int | None:
    """The row that reads like headings although none of them is known: the first full one, or else half full."""
    widest = max(map(_filled, rows))
    for least in widest, max(2, widest / 2):
        index = next((at for at, row in enumerate(rows) if _filled(row) >= least), None)
        if index is not None and _heads(rows[index:]):
            return index
    return None


def _heads(rows: Head) -> bool:
    """Whether the first row is unlike those under it. In doubt it is not, since a review must not be lost."""
    columns = [(top.strip(), below) for top, *below in zip_longest(*rows, fillvalue="") if top.strip()]
    if len(columns) == 1:
        return headings.is_surely_a_heading(columns[0][0])
    if any(_NUMERIC.fullmatch(top) or is_polarity(spell(top)) for top, _ in columns):
        return False
    is_like_data = any(top in below or (top.count(" ") > 3 and not top.endswith(("?", ":"))) for top, below in columns)
    return any(is_numeric(below) for _, below in columns) or not (is_like_data or _has_data(rows[0]))


def _has_data(row: Sequence[str]) -> bool:
    """Whether any cell is a sentence, a label or a small number."""
    return any(
        (cell.endswith((".", "!", "。")) and cell.count(" ") > 2) or is_polarity(spell(cell)) or cell.isdecimal()
        for cell in map(str.strip, row)
    )


def _continues_header(header: Sequence[str], row: Sequence[str]) -> bool:
    """Under its header, Qualtrics writes the questions and their ids, and SurveyMonkey the kinds of answer."""
    cells = [cell.strip() for cell in row]
    is_survey_monkey = "Open-Ended Response" in cells or ("Response" in cells and not cells[0])
    is_qualtrics = "responseid" in map(squeeze, cells) and bool({"responseid", "v1"} & set(map(squeeze, header)))
    return is_survey_monkey or is_qualtrics or any(cell.startswith('{"ImportId"') for cell in cells)


def _names(rows: Head, reading: Reading) -> list[str]:
    """The columns' names. A second row may say what a code such as Q2 asks, or name a part of a question."""
    top, under = rows[0], [*(rows[1] if len(rows) > 1 else ()), *[""] * len(rows[0])]
    names = unique_names([name if name.strip() else below for name, below in zip(top, under, strict=False)])
    pairs = zip(names, under, strict=False)
    reading.questions = {
        name: below for name, below in pairs if below.strip() not in ("", "Open-Ended Response", "Response")
    }
    return names


def _suggested_options(rows: Head) -> str:
    """The options that a table with unknown columns probably needs, judging by its cells."""
    width = usual_width(rows)
    rows = [row for row in rows if len(row) == width]
    text = max(range(width), key=lambda index: sum(len(row[index]) for row in rows))
    tests = {
        "aspect": lambda cell, row: len(cell) > 1 and not cell.isdigit() and cell.lower() in row[text].lower(),
        "label": lambda cell, row: is_polarity(spell(cell)),
        "start": lambda cell, row: re.fullmatch(r"\d+:\d+", cell),
    }
    found = {"text": text}
    for role, test in tests.items():
        for index in range(width):
            if index not in found.values() and sum(bool(test(row[index], row)) for row in rows) >= len(rows) / 2:
                found.setdefault(role, index)
    return " ".join(f"--{role}-column {index + 1}" for role, index in found.items())


def _is_blank(cells: Sequence[Any]) -> bool:
    return all(isinstance(cell, str) and not cell.strip() for cell in cells)


def _filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)
