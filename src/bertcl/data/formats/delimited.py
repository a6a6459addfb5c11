"""CSV and TSV with any common delimiter, and plain text with one review a line."""

import csv
import io
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from bertcl.core.formulas import restore
from bertcl.data import limits
from bertcl.data.formats.grid import (
    HEAD_ROWS,
    GridRow,
    best_header,
    grid_records,
    is_blank,
    unknown_header,
    usual_width,
)
from bertcl.data.record import Reading, Record
from bertcl.data.source import Text
from bertcl.errors import DataError

_DELIMITERS = ("\t", ";", ",", "|")
_MOST_READS = 5  # of each line, on average: recovering from stray quotes must not take quadratic time


def records(text: Text, reading: Reading) -> Iterator[Record]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE))
    options = reading.options
    given = options.get("delimiter")
    given = "\t" if given in ("tab", "\\t") else given
    if given is not None and (len(given) != 1 or given in '"\r\n'):
        raise DataError(f"--delimiter takes one character or the word tab, not {given!r}.")

    heads = {delimiter: _head(text.head, delimiter) for delimiter in ([given] if given else _DELIMITERS)}
    headers = {delimiter: best_header(rows, options) for delimiter, rows in heads.items()}
    delimiter = max(heads, key=lambda candidate: (headers[candidate][0], _regularity(heads[candidate])))
    rows, (score, index) = heads[delimiter], headers[delimiter]
    if _is_plain_text(reading, score, rows[index] if rows else [], rows):
        reading.format = "lines"
        if _regularity(rows) == len(rows) > 1:
            reading.notes.append("Each line was read as one text. If this is a table, pass --text-column.")
        return plain_lines(text, reading)

    width = len(rows[index]) if score else usual_width(rows)
    padded = bool(score) and width > 1 and all(cell.startswith(" ") for cell in rows[index][1:])
    return grid_records(_rows(text.lines(), delimiter if width > 1 else given or ",", width, padded), reading)


def plain_lines(text: Text, reading: Reading) -> Iterator[Record]:
    return (Record(number, line) for number, line in text.filled_lines())


def _is_plain_text(reading: Reading, score: int, header: list[str], rows: list[list[str]]) -> bool:
    if not reading.texts_only or reading.name.lower().endswith((".csv", ".tsv")) or score > 1:
        return False
    if any(reading.options.get(option) is not None for option in ("text", "header", "delimiter", "format")):
        return False
    if score:
        return len(header) not in (1, usual_width(rows))
    # Sentences put a space after their commas, and seldom have as many of them in each line.
    is_grid = len(rows) > 1 and _regularity(rows) >= 0.9 * len(rows) and (index := unknown_header(rows)) is not None
    return not is_grid or any(cell.startswith(" ") for cell in rows[index or 0])


def _head(head: str, delimiter: str) -> list[list[str]]:
    lines = islice(enumerate(io.StringIO(head, newline=""), 1), 20 * HEAD_ROWS)
    filled = (list(cells) for _, cells, _ in _rows(lines, delimiter, 0, False) if not is_blank(cells))
    return list(islice(filled, HEAD_ROWS))


def _regularity(rows: list[list[str]]) -> int:
    width = usual_width(rows)
    return sum(len(row) == width for row in rows) if width > 1 else 0


def _rows(lines: Iterator[tuple[int, str]], delimiter: str, width: int, padded: bool) -> Iterator[GridRow]:
    """Parse strictly, so that a quote that never closes costs its own line and does not swallow the rest."""
    taken: list[tuple[int, str]] = []
    returned: deque[tuple[int, str]] = deque()

    def feed() -> Iterator[str]:
        while line := returned.popleft() if returned else next(lines, None):
            taken.append(line)
            yield line[1]

    read_again = 0
    while True:
        try:
            for cells in csv.reader(feed(), delimiter=delimiter, strict=True, skipinitialspace=padded):
                if len(taken) > 1 and _swallowed_rows(taken, cells, delimiter, width):
                    raise csv.Error
                if len(cells) > width > 0:
                    cells = _mended(taken[0][1], delimiter, width) or cells
                yield taken[0][0], [restore(cell) if "'" in cell else cell for cell in cells], None
                taken.clear()
            return
        except csv.Error:
            (number, line), *rest = taken
            read_again += len(rest)
            if read_again > _MOST_READS * (taken[-1][0] + 1000):
                raise DataError(f"the quotes do not pair up, around line {number}. Export the file again.") from None
            returned.extendleft(reversed(rest))
            taken.clear()
            mended = _mended(line, delimiter, width)
            problem = None if mended else "a quote is not closed, or is not doubled inside a quoted cell"
            yield number, mended or line.rstrip("\r\n").split(delimiter), problem


def _swallowed_rows(lines: list[tuple[int, str]], cells: list[str], delimiter: str, width: int) -> bool:
    """Whether a cell that spans lines is really several rows. Most TSV files use quotes as plain characters."""
    if len(cells) > width > 0:
        return True
    return delimiter == "\t" and width > 1 and lines[0][1].count("\t") == lines[-1][1].count("\t") == width - 1


def _mended(line: str, delimiter: str, width: int) -> list[str] | None:
    """The line's cells if another way of quoting gives as many as the header has."""
    line = line.rstrip("\r\n")
    if width == 1:
        return [line]
    literal = line.split(delimiter)
    candidates = [literal]
    for escape in (None, "\\"):
        with suppress(csv.Error):
            candidates += csv.reader([line], delimiter=delimiter, skipinitialspace=True, escapechar=escape)
    if line.count('"') % 2 == 0 and f'" {delimiter}' in line:  # a space after a closing quote
        candidates.reverse()
    return next((cells for cells in candidates if len(cells) == width), None)
