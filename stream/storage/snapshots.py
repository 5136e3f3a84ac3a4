"""Named arrays as bytes, the same in SQLite and in Kafka.

A snapshot is one Zstandard frame with a checksum. It holds a line of JSON that gives the format's version and each
array's name, type and shape, and then the arrays' memory. It is written and read in pieces, never copied whole.
"""

import io
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import orjson
import zstandard
from numpy.typing import NDArray

from schemas.errors import UserError

FORMAT_VERSION = 1
CHUNK_BYTES = 800_000  # fits a Kafka message
COMPRESSION_LEVEL = -1  # a third faster than 1, and 4% larger
THREADED_FROM_BYTES = 2**24

Arrays = dict[str, NDArray[Any]]


class NewerSnapshot(UserError):
    """Written by a later release."""


class DamagedSnapshot(UserError):
    """Cut short or changed."""


def encode_state(state: Arrays) -> bytes:
    return b"".join(encode_chunks(state))


def decode_state(data: bytes) -> Arrays:
    return decode_chunks([data])


def encode_chunks(state: Arrays, chunk_bytes: int = CHUNK_BYTES) -> Iterator[bytes]:
    """The arrays must not change until the last chunk is taken."""
    arrays = {name: np.asarray(state[name], order="C") for name in sorted(state)}
    layout = [[name, _describe(array.dtype), array.shape] for name, array in arrays.items()]
    threads = 2 if sum(array.nbytes for array in arrays.values()) >= THREADED_FROM_BYTES else 0
    compressor = zstandard.ZstdCompressor(COMPRESSION_LEVEL, write_checksum=True, threads=threads)
    chunker = compressor.chunker(chunk_size=chunk_bytes)
    yield from chunker.compress(orjson.dumps({"version": FORMAT_VERSION, "arrays": layout}) + b"\n")
    for array in arrays.values():
        yield from chunker.compress(_memory(array))
    yield from chunker.finish()


def decode_chunks(chunks: Iterable[bytes]) -> Arrays:
    """The arrays are writable and own their memory."""
    source: Any = _ChunkReader(chunks)
    stream: Any = zstandard.ZstdDecompressor().stream_reader(source)
    reader = io.BufferedReader(stream)
    try:
        header = orjson.loads(reader.readline())
        if header["version"] > FORMAT_VERSION:
            raise NewerSnapshot(
                f"The saved state has format {header['version']}, and this release reads up to {FORMAT_VERSION}. "
                "Upgrade orbwatch."
            )
        state = {name: np.empty(shape, _dtype(description)) for name, description, shape in header["arrays"]}
        for array in state.values():
            if reader.readinto(_memory(array)) != array.nbytes:
                raise ValueError("it ends early")
        if reader.read(1):  # reading to the end also verifies the checksum
            raise ValueError("it is too long")
    except (zstandard.ZstdError, ValueError, KeyError, TypeError) as error:
        raise DamagedSnapshot(
            f"The saved state is damaged ({error}). Restore it from a backup or rebuild it."
        ) from error
    return state


class _ChunkReader:
    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._chunks = filter(None, chunks)

    def read(self, _size: int) -> bytes:
        return next(self._chunks, b"")


def _memory(array: NDArray[Any]) -> memoryview:
    if array.dtype.hasobject:
        raise TypeError("a snapshot holds no Python objects")
    return array.reshape(-1).view(np.uint8).data if array.nbytes else memoryview(bytearray())


def _describe(dtype: np.dtype[Any]) -> Any:
    """Unlike the .npy format, this keeps a record's alignment flag, without which kernels would compile again."""
    if dtype.subdtype:
        return [_describe(dtype.subdtype[0]), dtype.subdtype[1]]
    if dtype.names is None or dtype.fields is None:
        return dtype.str
    return {
        "names": dtype.names,
        "formats": [_describe(dtype.fields[name][0]) for name in dtype.names],
        "offsets": [dtype.fields[name][1] for name in dtype.names],
        "itemsize": dtype.itemsize,
        "aligned": dtype.isalignedstruct,
    }


def _dtype(description: Any) -> np.dtype[Any]:
    if isinstance(description, list):
        return np.dtype((_dtype(description[0]), tuple(description[1])))
    if isinstance(description, dict):
        description = {**description, "formats": [_dtype(inner) for inner in description["formats"]]}
    return np.dtype(description)
