"""Parquet, with columns of any type that can hold the values."""

from collections.abc import Collection, Iterator
from functools import partial
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from schemas.readers.headings import places_of
from schemas.readers.rejections import Cause, Refused
from schemas.readers.table import LINES, Cells, Coded, Table, lines_among
from schemas.text import printable

BATCH_ROWS = 16_384
SAMPLE_ROWS = 100
LARGEST_EXACT_POWER_OF_TEN = 22
MOST_EXACT_DIGITS = 15


def parquet_tables(stream: IO[bytes], keys: Collection[str]) -> Iterator[Table]:
    try:
        file = pq.ParquetFile(stream, buffer_size=2**20, pre_buffer=False)
        names = file.schema_arrow.names
        places = places_of(names, keys)
        if twice := [key for key, found in places.items() if len(found) > 1]:
            raise Refused(Cause.MALFORMED, f"the table has two {twice[0]} columns; remove one")
        matched = {key: names[found[0]] for key, found in places.items() if key != LINES}
        with_lines = (
            _columns_with_lines(file, [name for name in names if name not in matched.values()]) if LINES in keys else []
        )
        if not matched and not with_lines:
            raise Refused(Cause.UNKNOWN_FORMAT, "no column has a known name", ", ".join(names))
        row_count = 0
        for batch in file.iter_batches(BATCH_ROWS, columns=[*matched.values(), *with_lines], use_threads=False):
            columns = {key: _cells(batch[name]) for key, name in matched.items()}
            if with_lines:
                columns[LINES] = list(map(lines_among, zip(*[_texts(batch[name]) for name in with_lines], strict=True)))
            positions = range(row_count + 1, row_count + 1 + len(batch))
            yield Table(columns, positions, partial(_text, batch), "row", has_header=True)
            row_count += len(batch)
    except (pa.ArrowException, OSError, UnicodeDecodeError, KeyError) as error:
        raise Refused(Cause.UNREADABLE, f"the Parquet file cannot be read: {printable(str(error)[:200])}") from None


def _columns_with_lines(file: pq.ParquetFile, names: list[str]) -> list[str]:
    names = [name for name in names if "string" in str(file.schema_arrow.field(name).type)]
    batch = next(file.iter_batches(BATCH_ROWS, columns=names, use_threads=False), None) if names else None
    return [name for name in names if batch and lines_among(_texts(batch[name].drop_null()[:SAMPLE_ROWS]))]


def _texts(column: pa.Array) -> list[str | None]:
    """A list or a struct of lines becomes one text."""
    cells = [list(cell.values()) if isinstance(cell, dict) else cell for cell in column.to_pylist()]
    return ["\n".join(map(str, cell)) if isinstance(cell, list) else cell for cell in cells]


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
    cells = [column.slice(row, 1) for column in batch]
    cells = [(cell if pa.types.is_nested(cell.type) else cell.cast(pa.string()))[0].as_py() for cell in cells]
    return ", ".join(f"{name}={cell}" for name, cell in zip(batch.schema.names, cells, strict=True))
