"""JSON Lines, a JSON array of rows, and the JSON objects that the benchmark and pandas write."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from bertcl.core.errors import DataError
from bertcl.data import limits
from bertcl.data.columns import header_score
from bertcl.data.formats import labelstudio, tagged
from bertcl.data.formats.objects import Unreadable, item_records, rows_of_columns
from bertcl.data.record import Reading, Record
from bertcl.data.source import CHUNK, Text

_DECODER = json.JSONDecoder(strict=False)  # a raw tab or line break inside a string is unambiguous
_BETWEEN_ITEMS = re.compile(r"[\s,]*")


def records(text: Text, reading: Reading) -> Iterator[Record]:
    head = text.head.lstrip()
    if _is_json_lines(head):
        reading.format = "jsonl"
        return item_records(((number, _parse(line)) for number, line in text.filled_lines()), reading)
    items = _values(text.chunks(), is_array := head.startswith("["))
    return item_records(enumerate(items if is_array else _object_items(items, reading), 1), reading)


def _parse(line: str) -> Any:
    try:
        return _DECODER.decode(line.strip().removesuffix(","))
    except (ValueError, RecursionError):
        return Unreadable("not valid JSON")


def _is_json_lines(head: str) -> bool:
    lines = list(islice((line for line in re.split("[\r\n]+", head, maxsplit=20) if line.strip()), 20))
    if lines and isinstance(_parse(lines[0]), dict | list):
        return len(lines) > 1
    # The first row may be the broken one. The rows of a document that spans lines are indented or end in a comma.
    rows = [line for line in lines[1:] if line.startswith('{"') and line.rstrip().endswith("}")]
    return bool(rows) and not head.startswith("[") and not lines[0].rstrip().endswith("[")


def _values(chunks: Iterator[str], in_array: bool) -> Iterator[Any]:
    """The items of a top-level array, or the top-level values, of which jq writes several. One is held at a time."""
    buffer, limit = next(chunks), limits.LINE if in_array else limits.JSON_DOCUMENT
    position, count = buffer.index("[") + 1 if in_array else 0, 0
    while gap := _BETWEEN_ITEMS.match(buffer, position):
        position = gap.end()
        if in_array and buffer.startswith("]", position):
            if buffer[position + 1 :].strip() or any(chunk.strip() for chunk in chunks):
                raise DataError("there is more after the end of the JSON array. Keep one array, or use JSON Lines.")
            return
        try:
            item, position = _DECODER.raw_decode(buffer, position)
        except (ValueError, RecursionError) as error:
            rest = buffer[position:]
            more = "".join(islice(chunks, 1 + len(rest) // CHUNK))  # Doubling keeps a long item's time linear.
            if not (rest or more or in_array):
                return
            if len(rest) > limit or not more:
                raise DataError(
                    f"item {count + 1} is not valid JSON, is cut short, or is longer than the limit of {limit:,} "
                    f"characters ({getattr(error, 'msg', 'too deep or too large')}). Mend it, or use JSON Lines."
                ) from error
            buffer, position = rest + more, 0
        else:
            count += 1
            yield item


def _object_items(values: Iterable[Any], reading: Reading) -> Iterator[Any]:
    for value in values:
        if not isinstance(value, dict) or tagged.is_item(value) or labelstudio.is_task(value):
            yield value
        elif isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):  # pandas, split
            yield from [value["columns"], *value["data"]]
        elif (score := header_score(list(value), reading.options)) > 1:
            yield from _columns_or_row(value)
        elif not score and all(isinstance(item, dict) for item in value.values()):  # the benchmark's: id -> row
            yield from value.values()
        else:
            yield from _wrapped_rows(value) or _columns_or_row(value)


def _columns_or_row(value: dict[str, Any]) -> Iterable[Any]:
    columns = list(value.values())
    if all(isinstance(column, list) for column in columns):
        return rows_of_columns(value)
    if all(isinstance(column, dict) for column in columns):  # pandas: column -> index -> cell
        indexes = dict.fromkeys(index for column in columns for index in column)
        return ({name: column.get(index) for name, column in value.items()} for index in indexes)
    return [value]


def _wrapped_rows(value: dict[str, Any]) -> list[Any]:
    """The rows of an envelope such as `{"data": [...]}`."""
    lists = {key: rows for key, rows in value.items() if isinstance(rows, list) and rows and isinstance(rows[0], dict)}
    if len(lists) > 1:
        raise DataError(f"the JSON holds several lists of rows ({', '.join(lists)}). Save each to a file of its own.")
    return next(iter(lists.values()), [])
