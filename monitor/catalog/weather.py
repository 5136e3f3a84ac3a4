"""How drag compares with its prediction across all low orbits, so that a storm is not taken for thousands of burns."""

import math

import numpy as np

from monitor.arrays import Record, Records, kernel
from monitor.catalog.records import SMA, Admission
from monitor.orbits.mean import LEO
from schemas.earth import EARTH_RADIUS_KM

BINS = 25  # of observed fall over predicted fall: four to an octave, from 1/8 to 8
MIDDLE_BIN = BINS // 2
HALF_LIFE_DAYS = 0.25
FEWEST_SETS = 10
REFERENCE_KM, DENSITY_POWER = 500.0, 7
LIGHT_FALL_KM_PER_DAY = 0.5  # at the reference height
MOST_DRAG = 2.5  # times its forecast, in quiet weather
REENTRY_BELOW_KM = 250.0  # at perigee: where drag grows faster than sets come

WEATHER = np.dtype([("day", "f8"), ("sets", "f8", BINS)])


@kernel
def density(sma_km: float, eccentricity: float) -> float:
    """At perigee, against that at 500 km. The scale height of this power law grows with height, as the air's does."""
    return (REFERENCE_KM / max(sma_km * (1 - eccentricity) - EARTH_RADIUS_KM, 1.0)) ** DENSITY_POWER


@kernel
def fastest_fall_km_per_day(orbit: Record) -> float:
    """That of a light satellite in a hot atmosphere."""
    return LIGHT_FALL_KM_PER_DAY * density(orbit.sma_km, orbit.eccentricity)


@kernel
def natural_fall_km_per_day(orbit: Record) -> float:
    """The fall that B* claims, within reason: B* also absorbs thrust."""
    return min(max(-orbit.sma_km_per_day, 0.0), fastest_fall_km_per_day(orbit))


@kernel
def is_reentering(sma_km: float, earlier_sma_km: float, eccentricity: float) -> bool:
    return sma_km < earlier_sma_km and earlier_sma_km * (1 - eccentricity) < EARTH_RADIUS_KM + REENTRY_BELOW_KM


@kernel
def drag_factor(
    weathers: Records,  # (1,)
    now_day: float,
    orbits: Records,
    outcomes: Records,
    objects: Records,
    latest: Records,
    sums: Records,
) -> float:
    """Add an arrival, and return the median ratio among the objects that drag moves more than noise does."""
    weather = weathers[0]
    fading = 0.5 ** (max(now_day - weather.day, 0.0) / HALF_LIFE_DAYS)
    for index in range(BINS):
        weather.sets[index] *= fading
    weather.day = now_day
    for i in range(len(orbits)):
        row = outcomes[i].row
        if outcomes[i].admission != Admission.ACCEPTED.value or objects[row].sets < 5 or objects[row].regime != LEO:
            continue
        predicted_km = -sums[row].drift_km_per_day[SMA] * (orbits[i].epoch_day - latest[row].epoch_day)
        if predicted_km > 0.5 * objects[row].noise_km[SMA]:
            ratio = max((latest[row].sma_km - orbits[i].sma_km) / predicted_km, 0.01)
            weather.sets[min(max(round(4 * math.log2(ratio)) + MIDDLE_BIN, 0), BINS - 1)] += 1
    return median_ratio(weather)


@kernel
def median_ratio(weather: Record) -> float:
    remaining = sum(weather.sets) / 2
    if remaining < FEWEST_SETS / 2:
        return 1.0
    index = 0
    while remaining > weather.sets[index]:
        remaining -= weather.sets[index]
        index += 1
    return 2 ** ((index - MIDDLE_BIN) / 4)
