"""Cells of a CSV file that a spreadsheet would run as formulas, and the apostrophe that keeps them text.

A spreadsheet that splits at another delimiter than the file's ignores the file's quotes. So a formula can also begin
inside a cell, after any delimiter or line break.
"""

import re

DELIMITERS = ",;|\t\r\n"

_AT_THE_START = re.compile(r"'*\s*[=+\-@]")
_NUMBER = re.compile(r"[+-]?[0-9.,]*")
_BARE_INSIDE = re.compile(rf"""(?<=[{DELIMITERS}])(?=['" ]*[=+\-@])""")
_DEFUSED_INSIDE = re.compile(rf"""(?<=[{DELIMITERS}])'(?=['" ]*[=+\-@])""")
# A comparison, a link to a program, a call or a sum. Without one, a dash on a new line is only an item of a list.
_COMPUTES = re.compile(r"[=|]|\w\(|\d\+")


def defuse(cell: str) -> str:
    if _AT_THE_START.match(cell) and not _NUMBER.fullmatch(cell):
        cell = f"'{cell}"
    return _BARE_INSIDE.sub("'", cell) if _COMPUTES.search(cell) else cell


def restore(cell: str) -> str:
    """Undo `defuse`, so that a file that was written here reads back the same."""
    if _COMPUTES.search(cell):
        cell = _DEFUSED_INSIDE.sub("", cell)
    return cell[1:] if cell.startswith("'") and _AT_THE_START.match(cell) else cell
