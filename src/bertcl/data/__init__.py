"""Files and frames in and examples out. Nothing here imports torch."""

from bertcl.core.review import InputRow
from bertcl.data.options import ReadOptions
from bertcl.data.overview import describe_reviews
from bertcl.data.reading import as_examples, read, stream, stream_texts
from bertcl.data.spans import locate
from bertcl.data.table import Table

__all__ = [
    "InputRow",
    "ReadOptions",
    "Table",
    "as_examples",
    "describe_reviews",
    "locate",
    "read",
    "stream",
    "stream_texts",
]
