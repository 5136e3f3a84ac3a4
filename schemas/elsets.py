"""Element sets in bulk: one row of a structured array for each set."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

NAME_BYTES = 40
DESIGNATOR_BYTES = 12


class Provider(IntEnum):
    """Who served a set, so that an alert can credit its source. The numbers are stored."""

    UNKNOWN = 0
    CELESTRAK = 1
    SPACE_TRACK = 2
    SIMULATED = 3


PROVIDER_NAMES = {
    Provider.UNKNOWN: "user-supplied",
    Provider.CELESTRAK: "CelesTrak",
    Provider.SPACE_TRACK: "Space-Track.org",
    Provider.SIMULATED: "simulated",
}

ORBIT_FIELDS = (
    "mean_motion_rev_per_day",
    "eccentricity",
    "inclination_deg",
    "raan_deg",
    "arg_perigee_deg",
    "mean_anomaly_deg",
    "bstar",
)

ELSET = np.dtype(
    [
        ("known_us", "<i8"),  # CREATION_DATE, else the epoch; live drivers overwrite it with the time of receipt
        ("epoch_us", "<i8"),
        *[(name, "<f8") for name in ORBIT_FIELDS],
        ("mean_motion_dot", "<f8"),  # as in OMM and TLE; SGP4 uses neither derivative
        ("mean_motion_ddot", "<f8"),
        ("norad_id", "<i4"),
        ("rev_at_epoch", "<i4"),
        ("element_set_no", "<i2"),
        ("provider", "u1"),
        ("classification", "S1"),
        ("designator", f"S{DESIGNATOR_BYTES}"),  # 1998-067A, or empty
        ("name", f"S{NAME_BYTES}"),  # valid UTF-8, or empty
    ]
)

ElementSets = NDArray[np.void]  # (sets,) of ELSET


def order_and_ties(sets: ElementSets) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The order by time known, object and epoch, and the places in it whose next set has the same three."""
    keys, order = [sets[key].copy() for key in ("epoch_us", "norad_id", "known_us")], np.arange(len(sets))
    epochs, objects, arrivals = steps = [np.diff(key) for key in keys]
    if ((arrivals < 0) | ((arrivals == 0) & ((objects < 0) | ((objects == 0) & (epochs < 0))))).any():
        order = np.lexsort(keys)
        steps = [np.diff(key[order]) for key in keys]
    return order, np.flatnonzero((steps[0] | steps[1] | steps[2]) == 0)


def in_arrival_order(sets: ElementSets) -> ElementSets:
    """Sort by time known, object, epoch and content, so that the order of the input changes no result."""
    keys = ("known_us", "norad_id", "epoch_us", *ORBIT_FIELDS, "provider", "designator", "name")
    order, ties = order_and_ties(sets)
    # Few sets tie on the first three keys, so only those pay for the rest.
    tied = np.union1d(ties, ties + 1)
    order[tied] = order[tied][np.lexsort([sets[key][order[tied]] for key in reversed(keys)])]
    return sets.take(order)


def arrival_bounds(sets: ElementSets) -> NDArray[np.intp]:  # (arrivals + 1,)
    """Where each arrival starts in sorted sets, and where the last one ends."""
    known_us = sets["known_us"]
    return np.append(np.flatnonzero(np.diff(known_us, prepend=known_us[:1] - 1)), len(sets))
