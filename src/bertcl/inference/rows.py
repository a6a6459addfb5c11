"""Answers for the rows of a file, some of which cannot be used."""

from collections.abc import Callable, Iterator
from itertools import islice

from bertcl.data import Example, Row
from bertcl.data.spans import tidy
from bertcl.results import Prediction

Answer = tuple[Row, Prediction | None]

_ROWS_AT_ONCE = 512  # enough for the model to batch rows of like length


def batches(rows: Iterator[Row]) -> Iterator[list[Row]]:
    while batch := list(islice(rows, _ROWS_AT_ONCE)):
        yield batch


def answer(batch: list[Row], predict: Callable[[list[Example]], list[Prediction]]) -> list[Answer]:
    """Each row with its prediction, or with None if it has an error."""
    examples = [tidy(row.example) for row in batch if row.example]
    predictions = iter(predict(examples) if examples else ())
    return [(row, next(predictions) if row.example else None) for row in batch]
