"""The facts about a pair: where it is, where it has been, and what each object's burns did to it.

They are read afresh from the two windows, so a pair has its past on the day that it is first found.
"""

import math
from typing import NamedTuple

import numpy as np

from monitor.arrays import Floats, Ints, Record, Records, allocating_kernel, kernel
from monitor.catalog.records import SMA, WINDOW_SETS, BurnStatus
from monitor.orbits.mean import speed_m_per_s
from monitor.pairs.course import AGES_DAYS, POINTS, leap_km, set_before, trace_course
from monitor.pairs.motion.closest import closest_approach
from monitor.pairs.motion.relative import (
    Relative,
    match_m_per_s,
    range_scale,
    reach_km,
    relative_at,
    standoff_km,
)
from monitor.pairs.search.records import Catalog, stands

LOOKBACK_DAYS = 30.0
SUSTAINED_POINTS = 3  # a bad set, or one object's set showing a shared burn first, lasts less
HELD_DAYS = 2.5
BURN_MEMORY_DAYS = 21.0
ON_TOP_KM = 15.0
UNSEEN_HOP_DAYS = 4.0  # between sets this far apart, it may have set out and stopped again


class Encounter(NamedTuple):
    scale: float  # of every limit on distance
    sma_km: float
    eccentricity: float  # the larger
    standoff_km: float
    reach_km: float
    above_km: float
    plane_km: float  # the farthest that one swings out of the other's plane
    closing_km_per_day: float  # negative if drawing apart
    match_m_per_s: float
    gap_km: float  # the difference between the two orbits, in the unit of a thrust's effect
    closest_km: float  # from a day ago to the horizon
    closest_day: float
    closest_m_per_s: float
    history_days: float  # that both windows cover
    together_days: float  # for which it has been inside the gate
    held_km: float  # its largest standoff over the last HELD_DAYS
    from_km: float  # the farthest that it has stayed for some time
    from_day: float
    busier_side: float  # 0 or 1: the one whose own height has changed more
    leap_km_per_day: float  # the farthest that it has jumped along the track between two sets, beyond what a burn does
    leap_onto_km: float  # the longest such jump that ended on top of the other, too quickly for two burns


class Thrust(NamedTuple):
    """One object's burns from some day until now, and what the pair would be doing without them."""

    effect_km: float  # on the pair's relative orbit; 0 if there was no burn
    m_per_s: float
    error_m_per_s: float
    start_day: float
    end_day: float
    confirmed: float  # 1 if later sets agree with any of them
    unburned_above_km: float
    unburned_plane_km: float
    unburned_match_m_per_s: float
    unburned_closing_km_per_day: float


ENCOUNTER_FACTS, THRUST_FACTS = len(Encounter._fields), len(Thrust._fields)


@kernel
def _oldest_day(track: Record, window: Records) -> float:
    return window[track.sets % WINDOW_SETS if track.sets > WINDOW_SETS else 0].epoch_day


@kernel
def _closing(motion: Relative) -> float:
    return -math.copysign(1.0, motion.ahead_km) * motion.drift_km_per_day


@kernel
def _telling_thrust(row: int, other: int, sign: float, now: Relative, catalog: Catalog, now_day: float) -> Thrust:
    """Of the runs that start at each recent burn of `row`, the one that did most. `sign` is 1 if it is the second."""
    objects, windows, burns = catalog.objects, catalog.windows, catalog.burns[row]
    best = Thrust(0.0, 0.0, 0.0, now_day, now_day, 0.0, 0.0, 0.0, 0.0, 0.0)
    for first in burns:
        if not stands(first, now_day - BURN_MEMORY_DAYS):
            continue
        raised_km = total = error = turning = end_day = confirmed = 0.0
        for burn in burns:
            if stands(burn, first.end_day):
                raised_km += sign * burn.change_km[SMA]
                total, turning = total + burn.delta_v_m_per_s, turning + burn.plane_m_per_s
                error, end_day = math.hypot(error, burn.error_m_per_s), max(end_day, burn.end_day)
                confirmed = max(confirmed, burn.status == BurnStatus.CONFIRMED.value)
        plane_rad = now.plane_rad
        if turning > 0:
            a = set_before(objects[row], windows[row], first.start_day + 1e-6, objects[row].sets - 1)
            b = set_before(objects[other], windows[other], first.start_day, objects[other].sets - 1)
            before = windows[row, a % WINDOW_SETS], windows[other, b % WINDOW_SETS if b >= 0 else 0]
            before_rad = relative_at(before[0], before[1], first.start_day).plane_rad if a >= 0 else plane_rad
            # Planes drift by themselves, so burns are credited with no more than they could have turned.
            plane_rad = min(before_rad, now.plane_rad + turning / speed_m_per_s(now.sma_km))
        drift = now.drift_km_per_day + 1.5 * catalog.latest[row].mean_anomaly_rad_per_day * raised_km
        unburned = Relative(now.ahead_km, now.above_km - raised_km, now.swing_km, plane_rad, drift, *now[5:])
        effect = abs(raised_km) / 2 + max(plane_rad - now.plane_rad, 0.0) * now.sma_km
        if effect > best.effect_km:
            without = abs(unburned.above_km), plane_rad * now.sma_km, match_m_per_s(unburned), _closing(unburned)
            best = Thrust(effect, total, error, first.start_day, end_day, confirmed, *without)
    return best


