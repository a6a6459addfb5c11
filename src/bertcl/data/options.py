"""What a user may say about a file when its content does not settle it."""

from collections.abc import Mapping, Sequence
from typing import TypedDict


class ReadOptions(TypedDict, total=False):
    """The keyword arguments of `read` and `stream`. A column is given by its name, or by its number from 1."""

    text: str | int | Sequence[str | int] | None  # several columns are joined into one text
    aspect: str | int | None
    label: str | int | None
    start: str | int | None
    end: str | int | None
    category: str | int | None
    categories: Sequence[str] | None  # the columns of a sheet that has one column per category
    labels: Mapping[str, str] | Mapping[int, str] | None  # a label in the file -> the label to use
    every_row: bool | None  # keep second copies of a review, and the rows that the company wrote
    header: bool | None
    delimiter: str | None
    sheet: str | None
    encoding: str | None
    format: str | None
