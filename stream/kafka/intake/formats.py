"""What a message in the input topic may be: text from any producer, or rows as `publish` packs them.

Packed rows cost about 1 µs a set to write and check, where OMM JSON costs 20.
"""

import zlib
from collections.abc import Iterator
from string import ascii_uppercase, digits
from typing import Literal

import numpy as np
import orjson
from aiokafka import ConsumerRecord
from pydantic import NonNegativeInt, TypeAdapter

from monitor.arrays import Records
from schemas.catalog import MISSION_ROW, OBJECT_TYPES, SATCAT_ROW
from schemas.elsets import ELSET, Provider
from schemas.inputs import Inputs
from schemas.readers.dates import parse_time_us
from schemas.readers.limits import MAX_NORAD_ID
from schemas.readers.rejections import quoted
from schemas.readers.table import Table
from schemas.readers.validation import FIRST_TIME, reject_impossible
from schemas.text import printable
from stream.kafka.cluster.clients import Headers, header

REPLAY_TIME_HEADER = "orbwatch-replay-time"
PACKED_HEADER = "orbwatch-packed"
INPUT_HEADER = "orbwatch-input"  # a name by which `rebuild` can leave the message out
INPUTS_HEADER = "orbwatch-inputs"  # for packed rows of several inputs: their names, and an index for each row

Packed = Literal["elsets.v1", "satcat.v1", "missions.v1"]
PACKED_ROWS: dict[str, np.dtype[np.void]] = {"elsets.v1": ELSET, "satcat.v1": SATCAT_ROW, "missions.v1": MISSION_ROW}
PART_BYTES = 800_000
MAX_BATCH_PARTS = 128  # so that a batch always fits one entry of the log
MAX_NAMES_BYTES = 90_000  # compressed
MAX_NAME_CHARACTERS = 1_000
LAST_LAUNCH_DAY = 3_000_000  # beyond the year 9999

_NAMES_AND_INDEXES = TypeAdapter(tuple[list[str], list[NonNegativeInt]])
_AS_SHAPE = bytes.maketrans(f"{digits}{ascii_uppercase}".encode(), b"9" * 10 + b"A" * 26)
_DESIGNATOR_SHAPES = (b"", b"9999-999", b"9999-999A", b"9999-999AA", b"9999-999AAA")


def replay_time_us(record: ConsumerRecord) -> int | None:
    """None for a live message. Raises ValueError."""
    if (value := header(record, REPLAY_TIME_HEADER)) is None:
        return None
    text = value[:100].decode(errors="replace").strip()
    try:
        time_us = parse_time_us(text)
        if time_us < FIRST_TIME.astype(np.int64):
            raise ValueError("is before the first satellite")
    except ValueError as error:
        raise ValueError(f"the header {REPLAY_TIME_HEADER}, {quoted(text)}, {error}") from None
    return time_us


def pack(rows: Records, inputs: Inputs | None = None) -> list[tuple[bytes, Headers]]:
    """The value of each message, with the header that names its input."""
    step = PART_BYTES // rows.itemsize
    while True:
        spans = [slice(start, start + step) for start in range(0, len(rows), step)]
        parts = [(rows[span].tobytes(), _naming(inputs, span) if inputs else ()) for span in spans]
        if all(len(value) <= MAX_NAMES_BYTES for _, headers in parts for _, value in headers):
            return parts
        step //= 2


def _naming(inputs: Inputs, span: slice) -> Headers:
    numbers = np.zeros(1, int) if inputs.of_sets is None else inputs.of_sets[span]
    if (numbers == numbers[0]).all():
        return [(INPUT_HEADER, inputs.names[numbers[0]].encode())]
    used, indexes = np.unique(numbers, return_inverse=True)
    names = [inputs.names[index] for index in used]
    return [(INPUTS_HEADER, zlib.compress(orjson.dumps([names, indexes.tolist()]), level=1))]


def inputs_in(record: ConsumerRecord, row_count: int) -> Inputs:
    """By default, the topic is the input. Raises ValueError."""
    if not record.headers:
        return Inputs([record.topic])
    if (packed := header(record, INPUTS_HEADER)) is None:
        name = (header(record, INPUT_HEADER) or b"").decode(errors="replace")
        return Inputs([printable(name[:MAX_NAME_CHARACTERS]) or record.topic])
    try:
        names, indexes = _NAMES_AND_INDEXES.validate_json(
            zlib.decompressobj().decompress(packed, 100 * MAX_NAMES_BYTES)
        )
        if len(indexes) != row_count or max(indexes) >= len(names):
            raise ValueError
    except (ValueError, zlib.error):
        raise ValueError(f"the header {INPUTS_HEADER} is only for `orbwatch publish`") from None
    return Inputs([printable(name[:MAX_NAME_CHARACTERS]) for name in names], np.array(indexes, np.int32))


def unpack(record: ConsumerRecord, content: str) -> Records:
    """Anyone can send these headers, so the rows are held to what the readers would allow. Raises ValueError."""
    if content not in PACKED_ROWS:
        raise ValueError(f"the header {PACKED_HEADER} names {quoted(content)}, which this release cannot read")
    if not record.value or len(record.value) % PACKED_ROWS[content].itemsize:
        raise ValueError(f"the message does not hold whole rows of {content}")
    rows = np.frombuffer(bytearray(record.value), PACKED_ROWS[content])
    if field := next(_invalid_fields(rows), None):
        raise ValueError(f"a row of {content} has an invalid {field}")
    if rows.dtype == ELSET:
        table = Table({}, range(1, len(rows) + 1), lambda row: "", "row", [])
        reject_impossible(table, rows)
        if table.rejections:
            raise ValueError(f"{table.rejections[0].place}: {table.rejections[0].reason}")
    return rows


def _invalid_fields(rows: Records) -> Iterator[str]:
    limits = {"norad_id": (1, MAX_NORAD_ID), "provider": (0, max(Provider)), "object_type": (0, len(OBJECT_TYPES) - 1)}
    for field in rows.dtype.names or ():
        values = np.ascontiguousarray(rows[field])
        if field in limits:
            is_valid = limits[field][0] <= values.min() and values.max() <= limits[field][1]
        elif field == "launch_day":
            is_valid = not (np.abs(values) > LAST_LAUNCH_DAY).any()  # NaN stands for unknown
        elif field == "designator":
            is_valid = np.isin(
                np.frombuffer(values.tobytes().translate(_AS_SHAPE), values.dtype), _DESIGNATOR_SHAPES
            ).all()
        elif field.endswith("_us"):
            is_valid = not np.isnat(values.view("datetime64[us]")).any()
        elif values.dtype.kind == "S":
            is_valid = values.tobytes().isascii() or all(map(_is_utf8, values.tolist()))
        else:
            is_valid = np.isfinite(values).all()
        if not is_valid:
            yield field


def _is_utf8(text: bytes) -> bool:
    return text.decode(errors="ignore").encode() == text
