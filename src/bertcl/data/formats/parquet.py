"""Parquet files, a batch at a time."""

from collections.abc import Iterator
from typing import IO

from bertcl.data.formats import objects
from bertcl.data.record import Reading, Record
from bertcl.errors import DataError, require


def records(file: IO[bytes], reading: Reading) -> Iterator[Record]:
    require("parquet", "pyarrow")
    import pyarrow
    import pyarrow.parquet

    try:
        batches = pyarrow.parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False).iter_batches(1024)
        yield from objects.item_records(enumerate((row for batch in batches for row in batch.to_pylist()), 1), reading)
    except (pyarrow.ArrowException, OverflowError, UnicodeError) as error:
        raise DataError(f"this Parquet file is damaged ({error}). Export it again.") from error
