"""One orbit as seen from another.

SGP4's periodic terms move two neighbors alike, so mean elements give their separation with no call to SGP4.
"""

import math
from typing import NamedTuple

import numpy as np

from monitor.arrays import Record, brief_kernel, kernel
from monitor.orbits.mean import HIGH_ORBIT_KM, elements_at, speed_m_per_s, wrapped_rad
from schemas.earth import EARTH_RADIUS_KM

Vector = tuple[float, float, float]

HIGH_ORBIT_SCALE = 3.0  # sets of high orbits are kilometers off, and a station-keeping box is about 150 km wide


class Pose(NamedTuple):
    """A mean orbit at one time. The three axes are TEME unit vectors."""

    sma_km: float
    eccentricity: float
    mean_anomaly_rad: float
    perigee: Vector
    latus: Vector
    normal: Vector
    latitude_rad_per_day: float  # the rate of the angle from the node
    node_rad_per_day: float
    speedup_rad_per_day2: float


class Relative(NamedTuple):
    """The second orbit from the first. Lengths are at the mean of the two semi-major axes."""

    ahead_km: float  # along the track, between the mean positions
    above_km: float
    swing_km: float  # the difference in eccentricity: the two circle by this much in height, twice it along the track
    plane_rad: float
    drift_km_per_day: float
    drift_km_per_day2: float
    sma_km: float
    eccentricity: float  # the larger


@kernel
def range_scale(sma_km: float) -> float:
    """What multiplies every limit on distance."""
    return HIGH_ORBIT_SCALE if sma_km > HIGH_ORBIT_KM else 1.0


@kernel
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel
def mixed(a: Vector, of_a: float, b: Vector, of_b: float) -> Vector:
    return a[0] * of_a + b[0] * of_b, a[1] * of_a + b[1] * of_b, a[2] * of_a + b[2] * of_b


@kernel
def distance(a: Vector, b: Vector) -> float:
    between = mixed(a, 1.0, b, -1.0)
    return math.sqrt(dot(between, between))


@kernel
def sma_km_at(orbit: Record, day: float) -> float:
    """One that has come down by then must not make its pair's numbers NaN."""
    return max(elements_at(orbit, day)[0], EARTH_RADIUS_KM)


@kernel
def pose_at(orbit: Record, day: float) -> Pose:
    _, eccentricity, inclination, raan, arg_perigee, mean_anomaly = elements_at(orbit, day)
    sin_i, cos_i = math.sin(inclination), math.cos(inclination)
    sin_node, cos_node = math.sin(raan), math.cos(raan)
    sin_w, cos_w = math.sin(arg_perigee), math.cos(arg_perigee)
    node, apex = (cos_node, sin_node, 0.0), (-sin_node * cos_i, cos_node * cos_i, sin_i)
    speedup = -1.5 * orbit.mean_anomaly_rad_per_day * orbit.sma_km_per_day / orbit.sma_km
    return Pose(
        sma_km_at(orbit, day),
        min(max(eccentricity, 0.0), 0.999),
        mean_anomaly,
        mixed(node, cos_w, apex, sin_w),
        mixed(node, -sin_w, apex, cos_w),
        (sin_node * sin_i, -cos_node * sin_i, cos_i),
        orbit.mean_anomaly_rad_per_day + orbit.arg_perigee_rad_per_day + speedup * (day - orbit.epoch_day),
        np.float64(orbit.raan_rad_per_day),
        speedup,
    )


@kernel
def mean_direction(pose: Pose) -> Vector:
    return mixed(pose.perigee, math.cos(pose.mean_anomaly_rad), pose.latus, math.sin(pose.mean_anomaly_rad))


@kernel
def relative(first: Pose, second: Pose) -> Relative:
    # The second orbit is turned about the line where the planes cross, until it lies in the first one's plane.
    normals = mixed(first.normal, 1.0, second.normal, 1.0)
    one_plus_cos = max(1 + dot(first.normal, second.normal), 1e-12)
    perigee = mixed(second.perigee, 1.0, normals, -dot(second.perigee, first.normal) / one_plus_cos)
    cos_apse, sin_apse = dot(perigee, first.perigee), dot(perigee, first.latus)
    phase = math.atan2(sin_apse, cos_apse) + second.mean_anomaly_rad - first.mean_anomaly_rad

    sma_km = (first.sma_km + second.sma_km) / 2
    turning = (second.node_rad_per_day - first.node_rad_per_day) * normals[2] / one_plus_cos
    along, across = second.eccentricity * cos_apse - first.eccentricity, second.eccentricity * sin_apse
    return Relative(
        wrapped_rad(phase) * sma_km,
        second.sma_km - first.sma_km,
        math.sqrt(along * along + across * across) * sma_km,
        2 * math.asin(min(distance(first.normal, second.normal) / 2, 1.0)),
        (second.latitude_rad_per_day - first.latitude_rad_per_day + turning) * sma_km,
        (second.speedup_rad_per_day2 - first.speedup_rad_per_day2) * sma_km,
        sma_km,
        max(first.eccentricity, second.eccentricity),
    )


@brief_kernel
def relative_at(first: Record, second: Record, day: float) -> Relative:
    return relative(pose_at(first, day), pose_at(second, day))


@kernel
def standoff_km(motion: Relative) -> float:
    """The distance to the center of the loop that one flies around the other each revolution."""
    return math.sqrt(motion.ahead_km**2 + motion.above_km**2)


@kernel
def reach_km(motion: Relative) -> float:
    """About the largest range within a revolution."""
    along_km = abs(motion.ahead_km) + 2 * motion.swing_km
    return math.sqrt(along_km**2 + motion.above_km**2 + (motion.plane_rad * motion.sma_km) ** 2)


@kernel
def match_m_per_s(motion: Relative) -> float:
    """The delta-v that would put one in the other's orbit, wherever along it."""
    in_plane = max(abs(motion.above_km), motion.swing_km) / (2 * motion.sma_km)
    return speed_m_per_s(motion.sma_km) * math.sqrt(in_plane**2 + motion.plane_rad**2)


@kernel
def least_match_m_per_s(sma_km: float, other_sma_km: float) -> float:
    """By their heights alone, which need no trigonometry."""
    return match_m_per_s(Relative(0.0, other_sma_km - sma_km, 0.0, 0.0, 0.0, 0.0, (sma_km + other_sma_km) / 2, 0.0))
