"""Element sets from a file's bytes or from one message, in any format."""

import io
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import IO

import numpy as np

from schemas.elsets import ELSET, ElementSets, Provider
from schemas.readers.formats.detect import UnknownFormat, tables_of, text_tables
from schemas.readers.headings import places_of
from schemas.readers.limits import MAX_MESSAGE_BYTES, MAX_MESSAGE_LINES, MAX_MESSAGE_RECORDS
from schemas.readers.omm import KEYS, REQUIRED_KEYS, Checksums, Reading
from schemas.readers.rejections import Cause, Refused, Rejection
from schemas.readers.rows import sets_of
from schemas.readers.table import Table

_UNKNOWN_FORMAT = "no element sets: expected TLE, or OMM as JSON, CSV with a header, XML, KVN or Parquet"
_PARTITION_KEYS = ("NORAD_CAT_ID", "OBJECT_NAME", "OBJECT_ID")


def read_stream(
    stream: IO[bytes],
    provider: Provider = Provider.UNKNOWN,
    checksums: Checksums | None = None,
    partition: Mapping[str, str] | None = None,  # columns that all rows share, which a file's path states
) -> Iterator[Reading]:
    """In batches of bounded size. The provider is credited with sets that name none."""
    headings, values = list(partition or ()), list((partition or {}).values())
    shared = {key: values[places[-1]] for key, places in places_of(headings, _PARTITION_KEYS).items()}

    def tables(stream: IO[bytes], keys: Collection[str]) -> Iterator[Table]:
        for table in tables_of(stream, keys):
            table.columns = {**{key: [value] * len(table.positions) for key, value in shared.items()}, **table.columns}
            yield table

    return _readings(tables, stream, provider, checksums or Checksums())


def read_bytes(data: bytes, provider: Provider = Provider.UNKNOWN) -> Reading:
    return joined(read_stream(io.BytesIO(data), provider))


def read_message(data: bytes | None, provider: Provider = Provider.UNKNOWN) -> Reading:
    """Text from any producer. A message with too many bytes, lines or records is refused whole."""
    data = data or b""
    try:
        if len(data) > MAX_MESSAGE_BYTES:
            raise _TooLarge(f"the message has {len(data):,} bytes, and the limit is {MAX_MESSAGE_BYTES:,}")
        if max(data.count(b"\n"), data.count(b"\r")) > MAX_MESSAGE_LINES:
            raise _TooLarge(f"the message has more than the limit of {MAX_MESSAGE_LINES:,} lines")
        if data.count(b"{") + data.count(b"[") > MAX_MESSAGE_LINES:
            raise _TooLarge(f"the message has more than the limit of {MAX_MESSAGE_LINES:,} objects and arrays")
        reading = joined(_readings(_counted_tables, io.BytesIO(data), provider, Checksums()))
        if len(reading.sets) > MAX_MESSAGE_RECORDS:  # one record can hold many TLEs
            raise _TooLarge(f"the message has more than the limit of {MAX_MESSAGE_RECORDS:,} records")
    except _TooLarge as error:
        return _refusal(Rejection(Cause.TOO_LARGE, f"{error}; send it in parts", _start_of(data)))
    if not len(reading.sets) and not reading.rejections:
        return _refusal(Rejection(Cause.EMPTY, "the message holds no element set", _start_of(data)))
    return reading


def joined(readings: Iterable[Reading]) -> Reading:
    parts = list(readings)
    rejections = [rejection for part in parts for rejection in part.rejections]
    return Reading(concatenate([part.sets for part in parts]), rejections)


def concatenate(parts: list[ElementSets]) -> ElementSets:
    """As raw rows, which NumPy copies many times faster than fields."""
    raw = np.dtype((np.void, ELSET.itemsize))
    return np.concatenate([np.zeros(0, raw), *[part.view(raw) for part in parts]]).view(ELSET)


class _TooLarge(Exception):
    pass


def _counted_tables(stream: IO[bytes], keys: Collection[str]) -> Iterator[Table]:
    """Counts all records before any is converted, so that a refusal is quick."""
    tables, record_count = [], 0
    try:
        for table in text_tables(stream, keys):
            tables.append(table)
            record_count += len(table.positions) + len(table.rejections) - len(table.rejected_rows)
            if record_count > MAX_MESSAGE_RECORDS:
                raise _TooLarge(f"the message has more than the limit of {MAX_MESSAGE_RECORDS:,} records")
    except Refused:
        yield from tables
        raise
    yield from tables


def _readings(
    tables: Callable[[IO[bytes], Collection[str]], Iterator[Table]],
    stream: IO[bytes],
    provider: Provider,
    checksums: Checksums,
) -> Iterator[Reading]:
    try:
        for table in tables(stream, KEYS):
            table.require(REQUIRED_KEYS)
            yield sets_of(table, provider, checksums)
    except Refused as refusal:
        yield _refusal(refusal.rejection)
    except UnknownFormat as error:
        yield _refusal(Rejection(Cause.UNKNOWN_FORMAT, _UNKNOWN_FORMAT, error.args[0]))


def _refusal(rejection: Rejection) -> Reading:
    return Reading(np.zeros(0, ELSET), [rejection])


def _start_of(data: bytes) -> str:
    return data[:1_000].decode(errors="replace")
