"""Where a geosynchronous orbit stands over the Earth, averaged over a day."""

import math

import numpy as np

from monitor.arrays import Floats, Record, Records, allocating_kernel, kernel
from monitor.orbits.mean import TWO_PI, wrapped_rad

BELT_RADIUS_KM = 42_165.0  # the mean semi-major axis at which SGP4 shows no drift
GRAVEYARD_ABOVE_KM = 250.0
DEG_PER_DAY_PER_KM = -1.5 * 360.9856 / BELT_RADIUS_KM  # of drift for each kilometer of height, by Kepler's third law
# Greenwich mean sidereal time is linear to 0.0001 degrees in these decades (Vallado, equation 3-47).
SIDEREAL_RAD_AT_1970 = 1.7493371773
EARTH_RAD_PER_DAY = TWO_PI * 1.00273790935079


@kernel
def longitude_deg(orbit: Record) -> float:
    """At the set's epoch, east positive."""
    mean_rad = orbit.raan_rad + orbit.arg_perigee_rad + orbit.mean_anomaly_rad
    return math.degrees(wrapped_rad(mean_rad - SIDEREAL_RAD_AT_1970 - EARTH_RAD_PER_DAY * orbit.epoch_day))


@kernel
def drift_deg_per_day(orbit: Record) -> float:
    rad_per_day = orbit.raan_rad_per_day + orbit.arg_perigee_rad_per_day + orbit.mean_anomaly_rad_per_day
    return math.degrees(rad_per_day - EARTH_RAD_PER_DAY)


@allocating_kernel
def longitudes_and_drifts(orbits: Records) -> Floats:  # (sets, 2): degrees east, and degrees a day
    result = np.empty((len(orbits), 2))
    for index, orbit in enumerate(orbits):
        result[index, 0], result[index, 1] = longitude_deg(orbit), drift_deg_per_day(orbit)
    return result
