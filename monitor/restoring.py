"""Arrays are read by field name, so that neither a state nor a fact is a kernel's memory layout."""

from collections.abc import Callable, Mapping, Sequence
from operator import itemgetter
from struct import Struct
from typing import Any, TypeVar

import numpy as np

from monitor.arrays import Records

Fact = TypeVar("Fact", bound=tuple[Any, ...])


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


def row_reader(dtype: np.dtype[np.void], names: Sequence[str]) -> Callable[[Any, int], tuple[Any, ...]]:
    """Reads these fields of one row of a contiguous array, several times faster than NumPy. Text keeps its padding."""
    layout, end, count, places = "=", 0, 0, {}
    for name, (field, offset, *_) in sorted((dtype.fields or {}).items(), key=lambda item: item[1][1]):
        if name in names:
            size = field.shape[0] if field.shape else 1
            code = (
                f"{field.itemsize}s"
                if field.kind == "S"
                else size * ("q" if field.base == np.int64 else field.base.char)
            )
            layout, end = f"{layout}{offset - end}x{code}", offset + field.itemsize
            places[name], count = slice(count, count + size) if field.shape else count, count + size
    unpack, pick, size = Struct(layout).unpack_from, itemgetter(*map(places.get, names)), dtype.itemsize
    return lambda array, row: pick(unpack(array, row * size))


def fact_reader(fact: type[Fact], dtype: np.dtype[np.void]) -> Callable[[Records, int], Fact]:
    """Makes a named tuple from the fields of a row that have its names."""
    read = row_reader(dtype, list(fact.__annotations__))
    return lambda array, row: tuple.__new__(fact, read(array, row))
