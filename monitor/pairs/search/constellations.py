"""Which objects fly in a constellation's shell, where burns and near passes are traffic."""

import math

import numpy as np

from monitor.arrays import Records, kernel

SHELL_MEMBERS = 30
SHELL_RAD = math.radians(0.15)
UNNAMED_SHELL_RAD = math.radians(0.01)  # with no name to go by, only a fleet keeps one inclination this well
SHELL_KM = 150.0


@kernel
def mark_constellations(objects: Records, latest: Records, identities: Records, pairings: Records) -> None:
    """A name alone is not enough: unrelated satellites share stems, and they do not share a shell."""
    rows = np.flatnonzero(objects.norad_id)
    if len(rows) < SHELL_MEMBERS:
        return
    keys = identities.family[rows] * 4.0 + latest.inclination_rad[rows]
    order = np.argsort(keys, kind="mergesort")
    rows, keys = rows[order], keys[order]
    sma_km = latest.sma_km[rows]
    for place, row in enumerate(rows):
        width = SHELL_RAD if identities[row].family else UNNAMED_SHELL_RAD
        members = 0
        for other in range(np.searchsorted(keys, keys[place] - width), len(rows)):
            if members == SHELL_MEMBERS or keys[other] > keys[place] + width:
                break
            members += abs(sma_km[other] - sma_km[place]) < SHELL_KM
        pairings[row].in_constellation = members == SHELL_MEMBERS
