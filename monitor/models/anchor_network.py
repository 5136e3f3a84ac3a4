"""The Anchor AE's network, loss and optimizer (section 3.3 of its paper), on one batch of 16 at a time.

A lane is a sample and a row is a unit. Parameters lie layer by layer as PyTorch orders them: weights, biases, and
for a hidden layer LayerNorm's gains and shifts.
"""

import numpy as np

from monitor.arrays import Record, Records, kernel
from monitor.models.lanes import (
    WIDTH,
    Float32s,
    Lanes,
    is_below,
    load,
    maximum,
    minimum,
    multiply_add,
    spread,
    sqrt,
    store,
    total,
)

BATCH = WIDTH
FEATURES = 6
LATENTS = 5
UNITS = (FEATURES, 16, 8, LATENTS, 8, 16, FEATURES)
LAYERS = len(UNITS) - 1
IS_HIDDEN = (True, True, False, True, True, False)
LEAK = 0.2
NORM_EPSILON = 1e-5
NEIGHBORS = 3
ANCHOR_WEIGHT = 0.1
LEARNING_RATE, MOMENT_DECAY, SQUARE_DECAY, ADAM_EPSILON = 1e-3, 0.9, 0.999, 1e-8

_SIZES = [(UNITS[layer] + (3 if IS_HIDDEN[layer] else 1)) * UNITS[layer + 1] for layer in range(LAYERS)]
PARAMETERS = sum(_SIZES)
FIRST_PARAMETER = tuple(sum(_SIZES[:layer]) for layer in range(LAYERS))
FIRST_ROW = tuple(sum(UNITS[:layer]) for layer in range(LAYERS + 1))
LATENT_ROW, OUTPUT_ROW = FIRST_ROW[LAYERS // 2], FIRST_ROW[LAYERS]
PARAMETER_ROWS = -(-PARAMETERS // WIDTH)

NETWORK = np.dtype(
    [
        *[(name, "f4", PARAMETER_ROWS * WIDTH) for name in ("parameters", "moment", "square")],  # the last two: Adam's
        ("steps", "i8"),
    ]
)
WORKSPACE = np.dtype(
    [
        *[(name, "f4", (sum(UNITS), BATCH)) for name in ("values", "normalized", "slopes")],
        ("inverse_deviation", "f4", (LAYERS, BATCH)),
        ("distances", "f4", (BATCH, BATCH)),
        ("reach", "f4", (2, BATCH)),  # to each sample's third neighbor, and the share of each neighbor tied at it
        ("gradient", "f4", PARAMETER_ROWS * WIDTH),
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
def forward(network: Record, work: Record) -> None:
    """From the batch in the first rows of `work.values` to its reconstruction in the last."""
    parameters, values = network.parameters, work.values
    for layer in range(LAYERS):
        inputs, outputs, source, target = UNITS[layer], UNITS[layer + 1], FIRST_ROW[layer], FIRST_ROW[layer + 1]
        weights = FIRST_PARAMETER[layer]
        biases = weights + inputs * outputs
        mean = spread(0)
        for unit in range(outputs):
            value = spread(parameters[np.uint64(biases + unit)])
            for i in range(inputs):
                value = multiply_add(
                    parameters[np.uint64(weights + unit * inputs + i)], load(values, source + i), value
                )
            store(values, target + unit, value)
            mean = mean + value
        if not IS_HIDDEN[layer]:
            continue
        mean, variance = mean / outputs, spread(0)
        for unit in range(outputs):
            centered = load(values, target + unit) - mean
            variance = multiply_add(centered, centered, variance)
        inverse_deviation = 1 / sqrt(variance / outputs + NORM_EPSILON)
        store(work.inverse_deviation, layer, inverse_deviation)
        for unit in range(outputs):
            normalized = (load(values, target + unit) - mean) * inverse_deviation
            store(work.normalized, target + unit, normalized)
            value = multiply_add(
                normalized, parameters[biases + outputs + unit], parameters[biases + 2 * outputs + unit]
            )
            store(values, target + unit, maximum(value, value * LEAK))


@kernel
def _neighbor_share(distance: Lanes, reach: Lanes, tied_share: Lanes) -> Lanes:
    inside = is_below(distance, reach)
    return inside + (1 - inside - is_below(reach, distance)) * tied_share


@kernel
def _add_anchor_slopes(work: Record) -> None:
    """The slope of the mean distance from each latent to its nearest three. Tied neighbors share the pull."""
    values, distances = work.values, work.distances
    for other in range(BATCH):
        square = spread(0)
        for row in range(LATENT_ROW, LATENT_ROW + LATENTS):
            offset = load(values, row) - values[row, other]
            square = multiply_add(offset, offset, square)
        store(distances, other, sqrt(square))
    for other in range(BATCH):
        distances[other, other] = np.inf

    first = second = third = spread(np.inf)
    for other in range(BATCH):
        distance = load(distances, other)
        third = minimum(third, maximum(second, distance))
        second = minimum(second, maximum(first, distance))
        first = minimum(first, distance)
    inside, outside = is_below(first, third) + is_below(second, third), spread(0)
    for other in range(BATCH):
        outside = outside + is_below(third, load(distances, other))
    tied_share = (NEIGHBORS - inside) / (BATCH - inside - outside)
    store(work.reach, 0, third)
    store(work.reach, 1, tied_share)

    for other in range(BATCH):
        distance = load(distances, other)
        chosen = _neighbor_share(distance, third, tied_share)
        chosen_by = _neighbor_share(distance, spread(work.reach[0, other]), spread(work.reach[1, other]))
        pull = (chosen + chosen_by) * (ANCHOR_WEIGHT / (BATCH * NEIGHBORS)) / maximum(distance, 1e-20)
        for row in range(LATENT_ROW, LATENT_ROW + LATENTS):
            store(work.slopes, row, multiply_add(pull, load(values, row) - values[row, other], load(work.slopes, row)))


@kernel
def _back_through_norm(network: Record, work: Record, layer: int) -> None:
    outputs, target, slopes = UNITS[layer + 1], FIRST_ROW[layer + 1], work.slopes
    gains = FIRST_PARAMETER[layer] + (UNITS[layer] + 1) * outputs
    mean, along = spread(0), spread(0)
    for unit in range(outputs):
        normalized = load(work.normalized, target + unit)
        slope = load(slopes, target + unit) * multiply_add(
            is_below(0, load(work.values, target + unit)), 1 - LEAK, LEAK
        )
        work.gradient[gains + unit] = total(slope * normalized)
        work.gradient[gains + outputs + unit] = total(slope)
        slope = slope * network.parameters[gains + unit]
        store(slopes, target + unit, slope)
        mean, along = mean + slope, multiply_add(slope, normalized, along)
    mean, along = mean / outputs, along / outputs
    for row in range(target, target + outputs):
        slope = load(slopes, row) - mean - load(work.normalized, row) * along
        store(slopes, row, slope * load(work.inverse_deviation, layer))


@kernel
def backward(network: Record, work: Record, anchored: bool) -> None:
    """After `forward`: the gradient of the mean squared error, plus the anchor loss if `anchored`."""
    parameters, values, slopes, gradient = network.parameters, work.values, work.slopes, work.gradient
    for row in range(FEATURES):
        store(slopes, OUTPUT_ROW + row, (load(values, OUTPUT_ROW + row) - load(values, row)) * (2 / (BATCH * FEATURES)))
    for layer in range(LAYERS - 1, -1, -1):
        inputs, outputs, source, target = UNITS[layer], UNITS[layer + 1], FIRST_ROW[layer], FIRST_ROW[layer + 1]
        weights = FIRST_PARAMETER[layer]
        if IS_HIDDEN[layer]:
            _back_through_norm(network, work, layer)
        elif anchored and target == LATENT_ROW:
            _add_anchor_slopes(work)
        for unit in range(outputs):
            gradient[weights + inputs * outputs + unit] = total(load(slopes, target + unit))
        for i in range(inputs):
            value, passed_back = load(values, source + i), spread(0)
            for unit in range(outputs):
                slope, weight = load(slopes, target + unit), np.uint64(weights + unit * inputs + i)
                gradient[weight] = total(slope * value)
                passed_back = multiply_add(slope, parameters[weight], passed_back)
            store(slopes, source + i, passed_back)


@kernel
def adam_step(network: Record, work: Record) -> None:
    network.steps += 1
    step_size = LEARNING_RATE / (1 - MOMENT_DECAY**network.steps)
    square_correction = 1 / (1 - SQUARE_DECAY**network.steps)
    for row in range(PARAMETER_ROWS):
        gradient = load(work.gradient, row)
        moment = load(network.moment, row) * MOMENT_DECAY + gradient * (1 - MOMENT_DECAY)
        square = load(network.square, row) * SQUARE_DECAY + gradient * gradient * (1 - SQUARE_DECAY)
        change = moment * step_size / (sqrt(square * square_correction) + ADAM_EPSILON)
        store(network.moment, row, moment)
        store(network.square, row, square)
        store(network.parameters, row, load(network.parameters, row) - change)


def train(networks: Records, batches: Float32s, anchored: bool = True) -> None:  # (networks, steps, FEATURES, BATCH)
    _train(networks, np.ascontiguousarray(batches, np.float32), anchored, np.zeros(1, WORKSPACE))


@kernel
def _train(networks: Records, batches: Float32s, anchored: bool, workspace: Records) -> None:
    work = workspace[0]
    for index in range(len(networks)):
        for step in range(batches.shape[1]):
            for row in range(FEATURES):
                store(work.values, row, load(batches[index, step], row))
            forward(networks[index], work)
            backward(networks[index], work, anchored)
            adam_step(networks[index], work)


def reconstruct(network: Record, samples: Float32s) -> tuple[Float32s, Float32s]:
    """The reconstructions (samples, FEATURES) and the latents (samples, LATENTS)."""
    return _reconstruct(network, np.ascontiguousarray(samples, np.float32), np.zeros(1, WORKSPACE))


@kernel
def _reconstruct(network: Record, samples: Float32s, workspace: Records) -> tuple[Float32s, Float32s]:
    work = workspace[0]
    outputs, latents = np.empty((len(samples), FEATURES), np.float32), np.empty((len(samples), LATENTS), np.float32)
    for start in range(0, len(samples), BATCH):
        lanes = min(BATCH, len(samples) - start)
        for lane in range(lanes):
            for row in range(FEATURES):
                work.values[row, lane] = samples[start + lane, row]
        forward(network, work)
        for lane in range(lanes):
            for row in range(FEATURES):
                outputs[start + lane, row] = work.values[OUTPUT_ROW + row, lane]
            for row in range(LATENTS):
                latents[start + lane, row] = work.values[LATENT_ROW + row, lane]
    return outputs, latents
