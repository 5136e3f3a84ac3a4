"""Trained PairWatch weights as a function from two objects' sets to a score in [0, 1]."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from monitor.arrays import Records, State
from monitor.models.pair_channels import Channels, PairWindow, pair_window

NETWORK_PREFIX = "pairwatch.network."


class PairScorer:
    """One window a call on one thread, so that a score never depends on what else is scored."""

    def __init__(self, weights: State) -> None:
        self._weights = weights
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
        return self._network_score(window)

    def calibrated(self, raw_score: float) -> float:
        quantiles = self._weights["pairwatch.quantiles"]
        return float(np.interp(raw_score, quantiles, np.linspace(0, 1, len(quantiles))))

    @cached_property
    def _network_score(self) -> Callable[[PairWindow], float]:
        # PyTorch takes seconds to load, and a replay of lone satellites never scores a pair.
        import torch

        from monitor.models.pairwatch import PairWatch

        network = PairWatch(len(self._channels.columns))
        network.load_state_dict(
            {name: torch.tensor(self._weights[NETWORK_PREFIX + name]) for name in network.state_dict()}
        )

        @torch.inference_mode()
        def score(window: PairWindow) -> float:
            torch.set_num_threads(1)  # it holds for the calling thread, and sums differ with the number of threads
            return float(
                network.score(torch.tensor(self._channels(window.kinematics)[None]), torch.tensor(window.known))
            )

        return score
