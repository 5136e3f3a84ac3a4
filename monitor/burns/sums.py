"""The running sums of an object's set-to-set residuals (Page's CUSUM): flat until something moves it.

A burn is a step in the sums. The along-track column holds the time integral of the semi-major axis that the phase
implies (km days). Its slope measures the height far better than the sets of a noisy object state it.
"""

import math

import numpy as np

from monitor.arrays import Floats, Record, kernel
from monitor.burns.residuals import residual_km
from monitor.burns.tuning import WINDOW_DAYS
from monitor.catalog.records import ALONG_TRACK, NODE, SMA
from monitor.catalog.weather import MOST_DRAG, natural_fall_km_per_day
from monitor.orbits.mean import LEO

POINTS = 32
PHASE = ALONG_TRACK
FALL_ROOM, RISE_ROOM = 6, 7  # running sums of how far more drag, or none, could move the height
COLUMNS = 8

SUMS = np.dtype(
    [
        ("day", "f8", POINTS),  # rings, indexed by point % POINTS
        ("level", "f8", (POINTS, COLUMNS)),
        ("set_number", "i8", POINTS),
        ("first", "i8"),  # the oldest point since the last step
        ("last", "i8"),
        ("drift_km_per_day", "f8", 6),  # what the prediction misses when nothing happens
        ("reissued_km", "f8", 6),  # how far re-issues moved the newest set
        ("last_step_km", "f8", 6),
        ("slow_noise_km", "f8", 2),  # of the two tests for a slow change
        ("learned_sets", "i8"),
        ("learned_days", "f8"),
    ],
    align=True,
)


@kernel
def restart(sums: Record, orbit: Record, regime: int) -> None:
    sums.first = sums.last = 0
    sums.day[0], sums.set_number[0], sums.learned_days = orbit.epoch_day, 0, 0.0
    for column in range(COLUMNS):
        sums.level[0, column] = 0
    for element in range(6):
        sums.reissued_km[element] = sums.last_step_km[element] = sums.drift_km_per_day[element] = 0
    sums.drift_km_per_day[SMA] = -natural_fall_km_per_day(orbit) if regime == LEO else 0.0


@kernel
def unexplained_km(sums: Record, new: Record, earlier: Record, regime: int, out: Floats) -> None:
    """The residual, less the object's own drift. In LEO its recent fall predicts the height better than B* does."""
    residual_km(new, earlier, out)
    days = new.epoch_day - earlier.epoch_day
    unused_km_per_day = earlier.sma_km_per_day if regime == LEO else 0.0
    extra_km_per_day = sums.drift_km_per_day[SMA] - unused_km_per_day
    out[SMA] -= extra_km_per_day * days
    out[ALONG_TRACK] += 0.75 * new.mean_anomaly_rad_per_day * extra_km_per_day * days * days
    for element in range(1, 6):
        out[element] -= sums.drift_km_per_day[element] * days
    if regime == LEO:
        # A burn changes how fast the node drifts, which costs no fuel. Sets can show a new height days late.
        by_height_rad_per_day = -3.5 * earlier.raan_rad_per_day * out[SMA] / earlier.sma_km
        drifted_rad = (new.raan_rad_per_day - earlier.raan_rad_per_day) * days + by_height_rad_per_day * WINDOW_DAYS
        drifted_km = drifted_rad * new.sma_km * math.sin(new.inclination_rad)
        out[NODE] -= min(max(out[NODE], min(drifted_km, 0.0)), max(drifted_km, 0.0))


@kernel
def extend(
    sums: Record, residual: Floats, new: Record, earlier: Record, set_number: int, regime: int, drag_factor: float
) -> None:
    before, level = sums.level[sums.last % POINTS], sums.level[(sums.last + 1) % POINTS]
    days = new.epoch_day - earlier.epoch_day
    for element in range(PHASE):
        level[element] = before[element] + residual[element]
    level[PHASE] = before[PHASE] + before[SMA] * days - residual[ALONG_TRACK] / (1.5 * new.mean_anomaly_rad_per_day)
    own_fall = max(-sums.drift_km_per_day[SMA], 0.0) if regime == LEO else 0.0
    fall = max(own_fall, natural_fall_km_per_day(earlier), natural_fall_km_per_day(new))
    level[FALL_ROOM] = before[FALL_ROOM] + (MOST_DRAG * max(drag_factor, 1.0) * fall - own_fall) * abs(days)
    level[RISE_ROOM] = before[RISE_ROOM] + own_fall * abs(days)
    sums.last += 1
    sums.first = max(sums.first, sums.last - POINTS + 1)
    sums.day[sums.last % POINTS], sums.set_number[sums.last % POINTS] = new.epoch_day, set_number


@kernel
def day_of(sums: Record, point: int) -> float:
    return sums.day[point % POINTS]


@kernel
def level_of(sums: Record, point: int, column: int) -> float:
    return sums.level[point % POINTS, column]


@kernel
def median_of_three(a: float, b: float, c: float) -> float:
    return max(min(a, b), min(max(a, b), c))


@kernel
def settled_level(sums: Record, first: int, last: int, column: int) -> float:
    """The median of the last three points from first to last, so that one bad set does not count."""
    newest = level_of(sums, last, column)
    if last - first < 2:
        return newest
    return median_of_three(level_of(sums, last - 2, column), level_of(sums, last - 1, column), newest)


@kernel
def point_before(sums: Record, point: int, days: float) -> int:
    """The newest point at least this much older, else the oldest there is."""
    earlier = point
    while earlier > sums.first and day_of(sums, point) - day_of(sums, earlier) < days:
        earlier -= 1
    return earlier


@kernel
def phase_height_km(sums: Record, first: int, last: int) -> float:
    """The mean height between two points, from the phase gained between them."""
    return (level_of(sums, last, PHASE) - level_of(sums, first, PHASE)) / (day_of(sums, last) - day_of(sums, first))


@kernel
def beyond_drag_km(change_km: float, fall_room_km: float, rise_room_km: float) -> float:
    """The part of a change in height that drag cannot explain."""
    return max(change_km - rise_room_km, 0.0) + min(change_km + fall_room_km, 0.0)
