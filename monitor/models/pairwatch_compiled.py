"""A trained PairWatch as one kernel. It spares the monitor PyTorch's seconds of loading and its cost for each step."""

import math
from typing import NamedTuple

import numpy as np

from monitor.arrays import Bools, Floats, Record, Records, State, kernel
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
        self._layers = tuple(_layer(parameters, f"layers.{index}.") for index in range(LAYERS))

    def __call__(self, windows: Float32s, known: Bools) -> Floats:  # (n, WINDOW_HOURS, channels), (n, WINDOW_HOURS)
        """The raw scores. Threads may call this at once, and do not hold one another up."""
        geometry, workspace = np.concatenate([windows, np.abs(windows)], axis=-1), np.empty(1, WORKSPACE)
        return _scores(
            windows, geometry, known, workspace, self._embed, self._positions, self._layers, self._reconstruct
        )


@kernel
def _scores(
    windows: Float32s,
    geometry: Float32s,
    known: Bools,
    workspace: Records,
    embed: Float32s,
    positions: Float32s,
    layers: tuple[_Layer, ...],
    reconstruct: Float32s,
) -> Floats:
    scores, discrepancy = np.empty(len(windows)), np.empty((LAYERS, HEADS, WINDOW_HOURS), np.float32)
    for place in range(len(windows)):
        hidden = _linear(windows[place], embed)
        for row in range(hidden.size // WIDTH):
            store(hidden, row, load(hidden, row) + load(positions, row))
        for index in range(LAYERS):
            _encode(hidden, geometry[place], discrepancy[index], workspace[0], layers[index])
        scores[place] = _softmin_error(windows[place], _linear(hidden, reconstruct), discrepancy, known[place])
    return scores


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
def _encode(hidden: Float32s, geometry: Float32s, discrepancy: Float32s, work: Record, layer: _Layer) -> None:
    """Updates `hidden`, and writes `discrepancy`."""
    project, merge, sigma, beta, widen, narrow, first_norm, second_norm, alpha = layer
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
    attend(work, _linear(hidden, project), features, sharpness, mixed, discrepancy)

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
