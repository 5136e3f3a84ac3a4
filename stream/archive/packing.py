"""Sets as compact columns. Every field comes back to the bit, but for the residuals, which keep three digits.

Rows are grouped by object. Each column becomes whole numbers, then steps from the object's row before, and last
planes of bytes, which Zstandard shrinks well. One object's rows can be unpacked without the others'.
"""

from typing import Any

import numpy as np
import zstandard
from numpy.typing import NDArray

from stream.archive.rows import STORED_SET, Rows, raw

# Published values have this many decimals at most. What a value has beyond them is kept as a difference of bits.
DECIMALS = {
    "mean_motion_rev_per_day": 8,
    "eccentricity": 8,
    "inclination_deg": 4,
    "raan_deg": 4,
    "arg_perigee_deg": 4,
    "mean_anomaly_deg": 4,
    "bstar": 14,
    "mean_motion_dot": 8,
    "mean_motion_ddot": 16,
}
WHOLE_FIELDS = ("epoch_us", "rev_at_epoch", "element_set_no", "provider", "anomalous", "scored", "admitted", "input")
LABEL = np.dtype([(name, STORED_SET[name]) for name in ("norad_id", "classification", "designator", "name")])
COLUMN_COUNT = 1 + len(WHOLE_FIELDS) + 2 * len(DECIMALS)
STEP_PLANES, RESIDUAL_PLANES = 8 * COLUMN_COUNT, 2 * 6
PLANES_APART_FROM_ROWS = 256  # each plane then gets a code table of its own
HEADER = np.dtype(
    [
        ("rows", "<i8"),
        ("runs", "<i8"),  # of rows with one label
        ("arrivals", "<i8"),
        ("divisors", "<i8", COLUMN_COUNT),
        ("has_plane", "?", STEP_PLANES + RESIDUAL_PLANES),
    ]
)
_SCALES = 10.0 ** np.array([*DECIMALS.values()])[:, None]
_LARGEST = 2.0**60 / _SCALES


def pack(rows: Rows) -> bytes:
    rows = rows.take(np.lexsort((rows["known_us"], rows["norad_id"])))
    labels = rows[list(LABEL.names or ())].astype(LABEL)
    starts = np.flatnonzero(np.append(True, raw(labels)[1:] != raw(labels)[:-1]))
    arrivals_us, arrival = np.unique(rows["known_us"], return_inverse=True)
    values = np.array([rows[name] for name in DECIMALS])
    digits = np.rint(np.clip(np.nan_to_num(values), -_LARGEST, _LARGEST) * _SCALES).astype(np.int64)
    rests = values.view(np.int64) - (digits / _SCALES).view(np.int64)

    # Column by column, which stays in the processor's cache. Most have only a few planes that are not all zero.
    divisors, planes = [], []
    for column in (arrival, *(rows[name].astype(np.int64) for name in WHOLE_FIELDS), *digits, *rests):
        steps = np.diff(column, prepend=0)
        steps[starts] = column[starts]
        divisors.append(max(np.gcd.reduce(steps), 1))
        steps = steps if divisors[-1] == 1 else steps // divisors[-1]
        planes += _planes((steps << 1) ^ (steps >> 63))
    for residuals in np.clip(rows["error_sigmas"].T, -65_000, 65_000).astype("<f2", order="C"):
        planes += _planes(residuals.view("<u2"))

    has_plane = [plane is not None for plane in planes]
    header = np.array((len(rows), len(starts), len(arrivals_us), divisors, has_plane), HEADER)
    compressor = zstandard.ZstdCompressor(level=3, write_checksum=True).compressobj()
    fixed = header, labels.take(starts), np.diff(starts, append=len(rows)), np.diff(arrivals_us, prepend=0)
    parts = [compressor.compress(b"".join(array.tobytes() for array in fixed))]
    for plane in filter(None, planes):
        if len(rows) >= PLANES_APART_FROM_ROWS:
            parts.append(compressor.flush(zstandard.COMPRESSOBJ_FLUSH_BLOCK))
        parts.append(compressor.compress(plane))
    return b"".join([*parts, compressor.flush()])


def unpack(packed: bytes, norad_ids: NDArray[np.int64] | None = None) -> Rows:
    """By object, then time known. With `norad_ids`, those objects' rows alone."""
    data = zstandard.ZstdDecompressor().decompressobj().decompress(packed)
    [header] = np.frombuffer(data, HEADER, 1)
    offset, parts = HEADER.itemsize, []
    for dtype, count in ((LABEL, header["runs"]), ("<i8", header["runs"]), ("<i8", header["arrivals"]), ("u1", -1)):
        parts.append(np.frombuffer(data, dtype, count, offset))
        offset += parts[-1].nbytes
    labels, lengths, arrival_steps_us, stored_planes = parts
    stored_planes = stored_planes.reshape(-1, header["rows"])
    if norad_ids is not None:
        is_wanted = np.isin(labels["norad_id"], norad_ids)
        stored_planes = stored_planes[:, np.repeat(is_wanted, lengths)]
        labels, lengths = labels[is_wanted], lengths[is_wanted]
    rows = np.zeros(lengths.sum(), STORED_SET)
    if not len(rows):
        return rows

    planes = np.zeros((len(header["has_plane"]), len(rows)), np.uint8)
    planes[header["has_plane"]] = stored_planes
    folded = _from_planes(planes[:STEP_PLANES], "<u8")
    steps = ((folded >> 1) ^ -(folded & 1)).view(np.int64) * header["divisors"][:, None]
    starts = lengths.cumsum() - lengths
    steps[:, starts[1:]] -= np.add.reduceat(steps, starts, axis=1)[:, :-1]
    arrival, *wholes = (columns := steps.cumsum(axis=1))[: 1 + len(WHOLE_FIELDS)]
    digits, rests = np.split(columns[1 + len(WHOLE_FIELDS) :], 2)
    values = ((digits / _SCALES).view(np.int64) + rests).view(np.float64)

    rows["known_us"] = arrival_steps_us.cumsum()[arrival]
    rows["error_sigmas"] = _from_planes(planes[STEP_PLANES:], "<f2").T
    for name, column in zip((*WHOLE_FIELDS, *DECIMALS), (*wholes, *values), strict=True):
        rows[name] = column
    for name in LABEL.names or ():
        rows[name] = np.repeat(labels[name], lengths)
    return rows


def _planes(column: NDArray[np.integer]) -> list[bytes | None]:
    """Its values' first bytes, their second bytes and so on, with None for a plane of zeros."""
    by_byte = column.view(np.uint8).reshape(len(column), -1)
    used = np.bitwise_or.reduce(column).tobytes()
    return [by_byte[:, place].copy().tobytes() if bits else None for place, bits in enumerate(used)]


def _from_planes(planes: NDArray[np.uint8], dtype: str) -> NDArray[Any]:  # (columns, rows)
    by_byte = planes.reshape(-1, np.dtype(dtype).itemsize, planes.shape[1])
    return np.ascontiguousarray(by_byte.transpose(0, 2, 1)).view(dtype)[..., 0]
