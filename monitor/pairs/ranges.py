"""The ranges that messages state. As in the plots, each moment uses each object's newest set whose epoch is past."""

import math
from dataclasses import dataclass
from datetime import datetime
from typing import Self

import orjson

from monitor.alerts.wording import SIGMAS_FOR_90_PERCENT
from monitor.arrays import Record, Records, brief_kernel, kernel
from monitor.catalog.records import ALONG_TRACK, ECC_X, ECC_Y, INCLINATION, NODE, WINDOW_SETS
from monitor.objects.evidence import Estimate
from monitor.orbits.mean import HIGH_ORBIT_KM
from monitor.orbits.propagation import state_at
from monitor.output import Json
from monitor.pairs.motion.closest import Approach, closest_approach
from monitor.pairs.motion.relative import relative_at, standoff_km
from monitor.pairs.search.records import Catalog
from schemas.messages.encoding import encode
from schemas.times import SECONDS_PER_DAY, datetime_from_day

GROWTH_POWER = 1.5  # between a wrong height, whose error grows with time, and wrong drag, with its square
FLOOR_DAYS = 0.5  # a set is no better at its own epoch than half a day on
# An object's noise leaves out its rare large errors. These widen it to cover nine later ranges in ten.
LOW_TAIL_FACTOR, HIGH_TAIL_FACTOR = 1.4, 2.2
UNSEEN_THRUST_FACTOR = 2.5  # a constellation's members keep station by burns too small to show
LEAST_SHARE, LEAST_LOW_KM, LEAST_HIGH_KM = 0.002, 0.05, 3.0  # of a range's error, however quiet the sets
MARGIN_DAYS = 2 / SECONDS_PER_DAY  # a time is stated to the second, and must not round into the next set's span


@dataclass
class RangeAt:
    time: datetime
    range_km: Estimate
    relative_speed_m_per_s: float

    def stored(self) -> Json:
        stored: Json = orjson.loads(encode(self))
        return stored

    @classmethod
    def restored(cls, stored: Json) -> Self:
        time, speed_m_per_s = datetime.fromisoformat(stored["time"]), stored["relative_speed_m_per_s"]
        return cls(time, Estimate(**stored["range_km"]), speed_m_per_s)


@kernel
def _set_in_use(track: Record, window: Records, day: float) -> tuple[int, float]:
    """Its place in the window, and when the next takes over. Before the earliest set, that one is used."""
    used, used_day, following, following_day = -1, -math.inf, 0, math.inf
    for number in range(max(track.sets - WINDOW_SETS, 0), track.sets):
        epoch_day = window[number % WINDOW_SETS].epoch_day
        if used_day <= epoch_day <= day:
            used, used_day = number % WINDOW_SETS, epoch_day
        elif day < epoch_day < following_day:
            following, following_day = number % WINDOW_SETS, epoch_day
    return used if used >= 0 else following, following_day


@brief_kernel
def closest_between(
    row: int, other: int, objects: Records, windows: Records, day: float, end_day: float
) -> tuple[float, float, float]:
    """The fields of an Approach, as a plain tuple, which Python is handed much sooner."""
    best = Approach(math.inf, end_day, 0.0)
    while True:
        a, next_a = _set_in_use(objects[row], windows[row], day)
        b, next_b = _set_in_use(objects[other], windows[other], day)
        first, second, next_day = windows[row, a], windows[other, b], min(next_a, next_b)
        until_day = min(end_day, next_day - MARGIN_DAYS)
        if until_day >= day and (max(first.epoch_day, second.epoch_day) <= day or next_day > end_day):
            found = closest_approach(first, second, relative_at(first, second, day), day, until_day)
            best = found if found.range_km < best.range_km else best
        day = next_day + MARGIN_DAYS
        if next_day > end_day:
            return best.range_km, best.day, best.speed_m_per_s
        end_day = max(end_day, day)


@brief_kernel
def _doubts(
    row: int, other: int, objects: Records, windows: Records, entries: Records, day: float, steering_km_per_day: float
) -> tuple[int, int, float, float, float, float, float]:
    """The two sets in use; 90% errors along and across the track; and by mean elements, the lead, range and speed."""
    places = _set_in_use(objects[row], windows[row], day)[0], _set_in_use(objects[other], windows[other], day)[0]
    along2 = across2 = oldest_days = 0.0
    for side, member in enumerate((row, other)):
        noise_km, age_days = objects[member].noise_km, abs(day - windows[member, places[side]].epoch_day)
        unseen = UNSEEN_THRUST_FACTOR if entries[member].in_constellation else 1.0
        along2 += (unseen * noise_km[ALONG_TRACK] * max(age_days, FLOOR_DAYS) ** GROWTH_POWER) ** 2
        across2 += noise_km[ECC_X] ** 2 + noise_km[ECC_Y] ** 2 + (noise_km[INCLINATION] ** 2 + noise_km[NODE] ** 2) / 2
        oldest_days = max(oldest_days, age_days)
    motion = relative_at(windows[row, places[0]], windows[other, places[1]], day)
    is_high = motion.sma_km > HIGH_ORBIT_KM
    sigmas = SIGMAS_FOR_90_PERCENT * (HIGH_TAIL_FACTOR if is_high else LOW_TAIL_FACTOR)
    along_km = math.hypot(sigmas * math.sqrt(along2), steering_km_per_day * oldest_days)
    across_km = math.hypot(sigmas * math.sqrt(across2), LEAST_HIGH_KM if is_high else LEAST_LOW_KM)
    speed_m_per_s = abs(motion.drift_km_per_day) * 1000 / SECONDS_PER_DAY
    return *places, along_km, across_km, abs(motion.ahead_km), standoff_km(motion), speed_m_per_s


def range_at(catalog: Catalog, rows: tuple[int, int], day: float, steering_km_per_day: float = 0.0) -> RangeAt:
    """By SGP4, with a 90% interval. `steering_km_per_day` is how much of its drift a fresh burn has left in doubt."""
    day, (row, other), windows = round(day * SECONDS_PER_DAY) / SECONDS_PER_DAY, rows, catalog.windows
    doubts = _doubts(row, other, catalog.objects, windows, catalog.entries, day, steering_km_per_day)
    place, other_place, along_km, across_km, ahead_km, *by_mean_elements = doubts
    position, velocity = state_at(windows, row * WINDOW_SETS + place, day)
    other_position, other_velocity = state_at(windows, other * WINDOW_SETS + other_place, day)
    range_km, speed_m_per_s = math.dist(position, other_position), 1000 * math.dist(velocity, other_velocity)
    if math.isnan(range_km + speed_m_per_s):  # one has come down by then
        range_km, speed_m_per_s = by_mean_elements

    # An error along the track changes only the part of the range that lies along it.
    ahead_km, across_km = min(ahead_km, range_km), math.hypot(across_km, LEAST_SHARE * range_km)
    aside_km = math.sqrt(range_km**2 - ahead_km**2)
    nearer_km = range_km - math.hypot(aside_km, max(ahead_km - along_km, 0.0))
    farther_km = math.hypot(aside_km, ahead_km + along_km) - range_km
    low_km, high_km = (
        max(range_km - math.hypot(nearer_km, across_km), 0.0),
        range_km + math.hypot(farther_km, across_km),
    )
    ends = Estimate(round(range_km, 2), round(low_km, 2), round(high_km, 2))
    return RangeAt(datetime_from_day(day), ends, round(speed_m_per_s, 2))
