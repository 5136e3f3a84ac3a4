"""Trained PairWatch weights, run by ONNX Runtime on the graphs that are exported from `pairwatch.py`.

A graph holds no weights of its own. Each call takes one window on one thread, so no score depends on another.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, islice
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from monitor.arrays import Floats, Records, State
from monitor.cores import in_parts
from monitor.models.course_channels import verdict_inputs
from monitor.models.hourly_channels import Channels, PairWindow

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

VERDICT_PREFIX, NETWORK_PREFIX, GRAPH_PREFIX = "verdict.", "pairwatch.network.", "graph."
HELD_WINDOWS, PART_WINDOWS = 256, 4


class Graph:
    def __init__(self, name: str, weights: State, prefix: str) -> None:
        self._name, self._weights, self._prefix = name, weights, prefix

    @cached_property
    def _session(self) -> "InferenceSession":
        import onnxruntime  # many commands never score a pair

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        names = [name for name in self._weights if name.startswith(self._prefix)]
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(np.array(self._weights[name], order="C")) for name in names]
        options.add_external_initializers([name.removeprefix(self._prefix) for name in names], values)
        graph = self._weights[GRAPH_PREFIX + self._name].tobytes()
        slower = ["SkipLayerNormFusion"]  # than the two steps that it joins
        return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"], disabled_optimizers=slower)

    def __call__(self, inputs: Iterable[State]) -> Floats:
        """Inputs are drawn as the network is ready for them, so that only a few are ever held."""
        session, remaining = self._session, iter(inputs)
        results: list[float] = []

        def run(start: int, end: int) -> list[float]:
            return [session.run(None, one)[0].item() for one in held[start:end]]

        while held := list(islice(remaining, HELD_WINDOWS)):
            results += chain.from_iterable(in_parts(run, len(held), PART_WINDOWS))
        return np.array(results, float)


class VerdictScorer:
    def __init__(self, weights: State) -> None:
        self._graph = Graph("verdict", weights, VERDICT_PREFIX)

    def log_odds(self, courses: Records, settings: Records) -> Floats:
        """That each course was steered, where steered and natural ones are about equally common."""
        windows, contexts = verdict_inputs(courses, settings)
        inputs = zip(windows[:, None], contexts[:, None], strict=True)
        return self._graph(({"window": window, "context": context} for window, context in inputs))


class HourlyScorer:
    """The paper's form, which some weights files hold. A score is the share of natural windows that score lower."""

    def __init__(self, weights: State) -> None:
        self._weights, columns = weights, tuple(weights["pairwatch.columns"].tolist())
        self._graph = Graph(f"hourly-{len(columns)}", weights, NETWORK_PREFIX)
        scales = weights["pairwatch.mean"], weights["pairwatch.deviation"]
        self._channels = Channels(columns, bool(weights["pairwatch.compressed"]), *scales)

    def scores(self, windows: Iterable[PairWindow | None]) -> Floats:
        """NaN where there is no window to judge."""
        is_judged: list[bool] = []

        def judged() -> Iterator[PairWindow]:
            for window in windows:
                is_judged.append(window is not None)
                if window:
                    yield window

        raw_scores = self.raw_scores(judged())
        scores = np.full(len(is_judged), np.nan)
        scores[np.flatnonzero(is_judged)] = self.calibrated(raw_scores)
        return scores

    def raw_scores(self, windows: Iterable[PairWindow]) -> Floats:
        inputs = ({"window": self._channels(one.kinematics)[None], "known": one.known[None]} for one in windows)
        return self._graph(inputs)

    def calibrated(self, raw_scores: ArrayLike) -> Floats:
        quantiles = self._weights["pairwatch.quantiles"]
        return np.interp(np.asarray(raw_scores, float), quantiles, np.linspace(0, 1, len(quantiles)))
