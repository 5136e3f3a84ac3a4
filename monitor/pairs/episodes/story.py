"""The facts about a pair, read from the two windows: where it is, where it has been, and what burns did to it.

Nothing here is remembered between arrivals, so a pair has its whole past on the day that it is first found.
"""

import math
from typing import NamedTuple

import numpy as np

from monitor.arrays import Floats, Ints, Record, Records, kernel
from monitor.catalog.records import SMA, WINDOW_SETS, BurnStatus
from monitor.catalog.tracks import Tracks
from monitor.orbits.mean import speed_m_per_s
from monitor.pairs.motion.closest import closest_approach
from monitor.pairs.motion.relative import Relative, match_m_per_s, reach_km, relative_at, standoff_km
from monitor.pairs.search.records import ascending, range_scale, stands

LOOKBACK_DAYS = 28
SUSTAINED_DAYS = 3  # a bad set, or one object's set showing a shared burn first, lasts less
BURN_MEMORY_DAYS = 14.0
TURN_OVER_USUAL = 10.0


class Story(NamedTuple):
    scale: float  # of every distance threshold, which is larger in high orbits
    eccentricity: float  # the larger
    standoff_km: float
    reach_km: float
    above_km: float
    plane_rad: float
    sma_km: float
    closing_km_per_day: float  # negative if drawing apart
    match_m_per_s: float
    gap_km: float  # the difference between the two orbits, in the unit of a run's effect
    closest_km: float  # within the horizon
    closest_day: float
    recent_closest_km: float  # over the last day
    recent_closest_day: float
    history_days: float  # that both windows cover
    together_days: float  # for which it has been inside the gate
    held_reach_km: float  # its largest range over the last few days
    entry_km: float  # its standoff on the last day before it was about that near
    from_km: float  # the farthest that it has stayed for some days, since its last news
    from_day: float
    turn_km: float  # the largest abrupt change in its height difference, which drag common to both does not hide
    turn_day: float


class Run(NamedTuple):
    """One object's burns from some day until now, and what the pair would be doing without them."""

    effect_km: float  # on the pair's relative orbit; 0 if there was no burn
    m_per_s: float
    error_m_per_s: float
    start_day: float
    end_day: float
    surprise: float
    confirmed: float  # 1 if later sets agree with any of them
    unburned_above_km: float
    unburned_plane_rad: float
    unburned_match_m_per_s: float
    unburned_closing_km_per_day: float


STORY_FACTS, RUN_FACTS = len(Story._fields), len(Run._fields)


@kernel
def _set_nearest(track: Record, window: Records, day: float) -> int:
    """The place in the ring of the good set whose epoch is nearest."""
    best, best_gap = (track.sets - 1) % WINDOW_SETS, math.inf
    for age in range(min(track.sets, WINDOW_SETS)):
        place = (track.sets - 1 - age) % WINDOW_SETS
        gap = day - window[place].epoch_day
        if not window[place].disproved and abs(gap) < best_gap:
            best, best_gap = place, abs(gap)
        elif gap > best_gap:
            break
    return best


@kernel
def _oldest_day(track: Record, window: Records) -> float:
    return window[track.sets % WINDOW_SETS if track.sets > WINDOW_SETS else 0].epoch_day


@kernel
def _motion_on(day: float, row: int, other: int, objects: Records, windows: Records) -> Relative:
    first = windows[row, _set_nearest(objects[row], windows[row], day)]
    return relative_at(first, windows[other, _set_nearest(objects[other], windows[other], day)], day)


@kernel
def _closing(motion: Relative) -> float:
    return -math.copysign(1.0, motion.ahead_km) * motion.drift_km_per_day


