"""Spreads work that releases the GIL over the cores. The parts are the same however many cores there are."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

import numpy as np
from numba import config
from numba.extending import overload

Result = TypeVar("Result")

MOST_HELPERS = 7  # with more, they only queue for the GIL between parts
_HELPERS: int = min(config.NUMBA_NUM_THREADS - 1, MOST_HELPERS)  # type: ignore[attr-defined]
_ZERO = np.int64(0)
_pool = ThreadPoolExecutor(_HELPERS, "part") if _HELPERS else None


def begin(work: Callable[[], Result]) -> Callable[[], Result]:
    """Offer work to another core. The returned function gives its result, and does it itself if nobody has begun."""
    if _pool is None:
        return work
    future = _pool.submit(work)
    return lambda: work() if future.cancel() else future.result()


def begin_parts(work: Callable[[int, int], Result], count: int, part_size: int) -> Callable[[], list[Result]]:
    """The same for `work(start, end)` on each part of `range(count)`. No part may read what another writes."""
    if count <= part_size:
        return lambda: [work(0, count)]
    parts = [begin(partial(work, start, min(start + part_size, count))) for start in range(0, count, part_size)]
    return lambda: [finish() for finish in reversed(parts)][::-1]  # the helpers work from the front


def in_parts(work: Callable[[int, int], Result], count: int, part_size: int) -> list[Result]:
    return [work(0, count)] if count <= part_size else begin_parts(work, count, part_size)()


def summed_in_parts(work: Callable[..., int]) -> Callable[..., int]:
    """For a stage to call a kernel that ends in `start, end`. Once the stage is compiled, there is only one part."""

    def spread(count: int, part_size: int, arguments: tuple[Any, ...]) -> int:
        return sum(in_parts(partial(work, *arguments), count, part_size))

    overload(spread)(
        lambda count, part_size, arguments: lambda count, part_size, arguments: work(*arguments, _ZERO, count)
    )
    return spread
