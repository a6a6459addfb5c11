"""Parquet files, a batch at a time."""

from collections.abc import Iterator
from typing import IO, Any

from bertcl.core.errors import DataError, require
from bertcl.data.formats import objects
from bertcl.data.record import Reading, Record


def records(file: IO[bytes], reading: Reading) -> Iterator[Record]:
    require("parquet", "pyarrow")
    import pyarrow
    import pyarrow.parquet

    try:
        batches = pyarrow.parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False).iter_batches(1024)
        rows = (row for batch in batches for row in _in_microseconds(pyarrow.table(batch)).to_pylist())
        yield from objects.item_records(enumerate(rows, 1), reading)
    except (pyarrow.ArrowException, OverflowError, UnicodeError) as error:
        raise DataError(f"this Parquet file is damaged ({error}). Export it again.") from error


def _in_microseconds(table: Any) -> Any:
    """Python's times hold nothing finer, and without pandas pyarrow refuses to round."""
    import pyarrow

    for index, field in enumerate(table.schema):
        if pyarrow.types.is_timestamp(field.type) and field.type.unit == "ns":
            column = table[index].cast(pyarrow.timestamp("us", field.type.tz), safe=False)
            table = table.set_column(index, field.name, column)
    return table
