"""One arrival's search, in one kernel call."""

import math
from typing import NamedTuple

import numpy as np

from monitor.activity.facts import Activity
from monitor.arrays import Bools, Floats, Int, Ints, Record, Records, kernel
from monitor.catalog.records import SMA, Admission, BurnStatus
from monitor.catalog.stacks import has_parted, share_a_set
from monitor.orbits.belt import drift_deg_per_day
from monitor.orbits.mean import GEO
from monitor.pairs.motion.relative import (
    match_m_per_s,
    pose_at,
    range_scale,
    reach_km,
    relative,
    relative_at,
    standoff_km,
)
from monitor.pairs.search.gate import farthest_km, gated_closest_km, keep_nearest
from monitor.pairs.search.index import candidates, capacity_for, describe, replace, sort
from monitor.pairs.search.records import NEIGHBOR, burned_m_per_s

NEAR, MATCHED, AHEAD, DOCKED, COPIED = range(5)  # why a pair was found

RECENT_BURN_DAYS = 10.0
TRAFFIC_REACH_KM = 5.0  # constellations keep their members farther apart than this
COPY_WITHIN_KM = 100.0
SMALLEST_MATCHING_BURN_M_PER_S = 3.0
MATCH_M_PER_S = 20.0
MOST_MATCHES = 8  # an orbit that more objects share singles out none of them
BELT_HORIZON_DAYS = 30.0
TRAVELING_DEG_PER_DAY = 0.1  # several times the drift within a station-keeping box
TRAVELING_BURN_KM, TRAVELING_DAYS = 1.0, 120.0  # a drifter that has burned so much so lately is no derelict
# These keep the work on a heap of objects with about the same elements in proportion to its size.
MOST_EAGER_PAIRS = 32
LARGEST_REAL_STACK = 16
CROWDED_KM, MOST_LOOKS_IN_A_CROWD = 55.0, 100  # once the nearest pairs are all this near

Found = list[tuple[int, int, int]]


class Catalog(NamedTuple):
    """What the pair kernels read of other components, a row for each object."""

    objects: Records
    windows: Records
    latest: Records
    burns: Records
    entries: Records
    doing: Records


@kernel
def _due_rows(outcomes: Records, objects: Records, searched: Records, now_day: float, new_day: bool) -> Ints:
    """Those with a new set, and once a day those that have had none, as the horizon has moved on."""
    rows = np.empty(len(outcomes) + (len(objects) if new_day else 0), np.int64)
    count = 0
    for outcome in outcomes:
        if outcome.admission <= Admission.REISSUED.value and (count == 0 or rows[count - 1] != outcome.row):
            rows[count], searched[outcome.row].searched_day = outcome.row, now_day
            count += 1
    for row in range(len(objects) if new_day else 0):
        if objects[row].norad_id and searched[row].searched_day < now_day - 1:
            rows[count], searched[row].searched_day = row, now_day
            count += 1
    return rows[:count]


@kernel
def _is_traveling(orbit: Record, burns: Records, doing: Record, day: float) -> bool:
    if doing.activity == Activity.RELOCATION.value or doing.activity == Activity.ADRIFT.value:
        return True
    burned = False
    for burn in burns:
        is_real = burn.status == BurnStatus.CONFIRMED.value and abs(burn.change_km[SMA]) > TRAVELING_BURN_KM
        burned |= is_real and burn.end_day > day - TRAVELING_DAYS
    return burned and abs(drift_deg_per_day(orbit)) > TRAVELING_DEG_PER_DAY


@kernel
def _add_matches(row: int, others: Ints, latest: Records, stacks: Records, now_day: float, found: Found) -> None:
    matches = 0
    for other in others:
        if (
            stacks[other].host == other
            and match_m_per_s(relative_at(latest[row], latest[other], now_day)) < MATCH_M_PER_S
        ):
            if matches == MOST_MATCHES:
                return
            others[matches] = other
            matches += 1
    for other in others[:matches]:
        found.append((row, other, MATCHED))


@kernel
def _nearest_ahead(
    row: int, others: Ints, latest: Records, stacks: Records, gate: Record, now_day: float, nearest: Records
) -> None:
    for other in others:
        if stacks[other].host == other:
            first, second = latest[row], latest[other]
            motion, limit_km = relative_at(first, second, now_day), farthest_km(nearest)
            km = gated_closest_km(first, second, motion, np.bool_(True), gate, now_day, BELT_HORIZON_DAYS, limit_km)
            if km < math.inf:
                keep_nearest(nearest, other, km)


