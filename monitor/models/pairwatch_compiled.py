"""A trained PairWatch as one kernel. It spares the monitor PyTorch's seconds of loading and its cost for each step."""

import math
from typing import NamedTuple

import numpy as np

from monitor.arrays import Bools, Records, State, kernel
from monitor.models.association import HEADS, LAYERS, MODEL_SIZE, NARROWEST_BANDWIDTH, WORKSPACE, attend
from monitor.models.lane_math import gelu, multiply
from monitor.models.lanes import WIDTH, Float32s, load, multiply_add, spread, store, total
from monitor.models.pair_channels import WINDOW_HOURS

NORM_EPSILON = 1e-5
PANELS = MODEL_SIZE // WIDTH
HOURS_IN_CACHE = 24  # the feed-forward step takes this many at a time


class _Layer(NamedTuple):
    """Linear maps are (panels, inputs + 1, WIDTH), with the bias last. Norms are (2, MODEL_SIZE)."""

    project: Float32s
    merge: Float32s
    sigma: Float32s
    beta: Float32s
    widen: Float32s
    narrow: Float32s
    first_norm: Float32s
    second_norm: Float32s
    alpha: Float32s


def _in_panels(parameters: State, name: str) -> Float32s:
    rows = np.column_stack([parameters[f"{name}.weight"], parameters[f"{name}.bias"]])
    padded = np.pad(rows, ((0, -len(rows) % WIDTH), (0, 0)))
    return np.ascontiguousarray(padded.reshape(-1, WIDTH, rows.shape[1]).mT, np.float32)


def _layer(parameters: State, prefix: str) -> _Layer:
    maps = {name: _in_panels(parameters, prefix + name) for name in _Layer._fields[:6]}
    norms = {
        name: np.array([parameters[f"{prefix}{name}.{part}"] for part in ("weight", "bias")], np.float32)
        for name in ("first_norm", "second_norm")
    }
    return _Layer(**maps, **norms, alpha=np.array(parameters[f"{prefix}alpha"], np.float32))


class CompiledPairWatch:
    def __init__(self, parameters: State) -> None:  # named as in the trainable model
        self._embed, self._reconstruct = _in_panels(parameters, "embed"), _in_panels(parameters, "reconstruct")
        self._positions = np.array(parameters["positions"], np.float32)
        self._layers = [_layer(parameters, f"layers.{index}.") for index in range(LAYERS)]
        self._workspace = np.zeros(1, WORKSPACE)

    def score(self, window: Float32s, known: Bools) -> float:  # (WINDOW_HOURS, channels), (WINDOW_HOURS,)
        geometry = np.hstack([window, np.abs(window)])
        hidden = _linear(window, self._embed) + self._positions
        discrepancy = np.empty((LAYERS, HEADS, WINDOW_HOURS), np.float32)
        for index, layer in enumerate(self._layers):
            _encode(hidden, geometry, discrepancy[index], self._workspace, *layer)
        return _softmin_error(window, _linear(hidden, self._reconstruct), discrepancy, known)


@kernel
def _linear(inputs: Float32s, panels: Float32s) -> Float32s:
    outputs = np.empty((len(inputs), len(panels) * WIDTH), np.float32)
    for panel in range(len(panels)):
        multiply(inputs, panels[panel], outputs, panel, load(panels[panel], inputs.shape[1]))
    return outputs


@kernel
def _add_and_normalize(hidden: Float32s, change: Float32s, norm: Float32s) -> None:
    for hour in range(len(hidden)):
        at, sums, squares = hour * PANELS, spread(0), spread(0)
        for panel in range(PANELS):
            store(hidden, at + panel, load(hidden, at + panel) + load(change, at + panel))
            sums = sums + load(hidden, at + panel)
        mean = total(sums) / MODEL_SIZE
        for panel in range(PANELS):
            centered = load(hidden, at + panel) - mean
            squares = multiply_add(centered, centered, squares)
        scale = 1 / math.sqrt(total(squares) / MODEL_SIZE + NORM_EPSILON)
        for panel in range(PANELS):
            normalized = (load(hidden, at + panel) - mean) * scale
            store(hidden, at + panel, multiply_add(normalized, load(norm, panel), load(norm, PANELS + panel)))


@kernel
def _bandwidth(value: float) -> float:
    return value if value > 20 else max(np.log1p(np.exp(value)), NARROWEST_BANDWIDTH)


@kernel
def _encode(
    hidden: Float32s,  # updated
    geometry: Float32s,
    discrepancy: Float32s,  # written
    workspace: Records,
    project: Float32s,
    merge: Float32s,
    sigma: Float32s,
    beta: Float32s,
    widen: Float32s,
    narrow: Float32s,
    first_norm: Float32s,
    second_norm: Float32s,
    alpha: Float32s,
) -> None:
    sigmas, betas = _linear(hidden, sigma), _linear(geometry, beta)
    sharpness, features = np.empty((2, HEADS, WINDOW_HOURS), np.float32), np.empty(geometry.shape[::-1], np.float32)
    for head in range(HEADS):
        gate = 1 / (1 + math.exp(-alpha[head]))
        for hour in range(WINDOW_HOURS):
            sharpness[0, head, hour] = 1 / _bandwidth(sigmas[hour, head]) ** 2
            sharpness[1, head, hour] = gate / _bandwidth(betas[hour, head]) ** 2
    for feature in range(len(features)):
        for hour in range(WINDOW_HOURS):
            features[feature, hour] = geometry[hour, feature]
    mixed = np.empty((WINDOW_HOURS, MODEL_SIZE), np.float32)
    attend(workspace[0], _linear(hidden, project), features, sharpness, mixed, discrepancy)

    for start in range(0, WINDOW_HOURS, HOURS_IN_CACHE):
        hours = hidden[start : start + HOURS_IN_CACHE]
        _add_and_normalize(hours, _linear(mixed[start : start + HOURS_IN_CACHE], merge), first_norm)
        widened = _linear(hours, widen)
        for row in range(widened.size // WIDTH):
            store(widened, row, gelu(load(widened, row)))
        _add_and_normalize(hours, _linear(widened, narrow), second_norm)


@kernel
def _softmin_error(window: Float32s, reconstruction: Float32s, discrepancy: Float32s, known: Bools) -> float:
    by_hour, least = np.zeros(WINDOW_HOURS), np.inf
    for hour in range(WINDOW_HOURS):
        for layer in range(LAYERS):
            for head in range(HEADS):
                by_hour[hour] += discrepancy[layer, head, hour] / (LAYERS * HEADS)
        if known[hour]:
            least = min(least, by_hour[hour])
    weighted_error = weights = 0.0
    for hour in range(WINDOW_HOURS):
        weight = math.exp(least - by_hour[hour]) if known[hour] else 0.0
        weights += weight
        for channel in range(window.shape[1]):
            weighted_error += weight * (reconstruction[hour, channel] - window[hour, channel]) ** 2
    return weighted_error / weights
