"""Bounds what a compressed batch may expand to. aiokafka has no such limit, and not every broker can be given one."""

import sys
from functools import partial
from typing import Any

import cramjam
import numpy as np
from aiokafka.errors import CorruptRecordException
from aiokafka.record.default_records import DefaultRecordBatch

MAX_BATCH_BYTES = 32 * 2**20
_CODECS = ("gzip", "lz4", "zstd")  # Snappy's format cannot expand more than about 21 times


def _decompressed(codec: Any, payload: bytes) -> bytes:
    room = np.empty(MAX_BATCH_BYTES, np.uint8)  # only the pages that are written take memory
    try:
        return room[: codec.decompress_into(payload, room)].tobytes()
    except cramjam.DecompressionError as error:
        raise CorruptRecordException(
            f"it is damaged, or expands past the limit of {MAX_BATCH_BYTES:,} bytes"
        ) from error


def bound_decompression() -> None:
    for name in _CODECS:
        decode = partial(_decompressed, getattr(cramjam, name))
        setattr(sys.modules[DefaultRecordBatch.__module__], f"{name}_decode", decode)
