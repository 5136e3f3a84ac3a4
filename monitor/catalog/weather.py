"""How drag compares with its prediction across all low orbits, so that a storm is not taken for thousands of burns."""

import math

import numpy as np

from monitor.arrays import Record, Records, kernel
from monitor.catalog.records import SMA, Admission
from monitor.orbits.mean import LEO

BINS = 25  # of observed fall over predicted fall: four to an octave, from 1/8 to 8
MIDDLE_BIN = BINS // 2
HALF_LIFE_DAYS = 0.25
FEWEST_SETS = 10

WEATHER = np.dtype([("day", "f8"), ("sets", "f8", BINS)])


@kernel
def drag_factor(
    weather: Record,
    now_day: float,
    orbits: Records,
    outcomes: Records,
    objects: Records,
    latest: Records,
    trails: Records,
) -> float:
    """Add an arrival, and return the median ratio among the objects that drag moves more than noise does."""
    weather.sets[:] *= 0.5 ** ((now_day - weather.day) / HALF_LIFE_DAYS) if now_day > weather.day else 1.0
    weather.day = now_day
    for i in range(len(orbits)):
        row = outcomes[i].row
        if outcomes[i].admission != Admission.ACCEPTED.value or objects[row].sets < 5 or objects[row].regime != LEO:
            continue
        predicted_km = -trails[row].drift_km_per_day[SMA] * (orbits[i].epoch_day - latest[row].epoch_day)
        if predicted_km > 0.5 * objects[row].noise_km[SMA]:
            ratio = max((latest[row].sma_km - orbits[i].sma_km) / predicted_km, 0.01)
            weather.sets[min(max(round(4 * math.log2(ratio)) + MIDDLE_BIN, 0), BINS - 1)] += 1
    return median_ratio(weather)


@kernel
def median_ratio(weather: Record) -> float:
    remaining = weather.sets.sum() / 2
    if remaining < FEWEST_SETS / 2:
        return 1.0
    index = 0
    while remaining > weather.sets[index]:
        remaining -= weather.sets[index]
        index += 1
    return 2 ** ((index - MIDDLE_BIN) / 4)
