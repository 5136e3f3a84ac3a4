"""Docked stacks: vehicles that are given one element set, and so count as one object, their host."""

import numpy as np

from monitor.arrays import Ints, Record, Records, brief_kernel, kernel
from monitor.catalog.admission import SAME_EPOCH_DAYS
from monitor.catalog.records import WINDOW_SETS
from monitor.pairs.motion.relative import range_scale, relative_at, standoff_km

SETS_COMPARED = 8  # the copies of one set can reach us days apart
SAME_PLACE_KM = 0.25
PARTED_KM = 20.0  # a vehicle that is fitted alone while docked is off by less
LONGEST_UNSHARED_DAYS = 10.0
UNDISPUTED_DAYS = 2.0

STACKING = np.dtype(
    [
        ("shared_day", "f8"),  # epoch of the newest set that it shared with its stack
        ("host", "i8"),  # the row whose sets stand for its stack; its own if it flies alone
    ]
)


@kernel
def _is_copy(a: Record, b: Record) -> bool:
    if abs(a.epoch_day - b.epoch_day) > SAME_EPOCH_DAYS or abs(a.sma_km - b.sma_km) > 1e-6 * a.sma_km:
        return False
    motion = relative_at(a, b, a.epoch_day)
    # Satellites in formation also cross the equator, where sets have their epochs, within a second of each other.
    alike = abs(a.mean_motion_rev_per_day - b.mean_motion_rev_per_day) < 1.5e-8 and motion.swing_km < 0.01
    return alike and standoff_km(motion) < SAME_PLACE_KM


@kernel
def shared_epoch_day(row: int, other: int, objects: Records, windows: Records) -> float:
    """That of the newest set of either, if it was given to the other too. Else minus infinity."""
    epoch_day = -np.inf
    for a, b in ((row, other), (other, row)):
        newest = windows[a, (objects[a].sets - 1) % WINDOW_SETS]
        for age in range(min(objects[b].sets, SETS_COMPARED)):
            if _is_copy(newest, windows[b, (objects[b].sets - 1 - age) % WINDOW_SETS]):
                epoch_day = max(epoch_day, newest.epoch_day)
    return epoch_day


@brief_kernel
def note_shared_set(row: int, other: int, objects: Records, windows: Records, stacks: Records) -> None:
    epoch_day = shared_epoch_day(row, other, objects, windows)
    for member in (row, other):
        stacks[member].shared_day = max(stacks[member].shared_day, epoch_day)


@kernel
def has_parted(row: int, objects: Records, windows: Records, stacks: Records, now_day: float) -> bool:
    """Its newest set puts it apart from every set of its host since they last shared one."""
    host, shared_day = stacks[row].host, stacks[row].shared_day
    newest = windows[row, (objects[row].sets - 1) % WINDOW_SETS]
    host_day = windows[host, (objects[host].sets - 1) % WINDOW_SETS].epoch_day
    if max(newest.epoch_day, host_day) > shared_day + LONGEST_UNSHARED_DAYS:
        return True
    # Until the host has a set as new, the whole stack may have burned.
    if newest.epoch_day <= shared_day + SAME_EPOCH_DAYS or host_day < newest.epoch_day:
        return False
    # One odd set is more often a bad one than a departure.
    second_newest = windows[row, (objects[row].sets - 2) % WINDOW_SETS]
    if second_newest.epoch_day <= shared_day + SAME_EPOCH_DAYS and now_day < objects[row].heard_day + UNDISPUTED_DAYS:
        return False
    for age in range(min(objects[host].sets, SETS_COMPARED)):
        motion = relative_at(newest, windows[host, (objects[host].sets - 1 - age) % WINDOW_SETS], newest.epoch_day)
        if standoff_km(motion) < PARTED_KM * range_scale(motion.sma_km):
            return False
    return True


def join(copies: Ints, objects: Records, windows: Records, entries: Records, stacks: Records) -> None:  # (pairs, 2)
    """Merge the stacks of each two objects that were given the same set."""
    merged: dict[int, int] = {}

    def host_of(row: int) -> int:
        path = [row]
        while path[-1] in merged:
            path.append(merged[path[-1]])
        merged.update(dict.fromkeys(path[:-1], path[-1]))
        return path[-1]

    def seniority(row: int) -> tuple[bytes, int]:
        """Catalog numbers are given in order of launch. Going by the launch, renumbering changes nothing."""
        return entries["designator"][row] or b"~", objects["norad_id"][row]

    for row, other in copies.tolist():
        note_shared_set(row, other, objects, windows, stacks)
    for pair in stacks["host"][copies].tolist():
        host, guest = sorted(map(host_of, pair), key=seniority)
        if host != guest:
            merged[guest] = host
    hosts = np.arange(len(stacks))
    former = list(merged)
    hosts[former] = [host_of(row) for row in former]
    stacks["host"] = hosts[stacks["host"]]
