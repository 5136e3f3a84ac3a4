"""Runs the network in threads, while the caller's thread makes the next windows."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

from numba import config

from monitor.arrays import Bools, Floats, State
from monitor.models.lanes import Float32s
from monitor.models.pair_scorer import Batch, Device
from monitor.models.pairwatch_compiled import CompiledPairWatch

Network = Callable[[Float32s, Bools], Floats]


def open_device(name: str) -> Device:
    """For the setting `device`. Raises UserError if there is no such GPU."""
    if name == "cpu":  # a thread for each core that this process may use
        return partial(_in_threads, CompiledPairWatch, config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]
    from stream.devices.gpu import TorchPairWatch, require_gpu  # PyTorch takes seconds to load

    require_gpu(name)
    return partial(_in_threads, partial(TorchPairWatch, name), 1)


def _in_threads(
    network_of: Callable[[State], Network], threads: int, parameters: State, batches: Iterable[Batch]
) -> Iterator[Floats]:
    network = network_of(parameters)
    running: deque[Future[Floats]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for batch in batches:
            running.append(pool.submit(network, *batch))
            if len(running) > 2 * threads:
                yield running.popleft().result()
        yield from (future.result() for future in running)