@allocating_kernel
def _encounter(
    row: int, other: int, now: Relative, course: Records, catalog: Catalog, gate: Record, now_day: float
) -> Encounter:
    objects, windows, first, second = catalog.objects, catalog.windows, catalog.latest[row], catalog.latest[other]
    scale, day_ago = range_scale(now.sma_km), relative_at(first, second, now_day - 1)
    closest = closest_approach(first, second, day_ago, now_day - 1, now_day + gate.horizon_days)
    oldest_day = max(_oldest_day(objects[row], windows[row]), _oldest_day(objects[other], windows[other]))

    together_days = held_km = from_km = from_age = leap_onto_km = leap_km_per_day = busier = 0.0
    is_together, standoffs = True, np.zeros(POINTS + SUSTAINED_POINTS)
    for index in range(POINTS - 1, -1, -1):
        point, age = course[index], AGES_DAYS[index]
        if not point.known or age > LOOKBACK_DAYS:
            break
        standoffs[index] = math.hypot(point.ahead_km, point.above_km)
        busier += abs(point.rise_km[1]) - abs(point.rise_km[0])
        is_together &= standoffs[index] <= gate.range_km * scale
        together_days = age if is_together else together_days
        held_km = max(held_km, standoffs[index]) if age <= HELD_DAYS else held_km
        stayed_km = min(standoffs[index], standoffs[index + 1], standoffs[index + 2])
        if stayed_km > from_km:
            from_km, from_age = stayed_km, AGES_DAYS[index + 1]
        if index < POINTS - 1 and age <= BURN_MEMORY_DAYS:
            days = age - AGES_DAYS[index + 1]
            km = leap_km(point, course[index + 1], days, 2 * math.pi * now.sma_km)
            gap_days = days + max(point.set_age_days[0], point.set_age_days[1], 1 - days)
            leap_km_per_day = max(leap_km_per_day, km / gap_days)
            if gap_days < UNSEEN_HOP_DAYS and standoffs[index + 1] < min(ON_TOP_KM * scale, standoffs[index] / 4):
                leap_onto_km = max(leap_onto_km, km)
    plane_km = now.plane_rad * now.sma_km
    return Encounter(
        scale,
        now.sma_km,
        now.eccentricity,
        standoff_km(now),
        reach_km(now),
        abs(now.above_km),
        plane_km,
        _closing(now),
        match_m_per_s(now),
        math.hypot(max(abs(now.above_km), now.swing_km) / 2, plane_km),
        closest.range_km,
        closest.day,
        closest.speed_m_per_s,
        min(now_day, max(first.epoch_day, second.epoch_day)) - oldest_day,
        together_days,
        held_km,
        from_km,
        now_day - from_age,
        1.0 if busier > 0 else 0.0,
        leap_km_per_day,
        leap_onto_km,
    )


@kernel
def read_encounters(
    pairs: Ints,  # (pairs, 2) of rows
    catalog: Catalog,
    gates: Records,
    now_day: float,
    courses: Records,  # (pairs, POINTS) of COURSE_POINT, zero: these three are filled in
    encounters: Floats,  # (pairs, ENCOUNTER_FACTS)
    thrusts: Floats,  # (pairs, 2, THRUST_FACTS)
) -> None:
    for i in range(len(pairs)):
        row, other = pairs[i, 0], pairs[i, 1]
        trace_course(courses[i], row, other, catalog.objects, catalog.windows, now_day, np.bool_(False))
        now = relative_at(catalog.latest[row], catalog.latest[other], now_day)
        for field, value in enumerate(_encounter(row, other, now, courses[i], catalog, gates[0], now_day)):
            encounters[i, field] = value
        for side in range(2):
            thrust = _telling_thrust(pairs[i, side], pairs[i, 1 - side], 2.0 * side - 1, now, catalog, now_day)
            for field, value in enumerate(thrust):
                thrusts[i, side, field] = value
