"""An object's trail: the running sum of its set-to-set residuals, flat until something moves it.

A burn is a step in the trail. The along-track column holds the time integral of the semi-major axis that the phase
implies (km days). Its slope measures the height far better than the sets of a noisy object state it.
"""

import math

import numpy as np

from monitor.arrays import Floats, Record, kernel
from monitor.burns.residuals import residual_km
from monitor.catalog.records import ALONG_TRACK, NODE, SMA
from monitor.orbits.mean import LEO
from schemas.earth import EARTH_RADIUS_KM

POINTS = 32
SWEEP = ALONG_TRACK
FALL_ROOM, RISE_ROOM = 6, 7  # running sums of how far more drag, or less, could move the height
COLUMNS = 8

TRAIL = np.dtype(
    [
        ("day", "f8", POINTS),  # rings, indexed by point % POINTS
        ("level", "f8", (POINTS, COLUMNS)),
        ("set_number", "i8", POINTS),
        ("first", "i8"),  # the oldest point that a baseline may use
        ("last", "i8"),
        ("drift_km_per_day", "f8", 6),  # what the prediction misses when nothing happens
        ("reissued_km", "f8", 6),  # how far re-issues moved the newest set
        ("last_step_km", "f8", 6),
        ("probe_noise_km", "f8", 3),
        ("learned_sets", "i8"),
        ("learned_days", "f8"),
    ],
    align=True,
)

MORE_DRAG = 1.5  # in quiet weather drag may exceed its prediction by this multiple of itself
LEAST_DRAG = 0.5  # and may fall to this share of it
REENTRY_BELOW_KM = 240.0  # where drag grows faster than sets come
FASTEST_NATURAL_RISE_KM_PER_DAY = 0.002  # sunlight on an ordinary satellite


@kernel
def natural_fall_km_per_day(orbit: Record) -> float:
    """The fall that B* claims, up to that of a light satellite in a hot atmosphere: B* also absorbs thrust."""
    perigee_height_km = orbit.sma_km * (1 - orbit.eccentricity) - EARTH_RADIUS_KM
    fastest = 0.02 + 0.5 * math.exp((500 - perigee_height_km) / 60)
    return min(max(-orbit.sma_km_per_day, 0.0), fastest)


@kernel
def is_reentering(new: Record, earlier: Record) -> bool:
    return new.sma_km < min(EARTH_RADIUS_KM + REENTRY_BELOW_KM, earlier.sma_km) and new.sma_km_per_day < -2


@kernel
def restart(trail: Record, orbit: Record, regime: int) -> None:
    trail.first = trail.last = 0
    trail.day[0], trail.set_number[0] = orbit.epoch_day, 0
    trail.level[0, :] = 0
    trail.reissued_km[:] = 0
    trail.last_step_km[:] = 0
    trail.drift_km_per_day[:] = 0
    trail.drift_km_per_day[SMA] = -natural_fall_km_per_day(orbit) if regime == LEO else 0.0
    trail.learned_days = 0.0


@kernel
def step_km(trail: Record, new: Record, earlier: Record, regime: int, out: Floats) -> None:
    """The residual, less the object's own drift. In LEO its recent fall predicts the height better than B* does."""
    residual_km(new, earlier, out)
    days = new.epoch_day - earlier.epoch_day
    unused_km_per_day = earlier.sma_km_per_day if regime == LEO else 0.0
    extra_km_per_day = trail.drift_km_per_day[SMA] - unused_km_per_day
    out[SMA] -= extra_km_per_day * days
    out[ALONG_TRACK] += 0.75 * new.mean_anomaly_rad_per_day * extra_km_per_day * days * days
    for element in range(1, 6):
        out[element] -= trail.drift_km_per_day[element] * days
    if regime == LEO:
        # A burn changes how fast the node drifts for the rest of the gap. That costs no fuel.
        drifted_rad = (new.raan_rad_per_day - earlier.raan_rad_per_day) * days
        drifted_km = drifted_rad * new.sma_km * math.sin(new.inclination_rad)
        out[NODE] -= min(max(out[NODE], min(drifted_km, 0.0)), max(drifted_km, 0.0))


@kernel
def extend(
    trail: Record, step: Floats, new: Record, earlier: Record, set_number: int, regime: int, drag_factor: float
) -> None:
    before, level = trail.level[trail.last % POINTS], trail.level[(trail.last + 1) % POINTS]
    days = new.epoch_day - earlier.epoch_day
    for element in range(SWEEP):
        level[element] = before[element] + step[element]
    level[SWEEP] = before[SWEEP] + before[SMA] * days - step[ALONG_TRACK] / (1.5 * new.mean_anomaly_rad_per_day)
    own_fall = max(-trail.drift_km_per_day[SMA], 0.0) if regime == LEO else 0.0
    fall = max(own_fall, natural_fall_km_per_day(earlier), natural_fall_km_per_day(new))
    level[FALL_ROOM] = before[FALL_ROOM] + ((1 + MORE_DRAG) * max(drag_factor, 1.0) * fall - own_fall) * abs(days)
    level[RISE_ROOM] = before[RISE_ROOM] + (1 - LEAST_DRAG * min(drag_factor, 1.0)) * own_fall * abs(days)
    trail.last += 1
    trail.first = max(trail.first, trail.last - POINTS + 1)
    trail.day[trail.last % POINTS], trail.set_number[trail.last % POINTS] = new.epoch_day, set_number


@kernel
def day_of(trail: Record, point: int) -> float:
    return trail.day[point % POINTS]


@kernel
def level_of(trail: Record, point: int, column: int) -> float:
    return trail.level[point % POINTS, column]


@kernel
def settled_level(trail: Record, first: int, last: int, column: int) -> float:
    """The median of the last three points from first to last, so that one bad set does not count."""
    c = level_of(trail, last, column)
    if last - first < 2:
        return c
    a, b = level_of(trail, last - 2, column), level_of(trail, last - 1, column)
    return max(min(a, b), min(max(a, b), c))


@kernel
def point_before(trail: Record, point: int, days: float) -> int:
    """The newest point at least this much older, else the oldest there is."""
    earlier = point
    while earlier > trail.first and day_of(trail, point) - day_of(trail, earlier) < days:
        earlier -= 1
    return earlier


@kernel
def swept_height_km(trail: Record, first: int, last: int) -> float:
    """The mean height between two points, from the phase gained between them."""
    return (level_of(trail, last, SWEEP) - level_of(trail, first, SWEEP)) / (day_of(trail, last) - day_of(trail, first))


@kernel
def beyond_drag_km(change_km: float, fall_room_km: float, rise_room_km: float) -> float:
    """The part of a change in height that drag cannot explain."""
    return max(change_km - rise_room_km, 0.0) + min(change_km + fall_room_km, 0.0)
