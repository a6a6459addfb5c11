"""Files and frames in and examples out. Nothing here imports torch."""

from bertcl.data.domains import DomainFiles, find_domains
from bertcl.data.example import POLARITIES, Example
from bertcl.data.options import ReadOptions
from bertcl.data.overview import ReviewsInfo, describe_reviews
from bertcl.data.parts import Part
from bertcl.data.reading import InputRow, as_examples, read, stream, stream_texts
from bertcl.data.spans import locate
from bertcl.data.table import SetAside, Table

Row = InputRow

__all__ = [
    "POLARITIES",
    "DomainFiles",
    "Example",
    "InputRow",
    "Part",
    "ReadOptions",
    "ReviewsInfo",
    "Row",
    "SetAside",
    "Table",
    "as_examples",
    "describe_reviews",
    "find_domains",
    "locate",
    "read",
    "stream",
    "stream_texts",
]
