"""The rows in which the archive holds element sets. Their layouts are part of its stored format."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from schemas.elsets import ELSET, ORBIT_FIELDS

Rows = NDArray[np.void]

ORBIT_SET = np.dtype([(name, ELSET[name]) for name in ("known_us", "epoch_us", *ORBIT_FIELDS, "norad_id", "provider")])
VERDICT = np.dtype([("error_sigmas", "<f4", 6), ("anomalous", "u1"), ("scored", "?")])  # the Anchor AE's
EVIDENCE_SET = np.dtype([*ORBIT_SET.descr, *VERDICT.descr])
STORED_SET = np.dtype([*ELSET.descr, *VERDICT.descr, ("admitted", "?"), ("input", "<i4")])


def converted(rows: Rows, dtype: np.dtype[np.void]) -> Rows:
    """Fields of the same name are copied, and the others are zero."""
    result = np.zeros(len(rows), dtype)
    shared = [name for name in dtype.names or () if name in (rows.dtype.names or ())]
    result[shared] = rows[shared]
    return result


def raw(rows: Rows) -> Rows:
    """As rows of bytes, which NumPy copies and compares many times faster than fields."""
    return rows.view((np.void, rows.itemsize))


def joined(parts: Iterable[Rows | bytes], dtype: np.dtype[np.void] = STORED_SET) -> Rows:
    return np.frombuffer(bytearray().join(part if isinstance(part, bytes) else raw(part).data for part in parts), dtype)


def picked(rows: Rows, mask: NDArray[np.bool_]) -> Rows:
    return raw(rows)[mask].view(rows.dtype)


def last_of_each_object(rows: Rows, by: tuple[str, str] = ("known_us", "epoch_us")) -> Rows:
    order = np.lexsort((rows[by[1]], rows[by[0]], rows["norad_id"]))
    return rows.take(order[np.diff(rows["norad_id"][order], append=-1) != 0])


def grouped(rows: Rows, keys: NDArray[np.integer]) -> Iterable[tuple[int, Rows]]:
    order = np.argsort(keys, kind="stable")
    values, starts = np.unique(keys[order], return_index=True)
    return zip(values.tolist(), np.split(rows.take(order), starts[1:]), strict=False)
