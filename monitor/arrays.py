"""Array types, and the one way that kernels are compiled."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numba
import numpy as np
import orjson
from numba.extending import register_jitable
from numpy.typing import NDArray

from schemas.messages.encoding import encode

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
# A kernel is compiled again for each literal that it is called with, unless that is passed as a NumPy scalar.
Int = int | np.int64
Bool = bool | np.bool_
Records = NDArray[np.void]
Record = Any  # one row of a structured array, which a kernel reads and writes by attribute
State = dict[str, NDArray[Any]]  # what a component saves: named arrays that hold no Python objects

Function = TypeVar("Function", bound=Callable[..., Any])
# Numba counts references to arrays at each call and slice, which can take longer than the work. `_nrt` switches that.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
_compiled = partial(numba.njit, cache=True, **_OPTIONS)


def kernel(function: Function) -> Function:
    """Compile a loop over objects or pairs. One item at a time, its numbers cannot depend on what shares the call."""
    return cast(Function, _compiled(function, nogil=True))


def allocating_kernel(function: Function) -> Function:
    """For one that makes or returns an array or a list, or calls a kernel that returns one. A plain one must not."""
    return cast(Function, _compiled(function, nogil=True, _nrt=True))


def brief_kernel(function: Function) -> Function:
    """For one pair or burn a call. It keeps the GIL, which a busy thread would take 5 ms to give back."""
    return cast(Function, _compiled(function, _nrt=True))


def inner_kernel(function: Function) -> Function:
    """For the body of a hot loop, which LLVM would find too long to merge into its callers."""
    return cast(Function, _compiled(function, forceinline=True))


def stage(function: Function) -> Function:
    """A few calls of kernels. Python runs it as it stands, and a kernel that calls it has it compiled."""
    return register_jitable(**_OPTIONS)(function)


def grown(array: NDArray[Any], rows: int) -> NDArray[Any]:
    """The array with room for at least this many rows; new rows are zero."""
    if rows <= len(array):
        return array
    # Spare rows take no memory until they are written, and a catalog that has just been loaded soon grows a little.
    larger = np.zeros((rows * 3 // 2, *array.shape[1:]), array.dtype)
    # As bytes, since NumPy copies records field by field.
    larger[: len(array)].view(np.uint8)[...] = array.view(np.uint8)
    return larger


def packed_json(value: Any) -> NDArray[np.uint8]:
    return np.frombuffer(encode(value), np.uint8)


def unpacked_json(array: NDArray[np.uint8]) -> Any:
    return orjson.loads(array.tobytes())
