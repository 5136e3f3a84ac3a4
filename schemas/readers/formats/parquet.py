"""Parquet, with columns of any type that can hold the values."""

from collections.abc import Collection, Iterator
from functools import partial
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from schemas.readers.rejections import Cause, Refused
from schemas.readers.table import Cells, Coded, Table, match_headings
from schemas.text import printable

BATCH_ROWS = 16_384
LARGEST_EXACT_POWER_OF_TEN = 22
MOST_EXACT_DIGITS = 15


def parquet_tables(stream: IO[bytes], keys: Collection[str]) -> Iterator[Table]:
    try:
        file = pq.ParquetFile(stream, buffer_size=2**20, pre_buffer=False)
        matched = match_headings(file.schema_arrow.names, keys)
        if not matched:
            raise Refused(Cause.UNKNOWN_FORMAT, "no column has a known name", ", ".join(file.schema_arrow.names))
        row_count = 0
        for batch in file.iter_batches(BATCH_ROWS, columns=list(matched), use_threads=False):
            columns = {matched[name]: _cells(column) for name, column in zip(batch.schema.names, batch, strict=True)}
            positions = range(row_count + 1, row_count + 1 + len(batch))
            yield Table(columns, positions, partial(_text, batch), "row", has_header=True)
            row_count += len(batch)
    except (pa.ArrowException, OSError, UnicodeDecodeError, KeyError) as error:
        raise Refused(Cause.UNREADABLE, f"the Parquet file cannot be read: {printable(str(error)[:200])}") from None


def _cells(column: pa.Array) -> Cells:
    kind = column.type
    if pa.types.is_timestamp(kind):
        return column.cast(pa.timestamp("us", kind.tz), safe=False).to_numpy(zero_copy_only=False)
    if pa.types.is_integer(kind) or pa.types.is_float64(kind):
        return column.to_numpy(zero_copy_only=False)
    is_short_decimal = pa.types.is_decimal128(kind) and kind.precision <= MOST_EXACT_DIGITS
    if is_short_decimal and 0 <= kind.scale <= LARGEST_EXACT_POWER_OF_TEN and not column.null_count:
        # Arrow's own cast multiplies by a rounded reciprocal, which misses the nearest float.
        words = np.frombuffer(column.buffers()[1], "<i8", 2 * len(column), 16 * column.offset)
        return words[::2] / float(10**kind.scale)
    if pa.types.is_decimal(kind) or pa.types.is_floating(kind):
        return column.cast(pa.string()).cast(pa.float64()).to_numpy(zero_copy_only=False)
    coded = column.cast(pa.string()).dictionary_encode(null_encoding="encode")
    if len(coded.dictionary) > len(column) // 2:
        return coded.dictionary_decode().to_pylist()
    return Coded(coded.dictionary.to_pylist(), coded.indices.to_numpy())


def _text(batch: pa.RecordBatch, row: int) -> str:
    cells = [column.slice(row, 1).cast(pa.string())[0].as_py() for column in batch]
    return ", ".join(f"{name}={cell}" for name, cell in zip(batch.schema.names, cells, strict=True))
