"""Spreads work that releases the GIL over the cores. The parts are the same however many cores there are."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from numba import config

Result = TypeVar("Result")

MOST_HELPERS = 7  # with more, they only queue for the GIL between parts
_HELPERS: int = min(config.NUMBA_NUM_THREADS - 1, MOST_HELPERS)  # type: ignore[attr-defined]
_pool = ThreadPoolExecutor(_HELPERS, "part") if _HELPERS else None


def begin_parts(work: Callable[[int, int], Result], count: int, part_size: int) -> Callable[[], list[Result]]:
    """Set the other cores to `work(start, end)` on each part of `range(count)`. No part may read what another writes.

    The function that it returns helps with what is left, and gives the results in order.
    """
    parts = [(start, min(start + part_size, count)) for start in range(0, count, part_size)]
    if _pool is None or len(parts) < 2:
        return lambda: [work(*part) for part in parts]
    futures = [_pool.submit(work, *part) for part in parts]

    def finish() -> list[Result]:
        # The caller works from the far end, so it never waits for a part that has not begun.
        own = {place: work(*parts[place]) for place in reversed(range(len(parts))) if futures[place].cancel()}
        return [own[place] if place in own else future.result() for place, future in enumerate(futures)]

    return finish


def in_parts(work: Callable[[int, int], Result], count: int, part_size: int) -> list[Result]:
    return [work(0, count)] if count <= part_size else begin_parts(work, count, part_size)()
