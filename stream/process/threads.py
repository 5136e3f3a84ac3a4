"""Runs PairWatch's network on every core, while the caller's thread makes the next windows."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from numba import config

from monitor.models.pair_scorer import Batch, Network

THREADS: int = config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]  # the cores that this process may use


def in_threads(network: Network, batches: Iterable[Batch]) -> Iterator[list[float]]:
    """Unlike the pool's `map`, this draws only a few batches ahead."""
    running: deque[Future[list[float]]] = deque()
    with ThreadPoolExecutor(THREADS) as pool:
        for batch in batches:
            running.append(pool.submit(network, *batch))
            if len(running) > 2 * THREADS:
                yield running.popleft().result()
        yield from (future.result() for future in running)
