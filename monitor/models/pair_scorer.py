"""Trained PairWatch weights as a function from two objects' sets to a score in [0, 1]."""

import numpy as np

from monitor.arrays import Records, State
from monitor.models.pair_channels import Channels, PairWindow, pair_window
from monitor.models.pairwatch_compiled import CompiledPairWatch

NETWORK_PREFIX = "pairwatch.network."


class PairScorer:
    """One window a call on one thread, so that a score never depends on what else is scored."""

    def __init__(self, weights: State) -> None:
        self._weights = weights
        self._network = CompiledPairWatch({name.removeprefix(NETWORK_PREFIX): array for name, array in weights.items()})
        self._channels = Channels(
            tuple(weights["pairwatch.columns"].tolist()),
            bool(weights["pairwatch.compressed"]),
            weights["pairwatch.mean"],
            weights["pairwatch.deviation"],
        )

    def score(self, first: Records, second: Records, end_day: float) -> float:  # (sets,) of ORBIT each
        """The share of natural close encounters that score lower than these 336 hours; 0 with nothing to judge."""
        window = pair_window(first, second, end_day)
        return 0.0 if window is None else self.calibrated(self.raw_score(window))

    def raw_score(self, window: PairWindow) -> float:
        return self._network.score(self._channels(window.kinematics), window.known)

    def calibrated(self, raw_score: float) -> float:
        quantiles = self._weights["pairwatch.quantiles"]
        return float(np.interp(raw_score, quantiles, np.linspace(0, 1, len(quantiles))))
