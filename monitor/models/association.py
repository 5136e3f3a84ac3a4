"""PairWatch's attention and its discrepancy from the prior, sixteen hours at a time, and their gradients.

With attention A = softmax(s) and prior P = softmax(u), KL(P || A) + KL(A || P) is the sum of (P - A)(u - s): the
normalizers cancel. So no logarithm is taken, and no hours-by-hours matrix is ever stored. Logits are kept
in base 2, which saves a multiplication for each weight.

A lane is an hour that attends, except in arrays of one head's queries, keys or values, where it is a dimension.
"""

import math

import numpy as np

from monitor.arrays import Record, kernel
from monitor.models.lane_math import LOG2_E, exp2, multiply
from monitor.models.lanes import WIDTH, Float32s, Lanes, load, maximum, multiply_add, spread, store
from monitor.models.pair_channels import WINDOW_HOURS

LAYERS = 2
HEADS = 4
HEAD_SIZE = WIDTH
MODEL_SIZE = HEADS * HEAD_SIZE
NARROWEST_BANDWIDTH = 0.5
QUERY, KEY, VALUE = range(3)
LOGIT_SCALE = 1 / math.sqrt(HEAD_SIZE)

WORKSPACE = np.dtype(
    [
        ("heads", "f4", (3, HEADS, WINDOW_HOURS, HEAD_SIZE)),  # queries, keys and values
        *[
            (name, "f4", (WINDOW_HOURS, WIDTH))
            for name in ("distances", "gaps", "attention", "prior", "slopes", "sums")
        ],
        *[(name, "f4", (WIDTH, WIDTH)) for name in ("tile", "result")],
        ("hours", "f4", WINDOW_HOURS),
    ]
)


@kernel
def _split_heads(projected: Float32s, work: Record) -> None:
    for hour in range(WINDOW_HOURS):
        work.hours[hour] = hour
        for part in range(3 * HEADS):
            store(work.heads, part * WINDOW_HOURS + hour, load(projected, hour * 3 * HEADS + part))


