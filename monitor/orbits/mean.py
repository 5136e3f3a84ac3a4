"""An element set as mean elements with SGP4's secular rates: enough to predict it for days inside a kernel."""

import math
from typing import get_args

import numpy as np

from monitor.arrays import Record, brief_kernel, kernel
from schemas.earth import EARTH_RADIUS_KM, MU_KM3_PER_S2
from schemas.messages.common import Regime

HIGH_ORBIT_KM = 20_000.0
GEO_RADIUS_KM = 42_164.0
TWO_PI = 2 * math.pi

REGIMES: tuple[Regime, ...] = get_args(Regime)
LEO, MEO, GEO, HEO = range(4)

ORBIT = np.dtype(
    [
        ("epoch_day", "f8"),
        ("known_day", "f8"),
        ("mean_motion_rev_per_day", "f8"),  # as published (Kozai), for SGP4
        ("eccentricity", "f8"),
        ("inclination_rad", "f8"),
        ("raan_rad", "f8"),
        ("arg_perigee_rad", "f8"),
        ("mean_anomaly_rad", "f8"),
        ("bstar", "f8"),
        ("sma_km", "f8"),  # Brouwer mean semi-major axis
        ("mean_anomaly_rad_per_day", "f8"),
        ("raan_rad_per_day", "f4"),
        ("arg_perigee_rad_per_day", "f4"),
        ("inclination_rad_per_day", "f4"),
        ("eccentricity_per_day", "f4"),
        ("sma_km_per_day", "f4"),
        ("provider", "u1"),
        ("disproved", "?"),  # later sets showed this one to be bad or cross-tagged
    ],
    align=True,
)


@kernel
def wrapped_rad(angle_rad: float) -> float:
    return angle_rad - TWO_PI * np.floor(angle_rad / TWO_PI + 0.5)


@kernel
def speed_m_per_s(sma_km: float) -> float:
    return 1000 * math.sqrt(MU_KM3_PER_S2 / sma_km)


@brief_kernel
def regime_of(sma_km: float, eccentricity: float) -> int:
    if sma_km * (1 + eccentricity) < EARTH_RADIUS_KM + 2000:
        return LEO
    if eccentricity > 0.2 or sma_km > GEO_RADIUS_KM + 2000:
        return HEO
    return GEO if sma_km > GEO_RADIUS_KM - 2000 else MEO


@kernel
def elements_at(orbit: Record, day: float) -> tuple[float, float, float, float, float, float]:
    """Mean semi-major axis (km), eccentricity, inclination, node, argument of perigee and mean anomaly (rad)."""
    days = day - orbit.epoch_day
    # Kepler's third law: a falling orbit speeds up.
    speedup_rad = -0.75 * orbit.mean_anomaly_rad_per_day * orbit.sma_km_per_day / orbit.sma_km * days * days
    return (
        orbit.sma_km + orbit.sma_km_per_day * days,
        orbit.eccentricity + orbit.eccentricity_per_day * days,
        orbit.inclination_rad + orbit.inclination_rad_per_day * days,
        orbit.raan_rad + orbit.raan_rad_per_day * days,
        orbit.arg_perigee_rad + orbit.arg_perigee_rad_per_day * days,
        orbit.mean_anomaly_rad + orbit.mean_anomaly_rad_per_day * days + speedup_rad,
    )
