"""The search around the objects that are due."""

import math

import numpy as np

from monitor.arrays import Bools, Int, Ints, Record, Records, allocating_kernel, kernel
from monitor.catalog.stacks import shared_epoch_day
from monitor.pairs.motion.relative import (
    least_match_m_per_s,
    match_m_per_s,
    pose_at,
    range_scale,
    reach_km,
    relative,
    relative_at,
    sma_km_at,
    standoff_km,
)
from monitor.pairs.search.gate import farthest_km, gated_closest_km, keep_nearest
from monitor.pairs.search.index import candidates, sort_rows
from monitor.pairs.search.records import NEIGHBOR, RECENT_BURN_DAYS, burned_m_per_s

NEAR, MATCHED, AHEAD, DOCKED, COPIED = range(5)  # why a pair was found

TRAFFIC_REACH_KM = 5.0  # constellations keep their members farther apart than this
COPY_WITHIN_KM = 100.0
SMALLEST_MATCHING_BURN_M_PER_S = 3.0
MATCH_M_PER_S = 20.0
MOST_MATCHES = 8  # an orbit that more objects share singles out none of them
BELT_HORIZON_DAYS = 30.0
# These keep the work on a heap of objects with about the same elements in proportion to its size.
MOST_EAGER_PAIRS = 32
LARGEST_REAL_STACK = 16
CROWDED_KM, MOST_LOOKS_IN_A_CROWD = 55.0, 100  # once the nearest pairs are all this near

Found = list[tuple[int, int, int]]


@allocating_kernel
def _add_matches(row: int, others: Ints, latest: Records, stacks: Records, now_day: float, found: Found) -> None:
    pose, matches = pose_at(latest[row], now_day), 0
    for other in others:
        if (
            least_match_m_per_s(pose.sma_km, sma_km_at(latest[other], now_day)) > MATCH_M_PER_S
            or stacks[other].host != other
        ):
            continue
        if match_m_per_s(relative(pose, pose_at(latest[other], now_day))) < MATCH_M_PER_S:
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
    pose = pose_at(latest[row], now_day)
    for other in others:
        if stacks[other].host == other:
            first, second = latest[row], latest[other]
            motion, limit_km = relative(pose, pose_at(second, now_day)), farthest_km(nearest)
            km = gated_closest_km(first, second, motion, np.bool_(True), gate, now_day, BELT_HORIZON_DAYS, limit_km)
            if km < math.inf:
                keep_nearest(nearest, other, km)


@allocating_kernel
def _nearest_now(
    row: int,
    others: Ints,
    objects: Records,
    windows: Records,
    latest: Records,
    places: Records,
    stacks: Records,
    gate: Record,
    now_day: float,
    nearest: Records,
    nearest_eager: Records,
    found: Found,
) -> None:
    """The second list is there so that a crowd hides no pair with an object that has burned or is protected."""
    pose, looks = pose_at(latest[row], now_day), 0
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
        if standoff_km(motion) < COPY_WITHIN_KM and shared_epoch_day(row, other, objects, windows) > -math.inf:
            found.append((row, other, COPIED))
        elif stacks[other].host == other:
            keep_nearest(nearest, other, km)
            if eager:
                keep_nearest(nearest_eager, other, km)


@allocating_kernel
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


@allocating_kernel
def scan(
    objects: Records,
    windows: Records,
    latest: Records,
    burns: Records,
    entries: Records,
    searched: Records,
    stacks: Records,
    places: Records,
    index: Records,
    starts: Ints,
    fills: Records,
    gates: Records,
    neighbors: Records,
    rows: Ints,
    now_day: float,
) -> Found:  # two rows, and why they were found
    """Search around these objects, and fill in only their `neighbors`. A pair may be found from both ends."""
    fill, gate = fills[0], gates[0]
    found = [(0, 0, 0) for _ in range(0)]
    others, shortlist = np.empty(len(places), np.int64), np.zeros(MOST_EAGER_PAIRS, NEIGHBOR)
    in_heap: Bools = np.zeros(len(objects), np.bool_)
    for row in rows:
        nearest = neighbors[row]
        for kept in nearest:
            kept.filled, kept.row, kept.closest_km = False, 0, 0.0
        if stacks[row].host != row:
            found.append((row, stacks[row].host, DOCKED))
            continue
        if places[row].row < 0 or in_heap[row]:
            continue
        near, count = candidates(places[row], index, starts, fill, gate, np.bool_(False), others), len(found)
        if len(near):
            sort_rows(near)
            _nearest_now(row, near, objects, windows, latest, places, stacks, gate, now_day, nearest, shortlist, found)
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
            alike = candidates(places[row], index, starts, fill, gate, np.bool_(True), others)
            if searched[row].is_traveling:
                sort_rows(alike)
                _nearest_ahead(row, alike, latest, stacks, gate, now_day, shortlist)
                _move_to(found, row, shortlist, np.int64(AHEAD))
            if may_match:
                _add_matches(row, alike, latest, stacks, now_day, found)
    return found