@kernel
def _measure_distances(geometry: Float32s, block: int, work: Record) -> None:
    for other in range(WINDOW_HOURS):
        square = spread(0)
        for feature in range(len(geometry)):
            offset = load(geometry, feature * (WINDOW_HOURS // WIDTH) + block) - geometry[feature, other]
            square = multiply_add(offset, offset, square)
        store(work.distances, other, square)


@kernel
def _associate(sharpness: Float32s, head: int, block: int, work: Record) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """Leaves both associations in `work`, not yet normalized, and u - s in its gaps.

    Returns the sum of each association, and the mean of u - s under each.
    """
    for lane in range(WIDTH):
        for dimension in range(HEAD_SIZE):
            work.tile[dimension, lane] = work.heads[QUERY, head, block * WIDTH + lane, dimension] * (
                LOGIT_SCALE * LOG2_E
            )
    multiply(work.heads[KEY, head], work.tile, work.attention, 0, spread(0))
    largest = spread(-np.inf)
    for other in range(WINDOW_HOURS):
        largest = maximum(largest, load(work.attention, other))

    hours = load(work.hours, block)
    in_time, in_geometry = load(sharpness[0, head], block) * -LOG2_E, load(sharpness[1, head], block) * -LOG2_E
    attention_sum = prior_sum = attention_gap = prior_gap = spread(0)
    for other in range(WINDOW_HOURS):
        apart = hours - work.hours[other]
        prior_logit = multiply_add(apart * apart, in_time, load(work.distances, other) * in_geometry)  # at most 0
        prior, gap = exp2(prior_logit), prior_logit - load(work.attention, other)
        prior_sum, prior_gap = prior_sum + prior, multiply_add(prior, gap, prior_gap)
        store(work.prior, other, prior)
        store(work.gaps, other, gap)
    for other in range(WINDOW_HOURS):
        attention, gap = exp2(load(work.attention, other) - largest), load(work.gaps, other)
        attention_sum, attention_gap = attention_sum + attention, multiply_add(attention, gap, attention_gap)
        store(work.attention, other, attention)
    return attention_sum, prior_sum, attention_gap / attention_sum, prior_gap / prior_sum


@kernel
def attend(
    work: Record,
    projected: Float32s,  # (hours, 3 x HEADS x HEAD_SIZE): queries, keys and values
    geometry: Float32s,  # (features, hours)
    sharpness: Float32s,  # (2, HEADS, hours): 1 / sigma^2 and alpha / beta^2
    mixed: Float32s,  # (hours, HEADS x HEAD_SIZE), written: the values, weighted by attention
    discrepancy: Float32s,  # (HEADS, hours), written
) -> None:
    _split_heads(projected, work)
    for block in range(WINDOW_HOURS // WIDTH):
        _measure_distances(geometry, block, work)
        for head in range(HEADS):
            attention_sum, _, attention_gap, prior_gap = _associate(sharpness, head, block, work)
            store(discrepancy[head], block, (prior_gap - attention_gap) / LOG2_E)
            multiply(work.attention.T, work.heads[VALUE, head], work.result, 0, spread(0))
            store(work.tile, 0, 1 / attention_sum)
            for lane in range(WIDTH):
                store(mixed, (block * WIDTH + lane) * HEADS + head, load(work.result, lane) * work.tile[0, lane])


@kernel
def _add_to_head(projected_slope: Float32s, part: int, head: int, first_hour: int, rows: Float32s) -> None:
    for row in range(len(rows)):
        at = ((first_hour + row) * 3 + part) * HEADS + head
        store(projected_slope, at, load(projected_slope, at) + load(rows, row))


@kernel
def attend_backward(
    work: Record,
    projected: Float32s,
    geometry: Float32s,
    sharpness: Float32s,
    mixed_slope: Float32s,
    discrepancy_slope: Float32s,
    projected_slope: Float32s,  # added to
    sharpness_slope: Float32s,  # written
) -> None:
    _split_heads(projected, work)
    for block in range(WINDOW_HOURS // WIDTH):
        _measure_distances(geometry, block, work)
        first_hour, hours = block * WIDTH, load(work.hours, block)
        for head in range(HEADS):
            attention_sum, prior_sum, attention_gap, prior_gap = _associate(sharpness, head, block, work)
            for lane in range(WIDTH):
                store(work.result, lane, load(mixed_slope, (first_hour + lane) * HEADS + head))
                for dimension in range(HEAD_SIZE):
                    work.tile[dimension, lane] = work.result[lane, dimension]
            multiply(work.heads[VALUE, head], work.tile, work.slopes, 0, spread(0))
            mean_slope = spread(0)
            for other in range(WINDOW_HOURS):
                store(work.attention, other, load(work.attention, other) * (1 / attention_sum))
                mean_slope = multiply_add(load(work.attention, other), load(work.slopes, other), mean_slope)

            weight, in_time, in_geometry = load(discrepancy_slope[head], block), spread(0), spread(0)
            for other in range(WINDOW_HOURS):
                attention, prior = load(work.attention, other), load(work.prior, other) * (1 / prior_sum)
                gap, apart = load(work.gaps, other), hours - work.hours[other]
                by_prior_logit = prior * (gap - prior_gap) * (1 / LOG2_E) + (prior - attention)
                by_logit = attention * (attention_gap - gap) * (1 / LOG2_E) - (prior - attention)
                in_time = in_time - by_prior_logit * apart * apart
                in_geometry = in_geometry - by_prior_logit * load(work.distances, other)
                logit_slope = attention * (load(work.slopes, other) - mean_slope) + by_logit * weight
                store(work.slopes, other, logit_slope * LOGIT_SCALE)
            store(sharpness_slope[0, head], block, in_time * weight)
            store(sharpness_slope[1, head], block, in_geometry * weight)

            multiply(work.attention, work.result, work.sums, 0, spread(0))
            _add_to_head(projected_slope, VALUE, head, 0, work.sums)
            multiply(work.slopes, work.heads[QUERY, head][first_hour:], work.sums, 0, spread(0))
            _add_to_head(projected_slope, KEY, head, 0, work.sums)
            multiply(work.slopes.T, work.heads[KEY, head], work.result, 0, spread(0))
            _add_to_head(projected_slope, QUERY, head, first_hour, work.result)
