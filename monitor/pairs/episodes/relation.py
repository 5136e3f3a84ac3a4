"""How two objects are related, and what the user has said of them."""

import math
import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from monitor.arrays import Ints, Records
from monitor.catalog.directory import Directory
from schemas.messages.pairs import Relationship

DEPLOYMENT_DAYS = 180.0
LAUNCHES_PER_YEAR = 320


class Relation(NamedTuple):
    """The tuples hold a value for each of the two objects."""

    launch: bool
    deploying: bool  # launched together so lately that they are still finding their places
    one_is_new: bool  # launched as lately, or no one knows when
    constellation: bool
    owner: bool
    fleet: bool
    protected_fleet: bool
    expected: bool
    in_constellation: tuple[bool, bool]
    protected: tuple[bool, bool]
    quiet: tuple[bool, bool]  # its fleet does not want to hear of its own activity

    def names(self) -> list[Relationship]:
        kinds: tuple[Relationship, ...] = ("launch", "constellation", "owner", "fleet", "expected")
        return [kind for kind in kinds if getattr(self, kind)]


@lru_cache(maxsize=4096)
def _launch_day(designator: bytes) -> float:
    """Without SATCAT, the year and the launch's number in it give its date to within weeks."""
    parts = re.match(rb"(\d{4})-(\d{3})", designator)
    return (int(parts[1]) - 1970 + min(int(parts[2]) / LAUNCHES_PER_YEAR, 1)) * 365.25 if parts else math.nan


def relations(
    pairs: Ints, expected: list[bool], directory: Directory, pairings: Records, now_day: float
) -> list[Relation]:
    entries = directory.entries[pairs]
    first, second = entries[:, 0], entries[:, 1]
    in_constellation = pairings["in_constellation"][pairs]
    siblings = (first["launch"] == second["launch"]) & (first["launch"] != 0)
    launch_days = entries["launch_day"]
    undated = np.isnan(launch_days)
    launch_days[undated] = [_launch_day(designator) for designator in entries["designator"][undated].tolist()]
    age_days = now_day - np.fmax(launch_days[:, 0], launch_days[:, 1])
    shared_fleets = first["fleets"] & second["fleets"]
    protected_fleets = sum(fleet.protected << bit for bit, fleet in enumerate(directory.fleets.values()))
    columns = (
        siblings,
        siblings & (age_days < DEPLOYMENT_DAYS),
        ~(age_days > DEPLOYMENT_DAYS),
        (first["family"] == second["family"]) & in_constellation.all(axis=1),
        (first["owner"] == second["owner"]) & (first["owner"] != b""),
        shared_fleets != 0,
        (shared_fleets & protected_fleets) != 0,
    )
    sides = in_constellation, entries["protected"], entries["quiet_own_activity"]
    rows = zip(*(c.tolist() for c in columns), expected, *(map(tuple, c.tolist()) for c in sides), strict=True)
    return [Relation._make(row) for row in rows]
