"""A range at one time, with the interval that the two objects' own prediction errors give it."""

import math

from monitor.alerts.wording import SIGMAS_FOR_90_PERCENT
from monitor.arrays import Record, Records, brief_kernel, kernel
from monitor.catalog.records import ALONG_TRACK, ECC_X, ECC_Y, INCLINATION, NODE
from monitor.catalog.tracks import Tracks
from monitor.orbits.mean import HIGH_ORBIT_KM
from monitor.output import Json
from monitor.pairs.motion.closest import range_and_speed
from monitor.pairs.motion.relative import relative_at
from schemas.times import datetime_from_day

GROWTH_POWER = 1.5  # between a wrong height, whose error grows with time, and wrong drag, with its square
FLOOR_DAYS = 0.5  # a set is no better at its own epoch than half a day on
# An object's noise leaves out its rare large errors. These widen it to cover nine later ranges in ten.
LOW_TAIL_FACTOR, HIGH_TAIL_FACTOR = 1.4, 2.2
UNSEEN_THRUST_FACTOR = 2.5  # a constellation's members keep station by burns too small to show
# What mean elements leave out of a range: SGP4's periodic terms, and in a high orbit those of the Sun and Moon.
PERIODIC_SHARE, LUNISOLAR_KM = 0.002, 3.0


@kernel
def _variances(track: Record, orbit: Record, pairing: Record, day: float) -> tuple[float, float]:
    """Along the track and across it, in square kilometers."""
    noise_km = track.noise_km
    along_km = noise_km[ALONG_TRACK] * max(abs(day - orbit.epoch_day), FLOOR_DAYS) ** GROWTH_POWER
    along_km *= UNSEEN_THRUST_FACTOR if pairing.in_constellation else 1.0
    across = noise_km[ECC_X] ** 2 + noise_km[ECC_Y] ** 2 + (noise_km[INCLINATION] ** 2 + noise_km[NODE] ** 2) / 2
    return along_km**2, across


@brief_kernel
def range_interval(
    objects: Records, latest: Records, pairings: Records, row: int, other: int, day: float
) -> tuple[float, float, float, float]:
    """The range, the ends of its 90% interval, and the relative speed."""
    first, second = latest[row], latest[other]
    range_km, speed_m_per_s = range_and_speed(first, second, day)
    variances = (
        _variances(objects[row], first, pairings[row], day),
        _variances(objects[other], second, pairings[other], day),
    )
    is_high = first.sma_km > HIGH_ORBIT_KM
    sigmas = SIGMAS_FOR_90_PERCENT * (HIGH_TAIL_FACTOR if is_high else LOW_TAIL_FACTOR)
    along_km = sigmas * math.sqrt(variances[0][0] + variances[1][0])
    model_km = math.hypot(PERIODIC_SHARE * range_km, LUNISOLAR_KM if is_high else 0.0)
    across_km = math.hypot(sigmas * math.sqrt(variances[0][1] + variances[1][1]), model_km)
    # An error along the track changes only the part of the range that lies along it.
    ahead_km = min(abs(relative_at(first, second, day).ahead_km), range_km)
    aside2 = range_km**2 - ahead_km**2
    nearer_km = range_km - math.sqrt(aside2 + max(ahead_km - along_km, 0.0) ** 2)
    farther_km = math.sqrt(aside2 + (ahead_km + along_km) ** 2) - range_km
    low_km = max(range_km - math.hypot(nearer_km, across_km), 0.0)
    return range_km, low_km, range_km + math.hypot(farther_km, across_km), speed_m_per_s


def range_at(tracks: Tracks, pairings: Records, row: int, other: int, day: float) -> Json:  # a RangeAt
    value, low, high, speed = range_interval(tracks.objects, tracks.latest, pairings, row, other, day)
    return {
        "time": datetime_from_day(day),
        "range_km": {"value": round(value, 2), "low": round(low, 2), "high": round(high, 2)},
        "relative_speed_m_per_s": round(speed, 2),
    }
