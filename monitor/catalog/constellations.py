"""Which objects fly in a constellation's shell, where burns and near passes are traffic."""

import math

import numpy as np

from monitor.arrays import Bools, Floats, Ints, Records, allocating_kernel
from monitor.catalog.tracks import Tracks

SHELL_MEMBERS = 30
SHELL_RAD = math.radians(0.15)
UNNAMED_SHELL_RAD = math.radians(0.01)  # with no name to go by, only a fleet keeps one inclination this well
SHELL_KM = 150.0


@allocating_kernel
def _in_shells(starts: Ints, ends: Ints, sma_km: Floats) -> Bools:
    crowded = np.zeros(len(sma_km), np.bool_)
    for place in range(len(sma_km)):
        members, other = 0, starts[place]
        while members < SHELL_MEMBERS and other < ends[place]:
            members += abs(sma_km[other] - sma_km[place]) < SHELL_KM
            other += 1
        crowded[place] = members == SHELL_MEMBERS
    return crowded


def in_constellations(tracks: Tracks, identities: Records) -> Bools:  # (rows,)
    """A name alone is not enough: unrelated satellites share stems, and they do not share a shell."""
    members = np.zeros(tracks.row_count, bool)
    if tracks.row_count < SHELL_MEMBERS:
        return members
    rows = tracks.rows_in_use()
    keys = identities["family"][rows] * 4.0 + tracks.latest["inclination_rad"][rows]  # by family, then inclination
    order = np.argsort(keys)
    rows, keys = rows[order], keys[order]
    widths = np.where(identities["family"][rows], SHELL_RAD, UNNAMED_SHELL_RAD)
    starts, ends = np.searchsorted(keys, keys - widths), np.searchsorted(keys, keys + widths, "right")
    members[rows] = _in_shells(starts, ends, tracks.latest["sma_km"][rows])
    return members
