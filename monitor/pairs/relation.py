"""How two objects are related, what each is doing, and what the user has said of them."""

import math
import re
from collections.abc import Container
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from monitor.arrays import Ints, Records
from monitor.catalog.directory import Directory
from monitor.pairs.search.records import Catalog
from schemas.messages.pairs import Relationship

LAUNCHES_PER_YEAR = 320
ONE_JOURNEY_DAYS = 14.0


class Relation(NamedTuple):
    """The tuples hold a value for each of the two objects."""

    launch: bool
    launch_age_days: float  # of the younger; NaN if no one knows
    constellation: bool
    owner: bool
    fleet: bool
    protected_fleet: bool
    watched: bool
    expected: bool
    in_constellation: tuple[bool, bool]
    protected: tuple[bool, bool]
    quiet: tuple[bool, bool]  # its fleet does not want to hear of its own activity
    activity: tuple[int, int]  # an Activity
    has_visited: tuple[bool, bool]  # on an earlier journey

    def names(self) -> tuple[Relationship, ...]:
        kinds: tuple[Relationship, ...] = ("launch", "constellation", "owner", "fleet", "expected")
        return tuple(kind for kind in kinds if getattr(self, kind))


@lru_cache(maxsize=4096)
def _launch_day(designator: bytes) -> float:
    """Without SATCAT, the year and the launch's number in it give its date to within weeks."""
    parts = re.match(rb"(\d{4})-(\d{3})", designator)
    return (int(parts[1]) - 1970 + min(int(parts[2]) / LAUNCHES_PER_YEAR, 1)) * 365.25 if parts else math.nan


def relations(
    pairs: Ints,  # (pairs, 2) of rows, in order of catalog number
    catalog: Catalog,
    searched: Records,
    directory: Directory,
    expected: Container[tuple[int, ...]],
    now_day: float,
) -> list[Relation]:
    entries = catalog.entries[pairs]
    first, second = entries[:, 0], entries[:, 1]
    launch_days = entries["launch_day"]
    undated = np.isnan(launch_days)
    launch_days[undated] = [_launch_day(designator) for designator in entries["designator"][undated].tolist()]
    visited_days = searched["visited_day"][pairs]
    shared_fleets = first["fleets"] & second["fleets"]
    protected_fleets = sum(fleet.protected << bit for bit, fleet in enumerate(directory.fleets.values()))
    columns = (
        (first["launch"] == second["launch"]) & (first["launch"] != 0),
        np.maximum(now_day - np.fmax(launch_days[:, 0], launch_days[:, 1]), 0),
        (first["family"] == second["family"]) & entries["in_constellation"].all(axis=1),
        (first["owner"] == second["owner"]) & (first["owner"] != b""),
        shared_fleets != 0,
        (shared_fleets & protected_fleets) != 0,
        entries["watched"].any(axis=1),
        np.array([tuple(numbers) in expected for numbers in catalog.objects["norad_id"][pairs].tolist()]),
    )
    sides = (
        *(entries[name] for name in ("in_constellation", "protected", "quiet_own_activity")),
        catalog.doing["activity"][pairs],
        (visited_days > 0) & (visited_days < now_day - ONE_JOURNEY_DAYS),
    )
    rows = zip(*(c.tolist() for c in columns), *(map(tuple, c.tolist()) for c in sides), strict=True)
    return [Relation._make(row) for row in rows]
