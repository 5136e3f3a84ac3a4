"""Trained PairWatch weights as a function from windows to scores in [0, 1]."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice, starmap

import numpy as np
from numpy.typing import ArrayLike

from monitor.arrays import Bools, Floats, State
from monitor.models.lanes import Float32s
from monitor.models.pair_channels import Channels, PairWindow
from monitor.models.pairwatch_compiled import CompiledPairWatch

NETWORK_PREFIX = "pairwatch.network."
BATCH_WINDOWS = 32

Batch = tuple[Float32s, Bools]  # the channels and known hours of up to BATCH_WINDOWS windows
# Calls the network on each batch, as `starmap` does. A driver may bring one that uses threads.
BatchMap = Callable[[CompiledPairWatch, Iterable[Batch]], Iterable[Floats]]


class PairScorer:
    """A score is the share of natural close encounters that score lower, and 0 where there is no window to judge."""

    def __init__(self, weights: State) -> None:
        self._weights = weights
        self._network = CompiledPairWatch({name.removeprefix(NETWORK_PREFIX): array for name, array in weights.items()})
        self._channels = Channels(
            tuple(weights["pairwatch.columns"].tolist()),
            bool(weights["pairwatch.compressed"]),
            weights["pairwatch.mean"],
            weights["pairwatch.deviation"],
        )

    def score(self, window: PairWindow | None) -> float:
        return float(self.calibrated(self._network(*self._batch([window])))[0]) if window else 0.0

    def scores(self, windows: Iterable[PairWindow | None], batch_map: BatchMap) -> Floats:
        is_judged: list[bool] = []

        def judged() -> Iterator[PairWindow]:
            for window in windows:
                is_judged.append(window is not None)
                if window:
                    yield window

        raw_scores = self.raw_scores(judged(), batch_map)
        scores = np.zeros(len(is_judged))
        scores[np.flatnonzero(is_judged)] = self.calibrated(raw_scores)
        return scores

    def raw_scores(self, windows: Iterable[PairWindow], batch_map: BatchMap = starmap) -> Floats:
        """Windows are drawn as the network is ready for them, so that only a few are ever held."""
        remaining = iter(windows)
        batches = map(self._batch, iter(lambda: list(islice(remaining, BATCH_WINDOWS)), []))
        return np.fromiter(chain.from_iterable(batch_map(self._network, batches)), float)

    def calibrated(self, raw_scores: ArrayLike) -> Floats:
        quantiles = self._weights["pairwatch.quantiles"]
        return np.interp(np.asarray(raw_scores, float), quantiles, np.linspace(0, 1, len(quantiles)))

    def _batch(self, windows: list[PairWindow]) -> Batch:
        return np.array([self._channels(one.kinematics) for one in windows]), np.array([one.known for one in windows])