@kernel
def _telling_run(
    row: int, other: int, sign: float, now: Relative, objects: Records, windows: Records, burns: Records, now_day: float
) -> Run:
    """Of the runs that start at each recent burn of `row`, the one that did most. `sign` is 1 if it is the second."""
    best = Run(0.0, 0.0, 0.0, now_day, now_day, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
    for first in burns[row]:
        if not stands(first, now_day - BURN_MEMORY_DAYS):
            continue
        raised_km = total = error = plane = surprise = end_day = confirmed = 0.0
        for burn in burns[row]:
            if stands(burn, first.end_day):
                raised_km += sign * burn.change_km[SMA]
                total, plane = total + burn.delta_v_m_per_s, plane + burn.plane_m_per_s
                error = math.hypot(error, burn.error_m_per_s)
                surprise, end_day = max(surprise, burn.surprise), max(end_day, burn.end_day)
                confirmed = max(confirmed, burn.status == BurnStatus.CONFIRMED.value)
        # Planes drift by themselves, so burns are credited with no more than they could have turned.
        plane_rad = now.plane_rad
        if plane > 0:
            before_rad = _motion_on(first.start_day, row, other, objects, windows).plane_rad
            plane_rad = min(before_rad, now.plane_rad + plane / speed_m_per_s(now.sma_km))
        km_per_day_per_km = -1.5 * windows[row, 0].mean_anomaly_rad_per_day
        drift = now.drift_km_per_day - km_per_day_per_km * raised_km
        unburned = Relative(now.ahead_km, now.above_km - raised_km, now.swing_km, plane_rad, drift, *now[5:])
        effect = abs(raised_km) / 2 + max(plane_rad - now.plane_rad, 0.0) * now.sma_km
        if effect > best.effect_km:
            without = abs(unburned.above_km), plane_rad, match_m_per_s(unburned), _closing(unburned)
            best = Run(effect, total, error, first.start_day, end_day, surprise, confirmed, *without)
    return best


@kernel
def _median(values: Floats) -> float:
    return values[ascending(values)[len(values) // 2]]


@kernel
def _sharpest_turn(above_km: Floats) -> tuple[float, int]:  # (days,), newest first
    """The size and age of the largest lasting step that stands out from the usual change in a day."""
    turn_km, turn_age = 0.0, 0
    if len(above_km) < 8:
        return turn_km, turn_age
    changes = np.array([above_km[age] - above_km[age + 1] for age in range(len(above_km) - 1)])
    trend = _median(changes)
    least_km = TURN_OVER_USUAL * _median(np.array([abs(change - trend) for change in changes])) + 2 * abs(trend)
    for age in range(1, min(len(above_km) - 3, int(BURN_MEMORY_DAYS))):
        inner, outer = above_km[age] - above_km[age + 2], above_km[age - 1] - above_km[age + 3]
        step_km = min(abs(inner - 2 * trend), abs(outer - 4 * trend))
        if inner * outer > 0 and step_km > max(least_km, turn_km):
            turn_km, turn_age = step_km, age + 1
    return turn_km, turn_age


@kernel
def _story(
    row: int,
    other: int,
    now: Relative,
    news_since_day: float,
    objects: Records,
    windows: Records,
    latest: Records,
    gate: Record,
    now_day: float,
) -> Story:
    scale = range_scale(now.sma_km)
    closest = closest_approach(latest[row], latest[other], now, now_day, now_day + gate.horizon_days)
    day_ago = relative_at(latest[row], latest[other], now_day - 1)
    recent = closest_approach(latest[row], latest[other], day_ago, now_day - 1, now_day)

    seen_day = min(now_day, max(latest[row].epoch_day, latest[other].epoch_day))
    history_days = seen_day - max(_oldest_day(objects[row], windows[row]), _oldest_day(objects[other], windows[other]))
    days = min(int(max(history_days, 0.0) + 0.25), LOOKBACK_DAYS) + 1
    past = [_motion_on(seen_day - age, row, other, objects, windows) for age in range(days)]
    standoffs = np.array([standoff_km(motion) for motion in past])
    together = 0
    while together < days and standoffs[together] <= gate.range_km * scale:
        together += 1
    held_reach_km = 0.0
    for age in range(SUSTAINED_DAYS):
        held_reach_km = max(held_reach_km, reach_km(past[age]) if age < days else math.inf)

    entry = 0
    while entry < days - 1 and standoffs[entry] < 2 * held_reach_km + 5 * scale:
        entry += 1

    from_km, from_age = 0.0, 0
    for age in range(days - SUSTAINED_DAYS + 1):
        stayed_km = standoffs[age : age + SUSTAINED_DAYS].min()
        if stayed_km > from_km and seen_day - age - SUSTAINED_DAYS + 1 >= news_since_day:
            from_km, from_age = stayed_km, age
    turn_km, turn_age = _sharpest_turn(np.array([motion.above_km for motion in past]))
    return Story(
        scale,
        now.eccentricity,
        standoff_km(now),
        reach_km(now),
        abs(now.above_km),
        now.plane_rad,
        now.sma_km,
        _closing(now),
        match_m_per_s(now),
        math.hypot(max(abs(now.above_km), now.swing_km) / 2, now.plane_rad * now.sma_km),
        closest.range_km,
        closest.day,
        recent.range_km,
        recent.day,
        history_days,
        float(together),
        held_reach_km,
        standoffs[entry],
        from_km,
        seen_day - from_age,
        turn_km,
        seen_day - turn_age,
    )


@kernel
def _facts(
    pairs: Ints,
    news_since_days: Floats,
    objects: Records,
    windows: Records,
    latest: Records,
    burns: Records,
    gates: Records,
    now_day: float,
) -> tuple[Floats, Floats]:
    stories, runs = np.empty((len(pairs), STORY_FACTS)), np.empty((len(pairs), 2, RUN_FACTS))
    for i, (row, other) in enumerate(pairs):
        now = relative_at(latest[row], latest[other], now_day)
        story = _story(row, other, now, news_since_days[i], objects, windows, latest, gates[0], now_day)
        by_first = _telling_run(row, other, -1.0, now, objects, windows, burns, now_day)
        by_second = _telling_run(other, row, 1.0, now, objects, windows, burns, now_day)
        for field in range(STORY_FACTS):
            stories[i, field] = story[field]
        for field in range(RUN_FACTS):
            runs[i, 0, field], runs[i, 1, field] = by_first[field], by_second[field]
    return stories, runs


def read_facts(
    pairs: Ints,  # (pairs, 2) of rows
    news_since_days: Floats,  # (pairs,)
    tracks: Tracks,
    gate: Records,
    now_day: float,
) -> tuple[Floats, Floats]:  # (pairs, STORY_FACTS) and (pairs, 2, RUN_FACTS)
    """Each pair's Story, and the telling Run of each of its objects."""
    return _facts(pairs, news_since_days, tracks.objects, tracks.windows, tracks.latest, tracks.burns, gate, now_day)
