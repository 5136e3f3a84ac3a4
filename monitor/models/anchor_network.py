"""The Anchor AE's network, loss and optimizer (section 3.3 of its paper), on one batch of 16 at a time.

Parameters lie layer by layer as PyTorch orders them: weights, biases, and for a hidden layer LayerNorm's gains and
shifts. Indexes are unsigned in the inner loops, which spares each a test for wrapping.
"""

import math

import numpy as np

from monitor.arrays import Bool, Int, Record, Records, kernel
from monitor.models.hourly_channels import Float32s

BATCH = 16
FEATURES = 6
LATENTS = 5
UNITS = (FEATURES, 16, 8, LATENTS, 8, 16, FEATURES)
LAYERS = len(UNITS) - 1
IS_HIDDEN = (True, True, False, True, True, False)
LEAK = np.float32(0.2)
NORM_EPSILON = 1e-5
NEIGHBORS = 3
ANCHOR_WEIGHT = 0.1
LEARNING_RATE, MOMENT_DECAY, SQUARE_DECAY, ADAM_EPSILON = map(np.float32, (1e-3, 0.9, 0.999, 1e-8))

_SIZES = [(UNITS[layer] + (3 if IS_HIDDEN[layer] else 1)) * UNITS[layer + 1] for layer in range(LAYERS)]
PARAMETERS = sum(_SIZES)
FIRST_PARAMETER = tuple(sum(_SIZES[:layer]) for layer in range(LAYERS))
FIRST_UNIT = tuple(sum(UNITS[:layer]) for layer in range(LAYERS + 1))
FIRST_LATENT, FIRST_OUTPUT = FIRST_UNIT[LAYERS // 2], FIRST_UNIT[LAYERS]
STORED_PARAMETERS = 688  # a whole number of cache lines

NETWORK = np.dtype([*[(name, "f4", STORED_PARAMETERS) for name in ("parameters", "moment", "square")], ("steps", "i8")])
WORKSPACE = np.dtype(
    [
        *[(name, "f4", (BATCH, sum(UNITS))) for name in ("values", "normalized", "slopes")],
        ("inverse_deviation", "f4", (BATCH, LAYERS)),
        ("distances", "f4", BATCH),
        ("gradient", "f4", STORED_PARAMETERS),
    ]
)


def initial_parameters(random: np.random.Generator) -> Float32s:  # (PARAMETERS,)
    """Drawn as PyTorch draws them."""
    parts = []
    for inputs, outputs, is_hidden in zip(UNITS, UNITS[1:], IS_HIDDEN, strict=False):
        parts.append(random.uniform(-1, 1, (inputs + 1) * outputs) / np.sqrt(inputs))
        parts += [np.ones(outputs), np.zeros(outputs)] * is_hidden
    return np.concatenate(parts, dtype=np.float32)


@kernel
def forward(network: Record, work: Record, batch: Float32s, sample: Int) -> None:  # (FEATURES, BATCH)
    """From one sample of the batch to its reconstruction, in the last units of its row of `work.values`."""
    parameters, values = network.parameters, work.values[sample]
    for unit in range(FEATURES):
        values[unit] = batch[unit, sample]
    for layer in range(LAYERS):
        inputs, outputs, source, target = UNITS[layer], UNITS[layer + 1], FIRST_UNIT[layer], FIRST_UNIT[layer + 1]
        weights = FIRST_PARAMETER[layer]
        biases, mean, variance = weights + inputs * outputs, np.float32(0), np.float32(0)
        for unit in range(outputs):
            value = parameters[np.uint64(biases + unit)]
            for i in range(inputs):
                value += parameters[np.uint64(weights + unit * inputs + i)] * values[np.uint64(source + i)]
            values[np.uint64(target + unit)] = value
            mean += value
        if not IS_HIDDEN[layer]:
            continue
        mean /= np.float32(outputs)
        for unit in range(target, target + outputs):
            variance += (values[np.uint64(unit)] - mean) ** 2
        scale = work.inverse_deviation[sample, layer] = np.float32(1 / math.sqrt(variance / outputs + NORM_EPSILON))
        for unit in range(outputs):
            at, gain = np.uint64(target + unit), np.uint64(biases + outputs + unit)
            normalized = work.normalized[sample, at] = (values[at] - mean) * scale
            value = normalized * parameters[gain] + parameters[gain + np.uint64(outputs)]
            values[at] = max(value, value * LEAK)


@kernel
def _add_anchor_slopes(work: Record) -> None:
    """The slope of the mean distance from each latent to its nearest three."""
    values, distances, latents = work.values, work.distances, range(FIRST_LATENT, FIRST_LATENT + LATENTS)
    for sample in range(BATCH):
        for other in range(BATCH):
            square = np.float32(0)
            for unit in latents:
                square += (values[sample, unit] - values[other, unit]) ** 2
            distances[other] = math.inf if other == sample else square
        for _ in range(NEIGHBORS):
            nearest = 0
            for other in range(BATCH):
                nearest = other if distances[other] < distances[nearest] else nearest
            pull = ANCHOR_WEIGHT / (BATCH * NEIGHBORS) / max(math.sqrt(distances[nearest]), 1e-20)
            distances[nearest] = math.inf
            for unit in latents:
                slope = pull * (values[sample, unit] - values[nearest, unit])
                work.slopes[sample, unit] += slope
                work.slopes[nearest, unit] -= slope


@kernel
def _backward(network: Record, work: Record, sample: int) -> None:
    """Add one sample's part of the gradient, given the slopes at its outputs and latents."""
    parameters, gradient = network.parameters, work.gradient
    values, normalized, slopes = work.values[sample], work.normalized[sample], work.slopes[sample]
    for layer in range(LAYERS - 1, -1, -1):
        inputs, outputs, source, target = UNITS[layer], UNITS[layer + 1], FIRST_UNIT[layer], FIRST_UNIT[layer + 1]
        weights = FIRST_PARAMETER[layer]
        biases, mean, along = weights + inputs * outputs, np.float32(0), np.float32(0)
        for unit in range(outputs if IS_HIDDEN[layer] else 0):
            at, gain = np.uint64(target + unit), np.uint64(biases + outputs + unit)
            slope = slopes[at] * (np.float32(1) if values[at] > 0 else LEAK)
            gradient[gain] += slope * normalized[at]
            gradient[gain + np.uint64(outputs)] += slope
            slope = slopes[at] = slope * parameters[gain]
            mean, along = mean + slope, along + slope * normalized[at]
        for unit in range(outputs):
            slope = slopes[np.uint64(target + unit)]
            if IS_HIDDEN[layer]:
                slope -= (mean + normalized[np.uint64(target + unit)] * along) / np.float32(outputs)
                slope *= work.inverse_deviation[sample, layer]
            gradient[np.uint64(biases + unit)] += slope
            for i in range(inputs):
                weight, at = np.uint64(weights + unit * inputs + i), np.uint64(source + i)
                gradient[weight] += slope * values[at]
                slopes[at] += slope * parameters[weight]


@kernel
def learn(network: Record, work: Record, batch: Float32s, anchored: Bool) -> None:  # (FEATURES, BATCH)
    """One Adam step on the mean squared error, plus the anchor loss if `anchored`."""
    for sample in range(BATCH):
        forward(network, work, batch, sample)
        for unit in range(FIRST_OUTPUT):
            work.slopes[sample, unit] = 0
        for unit in range(FEATURES):
            error = work.values[sample, FIRST_OUTPUT + unit] - work.values[sample, unit]
            work.slopes[sample, FIRST_OUTPUT + unit] = 2 * error / (BATCH * FEATURES)
    if anchored:
        _add_anchor_slopes(work)
    for sample in range(BATCH):
        _backward(network, work, sample)

    network.steps += 1
    one = np.float32(1)
    step_size = np.float32(LEARNING_RATE / (1 - np.float64(MOMENT_DECAY) ** network.steps))
    correction = np.float32(1 / (1 - np.float64(SQUARE_DECAY) ** network.steps))
    for i in range(STORED_PARAMETERS):
        gradient, work.gradient[i] = work.gradient[i], 0
        moment = network.moment[i] = network.moment[i] * MOMENT_DECAY + gradient * (one - MOMENT_DECAY)
        square = network.square[i] = network.square[i] * SQUARE_DECAY + gradient * gradient * (one - SQUARE_DECAY)
        network.parameters[i] -= moment * step_size / (np.sqrt(square * correction) + ADAM_EPSILON)


def train(networks: Records, batches: Float32s, anchored: bool = True) -> None:  # (networks, steps, FEATURES, BATCH)
    _train(networks, np.ascontiguousarray(batches, np.float32), anchored, np.zeros(1, WORKSPACE))


@kernel
def _train(networks: Records, batches: Float32s, anchored: bool, workspace: Records) -> None:
    for index in range(len(networks)):
        for step in range(batches.shape[1]):
            learn(networks[index], workspace[0], batches[index, step], anchored)


def reconstruct(network: Record, samples: Float32s) -> tuple[Float32s, Float32s]:
    """The reconstructions (samples, FEATURES) and the latents (samples, LATENTS)."""
    values = np.empty((len(samples), sum(UNITS)), np.float32)
    _all_values(network, np.ascontiguousarray(samples[..., None], np.float32), np.zeros(1, WORKSPACE), values)
    return values[:, FIRST_OUTPUT:], values[:, FIRST_LATENT : FIRST_LATENT + LATENTS]


@kernel
def _all_values(network: Record, samples: Float32s, workspace: Records, values: Float32s) -> None:
    for index in range(len(samples)):
        forward(network, workspace[0], samples[index], np.int64(0))
        for unit in range(values.shape[1]):
            values[index, unit] = workspace[0].values[0, unit]
