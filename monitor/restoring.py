"""Stored arrays are read by field name, so that a state is not a kernel's memory layout."""

from collections.abc import Mapping

import numpy as np

from monitor.arrays import Records


def by_field_name(stored: Records, dtype: np.dtype[np.void], defaults: Mapping[str, float] | None = None) -> Records:
    """A writable array of `dtype`. A field that `stored` lacks takes its default, or zero."""
    if stored.dtype == dtype and stored.dtype.isalignedstruct == dtype.isalignedstruct:
        return np.require(stored, requirements=["C", "W", "O"])
    array = np.zeros(stored.shape, dtype)
    for name in dtype.names or ():
        if name not in (stored.dtype.names or ()):
            array[name] = (defaults or {}).get(name, array[name])
        elif dtype[name].names:
            array[name] = by_field_name(stored[name], dtype[name])
        else:
            array[name] = stored[name]
    return array
