"""Spreads work that releases the GIL over the cores. The parts are the same however many cores there are."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from numba import config

Result = TypeVar("Result")

MOST_HELPERS = 7  # with more, they only queue for the GIL between parts
_HELPERS: int = min(config.NUMBA_NUM_THREADS - 1, MOST_HELPERS)  # type: ignore[attr-defined]
_pool = ThreadPoolExecutor(_HELPERS, "part") if _HELPERS else None


def in_parts(work: Callable[[int, int], Result], count: int, part_size: int) -> list[Result]:
    """`work(start, end)` for each part of `range(count)`, in order. No part may read what another writes."""
    if count <= part_size:
        return [work(0, count)]
    parts = [(start, min(start + part_size, count)) for start in range(0, count, part_size)]
    if _pool is None:
        return [work(*part) for part in parts]
    futures = [_pool.submit(work, *part) for part in parts]
    # The caller works from the far end, so it never waits for a helper that has no core to run on.
    own = {place: work(*parts[place]) for place in reversed(range(len(parts))) if futures[place].cancel()}
    return [own[place] if place in own else future.result() for place, future in enumerate(futures)]