@kernel
def _nearest_now(
    row: int,
    others: Ints,
    catalog: Catalog,
    places: Records,
    stacks: Records,
    gate: Record,
    now_day: float,
    nearest: Records,
    nearest_eager: Records,
    found: Found,
) -> None:
    """The second list is there so that a crowd hides no pair with an object that has burned or is protected."""
    latest, pose, looks = catalog.latest, pose_at(catalog.latest[row], now_day), 0
    for other in others:
        eager = places[row].eager or places[other].eager
        limit_km = max(farthest_km(nearest), farthest_km(nearest_eager) if eager else 0.0)
        looks += limit_km < CROWDED_KM
        if stacks[other].host == row or (limit_km < CROWDED_KM and looks > MOST_LOOKS_IN_A_CROWD):
            continue
        motion = relative(pose, pose_at(latest[other], now_day))
        km = gated_closest_km(latest[row], latest[other], motion, eager, gate, now_day, gate.horizon_days, limit_km)
        if km == math.inf:
            continue
        if standoff_km(motion) < COPY_WITHIN_KM and share_a_set(row, other, catalog.objects, catalog.windows, stacks):
            found.append((row, other, COPIED))
        elif stacks[other].host == other:
            keep_nearest(nearest, other, km)
            if eager:
                keep_nearest(nearest_eager, other, km)


@kernel
def _move_to(found: Found, row: int, nearest: Records, why: Int) -> None:
    for kept in nearest:
        if kept.filled:
            found.append((row, int(kept.row), int(why)))
        kept.filled = False


@kernel
def _is_traffic(row: int, other: Int, latest: Records, entries: Records, now_day: float) -> bool:
    if not (entries[row].in_constellation and entries[other].in_constellation):
        return False
    motion = relative_at(latest[row], latest[other], now_day)
    return reach_km(motion) > TRAFFIC_REACH_KM * range_scale(motion.sma_km)


@kernel
def scan(
    outcomes: Records,
    objects: Records,  # these six are a Catalog, which is slow to pass as one
    windows: Records,
    latest: Records,
    burns: Records,
    entries: Records,
    doing: Records,
    searched: Records,
    stacks: Records,
    neighbors: Records,
    places: Records,
    index: Records,
    keys: Floats,
    slots: Ints,
    fills: Records,
    gates: Records,
    now_day: float,
    new_day: bool,
) -> Ints:  # (pairs, 3): two rows, and why they were found
    """Bring the index up to date, then search around each object that is due. A pair may be found from both ends."""
    catalog = Catalog(objects, windows, latest, burns, entries, doing)
    fill, gate, day = fills[0], gates[0], float(math.floor(now_day))
    rows = _due_rows(outcomes, objects, searched, now_day, new_day)
    for row in rows:
        in_belt = objects[row].regime == GEO
        searched[row].is_traveling = in_belt and _is_traveling(latest[row], burns[row], doing[row], day)
    outdated = fill.day != day
    for place in range(len(objects) if outdated else len(rows)):
        row = place if outdated else rows[place]
        entry = entries[row]
        eager = entry.protected or entry.watched or searched[row].visited_day > 0 or searched[row].is_traveling
        eager = eager or (not entry.in_constellation and burned_m_per_s(burns[row], day - RECENT_BURN_DAYS) > 0)
        describe(places[row], row, latest[row], eager, gate, day)
    if outdated or fill.used + len(rows) > capacity_for(fill.sorted):
        sort(places, len(objects), index, keys, slots, fill)
        fill.day = day
    else:
        for row in rows:
            replace(places, row, index, slots, fill)

    found = [(0, 0, 0) for _ in range(0)]
    for row in rows:
        host = stacks[row].host
        if host != row:
            share_a_set(row, host, objects, windows, stacks)
            if has_parted(row, objects, windows, stacks, now_day):
                stacks[row].host = row
            else:
                found.append((row, host, DOCKED))
    others, shortlist = np.empty(len(index), np.int64), np.zeros(MOST_EAGER_PAIRS, NEIGHBOR)
    in_heap: Bools = np.zeros(len(objects), np.bool_)
    for row in rows:
        nearest = neighbors[row]
        for kept in nearest:
            kept.filled = False
        if places[row].row < 0 or stacks[row].host != row or in_heap[row]:
            continue
        near, count = candidates(places[row], index, keys, fill, gate, np.bool_(False), others), len(found)
        if len(near):
            _nearest_now(row, near, catalog, places, stacks, gate, now_day, nearest, shortlist, found)
            for place in range(count, len(found) if len(found) > count + LARGEST_REAL_STACK else 0):
                in_heap[found[place][1]] = True
            _move_to(found, row, shortlist, np.int64(NEAR))
            for kept in nearest:
                unlisted = kept.filled and not (places[row].eager or places[kept.row].eager)
                if unlisted and not _is_traffic(row, np.int64(kept.row), latest, entries, now_day):
                    found.append((row, int(kept.row), NEAR))
        if not places[row].eager or entries[row].in_constellation:
            continue
        may_match = burned_m_per_s(burns[row], now_day - RECENT_BURN_DAYS) >= SMALLEST_MATCHING_BURN_M_PER_S
        if may_match or searched[row].is_traveling:
            alike = candidates(places[row], index, keys, fill, gate, np.bool_(True), others)
            if searched[row].is_traveling:
                _nearest_ahead(row, alike, latest, stacks, gate, now_day, shortlist)
                _move_to(found, row, shortlist, np.int64(AHEAD))
            if may_match:
                _add_matches(row, alike, latest, stacks, now_day, found)
    result = np.empty((len(found), 3), np.int64)
    for place, pair in enumerate(found):
        result[place, 0], result[place, 1], result[place, 2] = pair
    return result
