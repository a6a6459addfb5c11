"""Excel workbooks."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import IO, Any

from python_calamine import CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from bertcl.data import limits
from bertcl.data.cells import cell_text
from bertcl.data.columns import listed
from bertcl.data.formats.grid import HEAD_ROWS, GridRow, best_header, grid_records, is_blank
from bertcl.data.record import Reading, Record
from bertcl.errors import DataError

_FILLED_CELL = re.compile(rb"""\sr=["']([A-Za-z]{1,7})([0-9]{1,12})["'](?![^<>]{0,200}/>)""")


def records(file: IO[bytes], reading: Reading) -> Iterator[Record]:
    with _damage_reported():
        if zipfile.is_zipfile(file):
            _check_size(file)
        file.seek(0)
        sheet = _choose_sheet(CalamineWorkbook.from_filelike(file), reading)
    return grid_records(_rows(sheet), reading)


@contextmanager
def _damage_reported() -> Iterator[None]:
    try:
        yield
    except (DataError, KeyboardInterrupt):
        raise
    except BaseException as error:  # a panic in calamine's Rust is not an Exception
        raise DataError(
            f"this workbook is damaged or has a password ({error}). Save it again as xlsx or CSV."
        ) from error


def _check_size(file: IO[bytes]) -> None:
    """Calamine holds a sheet as a full rectangle, so one far-off cell takes as much memory as a zip bomb."""
    with zipfile.ZipFile(file) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise DataError("this is an archive, but not an xlsx workbook. Unpack it, or save it as xlsx or CSV.")
        if sum(part.file_size for part in archive.infolist()) > limits.WORKBOOK:
            raise DataError(
                f"the workbook unpacks to more than the limit of {limits.WORKBOOK:,} bytes. Save it as CSV."
            )
        for part in archive.infolist():
            rows, columns, tail = 0, 0, b""
            with archive.open(part) as content:
                while block := content.read(1 << 20):
                    if cells := _FILLED_CELL.findall(tail + block):
                        rows = max(rows, *(int(number) for _, number in cells))
                        columns = max(columns, *map(_column_number, {letters for letters, _ in cells}))
                    tail = block[-256:]
            if rows * columns > limits.WORKBOOK_CELLS:
                raise DataError(
                    f"a sheet spans {rows:,} rows and {columns:,} columns, more than the limit of "
                    f"{limits.WORKBOOK_CELLS:,} cells. Delete the stray cells, or save it as CSV."
                )


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters.upper())))


def _choose_sheet(book: CalamineWorkbook, reading: Reading) -> CalamineSheet:
    """The sheet that was asked for, or the first visible one with the best header: a cover may come first."""
    if (wanted := reading.options.get("sheet")) is not None:
        if wanted not in book.sheet_names:
            raise DataError(f"--sheet is {wanted!r}, but the sheets are {listed(book.sheet_names)}.")
        return book.get_sheet_by_name(wanted)

    def score(sheet: CalamineSheet) -> tuple[int, bool]:
        head = islice((cells for _, cells, _ in _rows(sheet) if not is_blank(cells)), HEAD_ROWS)
        rows = [[cell_text(cell) for cell in cells] for cells in head]
        return min(best_header(rows, reading.options)[0], 2), bool(rows)

    visible = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
    sheet = max(map(book.get_sheet_by_name, visible or book.sheet_names), key=score)
    if others := [name for name in book.sheet_names if name != sheet.name]:
        reading.notes.append(f"Only the sheet {sheet.name!r} was read. Choose another with --sheet: {listed(others)}.")
    return sheet


def _rows(sheet: CalamineSheet) -> Iterator[GridRow]:
    number = 0
    try:
        for number, cells in enumerate(sheet.iter_rows() if sheet.start is not None else (), 1):
            yield number, [_whole(cell) for cell in cells], None
    except BaseException as error:
        if type(error).__name__ != "PanicException":  # calamine's Rust gives no class to import
            raise
        raise DataError(
            f"row {number + 1} has a cell that cannot be read, such as a huge number that is formatted as a date. "
            "Clear it, or save the sheet as CSV."
        ) from error


def _whole(cell: Any) -> Any:
    """Excel keeps every number as a float, but an id of 7 should not come out as 7.0."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53 else cell
