"""Excel and OpenDocument workbooks."""

import re
import zipfile
from collections.abc import Iterator
from functools import partial
from itertools import chain, groupby
from typing import IO, Any

from python_calamine import CalamineSheet, CalamineWorkbook, MergedCellsNotSupported, SheetVisibleEnum

from bertcl.core.errors import DataError
from bertcl.data import limits
from bertcl.data.columns import listed, role_of, unique_names
from bertcl.data.formats.grid import GridRow, best_header, head_of, named_rows
from bertcl.data.layout import TableRow, table_records
from bertcl.data.record import Reading, Record
from bertcl.data.reviews import prose_columns

_KINDS = {"xl/workbook.xml": "xlsx", "xl/workbook.bin": "xlsb", "content.xml": "ods"}
_SPLIT = re.compile(r"(?<![a-z])train(ing)?(?![a-z])", re.IGNORECASE)
_FILLED_CELL = re.compile(rb"""\sr=["']([A-Za-z]{1,3})([0-9]{1,12})["'](?![^<>]{0,200}/>)""")


def records(file: IO[bytes], reading: Reading) -> Iterator[Record]:
    try:
        if zipfile.is_zipfile(file):
            with zipfile.ZipFile(file) as archive:
                reading.format = _checked_kind(archive)
        file.seek(0)
        sheets = _choose_sheets(CalamineWorkbook.from_filelike(file), reading)
    except (DataError, KeyboardInterrupt):
        raise
    except BaseException as error:  # a panic in calamine's Rust is not an Exception
        raise DataError(f"this workbook is damaged or has a password ({error}). Save it again as xlsx.") from error
    tables = (_table(sheet, reading, len(sheets) > 1) for sheet in sheets)
    for names, alike in groupby(tables, lambda table: table[0]):
        yield from table_records(chain.from_iterable(rows for _, rows in alike), reading, names)


def _checked_kind(archive: zipfile.ZipFile) -> str:
    """Calamine holds a sheet as a full rectangle, so one far-off cell takes as much memory as a zip bomb."""
    from xlsxwriter.utility import xl_cell_to_rowcol

    if not (kinds := [_KINDS[name] for name in archive.namelist() if name in _KINDS]):
        raise DataError("this is an archive, but not a workbook. Unpack it, or save it as xlsx or CSV.")
    if sum(part.file_size for part in archive.infolist()) > limits.WORKBOOK:
        raise DataError(f"the workbook unpacks to more than the limit of {limits.WORKBOOK:,} bytes. Save it as CSV.")
    for part in archive.infolist():
        rows, columns, tail = 0, 0, b""
        with archive.open(part) as content:
            while block := content.read(1 << 20):
                if cells := _FILLED_CELL.findall(tail + block):
                    rows = max(rows, *(int(number) for _, number in cells))
                    last = max((len(letters), letters.upper()) for letters, _ in cells)[1]
                    columns = max(columns, xl_cell_to_rowcol(f"{last.decode()}1")[1] + 1)
                tail = block[-256:]
        if rows * columns > limits.WORKBOOK_CELLS:
            raise DataError(
                f"a sheet spans {rows:,} rows and {columns:,} columns, more than the limit of "
                f"{limits.WORKBOOK_CELLS:,} cells. Delete the stray cells, or save it as CSV."
            )
    return kinds[0]


def _choose_sheets(book: CalamineWorkbook, reading: Reading) -> list[CalamineSheet]:
    """The sheet that was asked for, or every visible one that has the same text column as the best of them."""
    open_sheet = partial(book.get_sheet_by_name, load_merged_cells=reading.format != "ods")
    if (wanted := reading.options.get("sheet")) is not None:
        if wanted not in book.sheet_names:
            raise DataError(f"--sheet is {wanted!r}, but the sheets are {listed(book.sheet_names)}.")
        return [open_sheet(wanted)]
    visible = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
    sheets = {name: open_sheet(name) for name in visible or book.sheet_names}
    ranks, marks = {}, {}
    for name, sheet in sheets.items():
        head = head_of(_rows(sheet)) or [[]]
        score, index = best_header(head, reading.options)
        names = unique_names(head[index])
        sample = [dict(zip(names, row, strict=False)) for row in head[index + 1 :]]
        prose = {role_of(column) or column for column in prose_columns(names, sample)}
        ranks[name] = ("text" in prose, bool(prose) and len(head) > 5, min(score, 2), bool(prose), bool(names))
        marks[name] = {*({"text"} & prose or prose), tuple(names)}
    best = max(ranks, key=ranks.__getitem__)
    chosen = [name for name in sheets if marks[name] & marks[best]]
    if len(chosen) > 1 and not reading.texts_only and any(map(_SPLIT.search, chosen)):
        raise DataError(f"the sheets {listed(chosen)} may hold training rows and test rows. Choose one with --sheet.")
    if len(book.sheet_names) > 1:
        others = [name for name in book.sheet_names if name not in chosen]
        left = f", and not {listed(others)}" if others else ""
        reading.notes.append(f"Of the sheets, {listed(chosen)} gave the rows{left}. To read one, name it with --sheet.")
    return [sheets[name] for name in chosen]


def _table(sheet: CalamineSheet, reading: Reading, is_one_of_several: bool) -> tuple[list[str], Iterator[TableRow]]:
    names, rows = named_rows(_rows(sheet), reading)
    own = {"sheet": sheet.name} if is_one_of_several else {}
    return names, ((line, own | dict(cells), problem) for line, cells, problem in rows)


def _rows(sheet: CalamineSheet) -> Iterator[GridRow]:
    """A cell that is merged over several rows belongs to each of them."""
    if sheet.start is None:
        return
    merged: dict[int, list[tuple[int, int]]] = {}
    for (top, left), (bottom, _) in _merged_ranges(sheet):
        merged.setdefault(top + 1, []).append((left - sheet.start[1], bottom + 1))
    held: dict[int, tuple[Any, int]] = {}  # column -> its merged cell, and that cell's last row
    number = 0
    try:
        for number, row in enumerate(sheet.iter_rows(), 1):
            cells = [_whole(cell) for cell in row]
            held |= {at: (cells[at], last) for at, last in merged.get(number, ()) if 0 <= at < len(cells)}
            for at, (cell, last) in held.items() if any(cell != "" for cell in cells) else ():
                cells[at] = cell if number <= last else cells[at]
            yield number, cells, None
    except BaseException as error:
        if type(error).__name__ != "PanicException":  # calamine's Rust gives no class to import
            raise
        raise DataError(
            f"row {number + 1} has a cell that cannot be read, such as a huge number that is formatted as a date. "
            "Clear it, or save the sheet as CSV."
        ) from error


def _merged_ranges(sheet: CalamineSheet) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    try:
        return sheet.merged_cell_ranges
    except MergedCellsNotSupported:  # in ods
        return []


def _whole(cell: Any) -> Any:
    """Excel keeps every number as a float, but an id of 7 should not come out as 7.0."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53 else cell
