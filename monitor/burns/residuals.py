"""A set minus its prediction from an earlier one, in six elements that have no singularity."""

import math

from monitor.arrays import Floats, Record, kernel
from monitor.catalog.records import ALONG_TRACK, ECC_X, ECC_Y, INCLINATION, NODE, SMA
from monitor.orbits.mean import HIGH_ORBIT_KM, elements_at, wrapped_rad

# The node of a high orbit this close to the equator wanders, so its vectors are given in fixed axes.
EQUATORIAL_RAD = math.radians(20)


@kernel
def residual_km(new: Record, earlier: Record, out: Floats) -> None:
    """Quasi-nonsingular relative elements (D'Amico), times the semi-major axis."""
    sma_km, eccentricity, inclination, raan, arg_perigee, mean_anomaly = elements_at(earlier, new.epoch_day)
    sin_i, cos_i = math.sin(inclination), math.cos(inclination)
    new_sin_i, new_cos_i = math.sin(new.inclination_rad), math.cos(new.inclination_rad)
    turned = wrapped_rad(new.raan_rad - raan)
    tilt = new_sin_i * cos_i - new_cos_i * sin_i * math.cos(turned)
    swing = sin_i * math.sin(turned)
    # Angles count from the node, which has moved by this much within the plane.
    shift = turned * (math.copysign(1.0, cos_i) if abs(sin_i) < 0.05 else cos_i)
    ecc_x = new.eccentricity * math.cos(new.arg_perigee_rad) - eccentricity * math.cos(arg_perigee - shift)
    ecc_y = new.eccentricity * math.sin(new.arg_perigee_rad) - eccentricity * math.sin(arg_perigee - shift)
    if new.inclination_rad < EQUATORIAL_RAD and new.sma_km > HIGH_ORBIT_KM:
        cos_node, sin_node = math.cos(new.raan_rad), math.sin(new.raan_rad)
        ecc_x, ecc_y = ecc_x * cos_node - ecc_y * sin_node, ecc_x * sin_node + ecc_y * cos_node
        tilt, swing = tilt * cos_node - swing * sin_node, tilt * sin_node + swing * cos_node
    out[SMA] = new.sma_km - sma_km
    out[ECC_X], out[ECC_Y] = ecc_x * new.sma_km, ecc_y * new.sma_km
    out[INCLINATION], out[NODE] = tilt * new.sma_km, swing * new.sma_km
    phase = new.arg_perigee_rad + new.mean_anomaly_rad - arg_perigee - mean_anomaly + shift
    out[ALONG_TRACK] = wrapped_rad(phase) * new.sma_km
