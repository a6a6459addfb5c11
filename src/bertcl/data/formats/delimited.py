"""CSV and TSV with any common delimiter, and plain text with one review a line."""

import csv
import io
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, zip_longest

from bertcl.core.errors import DataError
from bertcl.core.formulas import restore
from bertcl.data import limits
from bertcl.data.formats.grid import HEAD_ROWS, GridRow, Head, best_header, head_of, is_numeric, named_rows, usual_width
from bertcl.data.layout import table_records
from bertcl.data.record import Reading, Record
from bertcl.data.source import Text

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
    width = len(rows[index]) if score else usual_width(rows)
    is_csv = reading.name.lower().endswith((".csv", ".tsv")) or options.get("format") == "csv"
    is_table = given or score > 1 or (score and (is_csv or width in (1, usual_width(rows)))) or _is_grid(rows, is_csv)
    if reading.texts_only and not is_table:
        if not is_csv and options.get("text") is None and not options.get("header"):
            return plain_lines(text, reading)
        width = 1
    padded = width > 1 and all(cell.startswith(" ") for cell in rows[index][1:])
    names, body = named_rows(_rows(text.lines(), delimiter if width > 1 else given or ",", width, padded), reading)
    return table_records(body, reading, names)


def plain_lines(text: Text, reading: Reading) -> Iterator[Record]:
    reading.format = "lines"
    return (Record(number, line) for number, line in text.filled_lines())


def _is_grid(rows: Head, is_csv: bool) -> bool:
    """Sentences put a space after their commas, seldom have as many in each line, and have no column of numbers."""
    if usual_width(rows) > 1 and any(map(is_numeric, zip_longest(*rows[1:], fillvalue=""))):
        return True
    later = [cell for row in rows for cell in row[1:]]
    is_regular = _regularity(rows) >= (len(rows) / 2 if is_csv else max(2, 0.9 * len(rows)))
    return is_regular and 2 * sum(cell.startswith(" ") for cell in later) < len(later)


def _head(head: str, delimiter: str) -> Head:
    lines = islice(enumerate(io.StringIO(head, newline=""), 1), 20 * HEAD_ROWS)
    return head_of(_rows(lines, delimiter, 0, False))


def _regularity(rows: Head) -> int:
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
