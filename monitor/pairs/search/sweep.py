"""One arrival's search, in one kernel call."""

import math

import numpy as np

from monitor.arrays import Floats, Ints, Record, Records, kernel
from monitor.catalog.records import Admission
from monitor.pairs.motion.relative import match_m_per_s, pose_at, reach_km, relative, relative_at, standoff_km
from monitor.pairs.search.gate import gated_closest_km, keep_nearest
from monitor.pairs.search.index import candidates, describe, replace, room_for, sort
from monitor.pairs.search.records import RECENT_BURN_DAYS, burned_m_per_s, range_scale
from monitor.pairs.search.stacks import has_parted, release, shared_epoch

NEAR, MATCHED, DOCKED, COPIED = range(4)  # why a pair was found; the last two have the guest first

TRAFFIC_REACH_KM = 5.0  # constellations keep their members farther apart than this
COPY_WITHIN_KM = 100.0
SMALLEST_MATCHING_BURN_M_PER_S = 3.0
MATCH_M_PER_S = 20.0
MOST_MATCHES = 8  # an orbit that more objects share singles out none of them

Found = list[tuple[int, int, int]]


@kernel
def _due_rows(outcomes: Records, objects: Records, pairings: Records, now_day: float, new_day: bool) -> Ints:
    """Those with a new set, and once a day those that have had none, as the horizon has moved on."""
    rows = np.empty(len(outcomes) + (len(objects) if new_day else 0), np.int64)
    count = 0
    for outcome in outcomes:
        if outcome.admission <= Admission.REISSUED.value and (count == 0 or rows[count - 1] != outcome.row):
            rows[count], pairings[outcome.row].searched_day = outcome.row, now_day
            count += 1
    for row in range(len(objects) if new_day else 0):
        if objects[row].norad_id and pairings[row].searched_day < now_day - 1:
            rows[count], pairings[row].searched_day = row, now_day
            count += 1
    return rows[:count]


@kernel
def _add_matches(row: int, others: Ints, latest: Records, pairings: Records, now_day: float, found: Found) -> None:
    matches = 0
    for other in others:
        alone = pairings[other].anchor == other
        if alone and match_m_per_s(relative_at(latest[row], latest[other], now_day)) < MATCH_M_PER_S:
            others[matches] = other
            matches += 1
    for other in others[: matches if matches <= MOST_MATCHES else 0]:
        found.append((row, other, MATCHED))


@kernel
def _is_traffic(row: int, other: int, latest: Records, pairings: Records, now_day: float) -> bool:
    if not (pairings[row].in_constellation and pairings[other].in_constellation):
        return False
    motion = relative_at(latest[row], latest[other], now_day)
    return reach_km(motion) > TRAFFIC_REACH_KM * range_scale(motion.sma_km)


@kernel
def _add_near(
    row: int,
    others: Ints,
    objects: Records,
    windows: Records,
    latest: Records,
    places: Records,
    pairings: Records,
    nearest: Records,
    gate: Record,
    now_day: float,
    found: Found,
) -> None:
    pose = pose_at(latest[row], now_day)
    for other in others:
        if pairings[other].anchor == row:
            continue
        motion = relative(pose, pose_at(latest[other], now_day))
        # A crowd never hides a pair with an object that has burned or is protected.
        eager = places[row].eager or places[other].eager
        nearer_than_km = nearest[-1].closest_km if nearest[-1].filled and not eager else math.inf
        closest_km = gated_closest_km(latest[row], latest[other], motion, eager, gate, now_day, nearer_than_km)
        if closest_km == math.inf:
            continue
        if standoff_km(motion) < COPY_WITHIN_KM and shared_epoch(row, other, objects, windows) > -math.inf:
            found.append((row, other, COPIED))
        elif pairings[other].anchor == other:
            keep_nearest(nearest, other, closest_km)
            if eager:
                found.append((row, other, NEAR))
    for kept in nearest:
        unlisted = kept.filled and not (places[row].eager or places[kept.row].eager)
        if unlisted and not _is_traffic(row, kept.row, latest, pairings, now_day):
            found.append((row, int(kept.row), NEAR))


@kernel
def sweep(
    outcomes: Records,
    objects: Records,
    windows: Records,
    latest: Records,
    burns: Records,
    identities: Records,
    pairings: Records,
    neighbors: Records,
    places: Records,
    entries: Records,
    keys: Floats,
    slots: Ints,
    ledgers: Records,
    gates: Records,
    now_day: float,
    new_day: bool,
) -> Ints:  # (pairs, 3): two rows, and why they were found
    """Bring the index up to date, then search around each object that is due. A pair may be found from both ends."""
    ledger, gate, day = ledgers[0], gates[0], math.floor(now_day)
    rows = _due_rows(outcomes, objects, pairings, now_day, new_day)
    outdated = ledger.day != day
    for place in range(len(objects) if outdated else len(rows)):
        row = place if outdated else rows[place]
        describe(places[row], row, latest[row], burns[row], pairings[row], identities[row].protected, gate, day)
    if outdated or ledger.used + len(rows) > room_for(ledger.sorted):
        sort(places, len(objects), entries, keys, slots, ledger)
        ledger.day = day
    else:
        for row in rows:
            replace(places, row, entries, slots, ledger)

    found = [(0, 0, 0) for _ in range(0)]
    for row in rows:
        anchor = pairings[row].anchor
        if anchor != row:
            pairings[row].shared_day = max(pairings[row].shared_day, shared_epoch(row, anchor, objects, windows))
            if has_parted(row, objects, windows, pairings, now_day):
                release(row, pairings)
            else:
                found.append((row, anchor, DOCKED))
    others = np.empty(len(entries), np.int64)
    for row in rows:
        for kept in neighbors[row]:
            kept.filled = False
        if places[row].row < 0 or pairings[row].anchor != row:
            continue
        near = candidates(places[row], entries, keys, ledger, gate, np.bool_(False), others)
        if len(near):
            _add_near(row, near, objects, windows, latest, places, pairings, neighbors[row], gate, now_day, found)
        moves = places[row].eager and not pairings[row].in_constellation
        if moves and burned_m_per_s(burns[row], now_day - RECENT_BURN_DAYS) >= SMALLEST_MATCHING_BURN_M_PER_S:
            alike = candidates(places[row], entries, keys, ledger, gate, np.bool_(True), others)
            _add_matches(row, alike, latest, pairings, now_day, found)
    result = np.empty((len(found), 3), np.int64)
    for place, pair in enumerate(found):
        result[place, 0], result[place, 1], result[place, 2] = pair
    return result
