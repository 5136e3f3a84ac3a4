"""Arrays are read by field name, so that neither a state nor a fact is a kernel's memory layout."""

from collections.abc import Callable, Mapping
from operator import itemgetter
from typing import TypeVar

import numpy as np

from monitor.arrays import Records

Fact = TypeVar("Fact")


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


def fact_reader(fact: Callable[..., Fact], dtype: np.dtype[np.void]) -> Callable[[bytes | tuple[object, ...]], Fact]:
    """Makes a fact from a row's values, as `item` gives them, by the names of its fields."""
    names = list(fact.__annotations__)
    pick = itemgetter(*map((dtype.names or ()).index, names))
    vectors = [place for place, name in enumerate(names) if dtype[name].shape]

    def read(row: bytes | tuple[object, ...]) -> Fact:
        values = list(pick(row))
        for place in vectors:
            values[place] = values[place].tolist()
        return fact(*values)

    return read
