"""Docked stacks: vehicles that are given one element set, and so count as one object."""

import numpy as np

from monitor.arrays import Ints, Record, Records, brief_kernel, kernel
from monitor.catalog.admission import SAME_EPOCH_DAYS
from monitor.catalog.records import WINDOW_SETS
from monitor.pairs.motion.relative import relative_at, standoff_km
from monitor.pairs.search.records import range_scale

SETS_COMPARED = 8  # the copies of one set can reach us days apart
SAME_PLACE_KM = 0.25
PARTED_KM = 20.0  # a vehicle that is fitted alone while docked is off by less
LONGEST_UNSHARED_DAYS = 10.0
UNDISPUTED_DAYS = 2.0


@kernel
def _is_copy(a: Record, b: Record) -> bool:
    if abs(a.epoch_day - b.epoch_day) > SAME_EPOCH_DAYS or abs(a.sma_km - b.sma_km) > 1e-6 * a.sma_km:
        return False
    motion = relative_at(a, b, a.epoch_day)
    # Satellites in formation also cross the equator, where sets have their epochs, within a second of each other.
    alike = abs(a.mean_motion_rev_per_day - b.mean_motion_rev_per_day) < 1.5e-8 and motion.swing_km < 0.01
    return alike and standoff_km(motion) < SAME_PLACE_KM


@brief_kernel
def shared_epoch(row: int, other: int, objects: Records, windows: Records) -> float:
    """The epoch of the newest set of either that the other was given too, or minus infinity."""
    epoch_day = -np.inf
    for a, b in ((row, other), (other, row)):
        newest = windows[a, (objects[a].sets - 1) % WINDOW_SETS]
        for age in range(min(objects[b].sets, SETS_COMPARED)):
            if _is_copy(newest, windows[b, (objects[b].sets - 1 - age) % WINDOW_SETS]):
                epoch_day = max(epoch_day, newest.epoch_day)
    return epoch_day


@kernel
def has_parted(row: int, objects: Records, windows: Records, pairings: Records, now_day: float) -> bool:
    """Its newest set puts it apart from every set of its anchor since they last shared one."""
    anchor, shared_day = pairings[row].anchor, pairings[row].shared_day
    newest = windows[row, (objects[row].sets - 1) % WINDOW_SETS]
    anchor_day = windows[anchor, (objects[anchor].sets - 1) % WINDOW_SETS].epoch_day
    if max(newest.epoch_day, anchor_day) > shared_day + LONGEST_UNSHARED_DAYS:
        return True
    # Until the anchor has a set as new, the whole stack may have burned.
    if newest.epoch_day <= shared_day + SAME_EPOCH_DAYS or anchor_day < newest.epoch_day:
        return False
    # One odd set is more often a bad one than a departure.
    second_newest = windows[row, (objects[row].sets - 2) % WINDOW_SETS]
    if second_newest.epoch_day <= shared_day + SAME_EPOCH_DAYS and now_day < objects[row].heard_day + UNDISPUTED_DAYS:
        return False
    for age in range(min(objects[anchor].sets, SETS_COMPARED)):
        motion = relative_at(newest, windows[anchor, (objects[anchor].sets - 1 - age) % WINDOW_SETS], newest.epoch_day)
        if standoff_km(motion) < PARTED_KM * range_scale(motion.sma_km):
            return False
    return True


@kernel
def release(row: int, pairings: Records) -> None:
    if pairings[row].anchor != row:
        pairings[pairings[row].anchor].guests -= 1
        pairings[row].anchor = row


def _members_of(row: int, pairings: Records) -> Ints:
    anchor = pairings["anchor"][row]
    return np.flatnonzero(pairings["anchor"] == anchor) if pairings["guests"][anchor] else np.array([row])


def join(row: int, other: int, objects: Records, windows: Records, identities: Records, pairings: Records) -> None:
    """Merge the stacks of two objects that were given the same set."""
    members = np.union1d(_members_of(row, pairings), _members_of(other, pairings))
    # Catalog numbers are given in order of launch. Going by the launch, renumbering changes nothing.
    anchor = min(members.tolist(), key=lambda m: (identities["designator"][m] or b"~", objects["norad_id"][m]))
    pairings["anchor"][members], pairings["guests"][members] = anchor, 0
    pairings["guests"][anchor] = len(members) - 1
    epoch_day = shared_epoch(row, other, objects, windows)
    pairings["shared_day"][[row, other]] = np.maximum(pairings["shared_day"][[row, other]], epoch_day)
