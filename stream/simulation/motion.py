"""True motion: mean elements that coast at SGP4's secular rates and change at burns.

An *anchor* is an ORBIT row that holds an object's true orbit from its epoch until the next anchor, a day at most.
"""

import numpy as np

from monitor.arrays import Floats, Records
from monitor.orbits.mean import ORBIT, TWO_PI
from monitor.orbits.propagation import orbits_from_sets, sets_from_orbits
from schemas.earth import EARTH_RADIUS_KM, MU_KM3_PER_S2
from schemas.elsets import Provider
from schemas.times import SECONDS_PER_DAY

J2 = 0.001082616  # WGS 72
LEAST_ECCENTRICITY = 1e-6  # SGP4 rounds anything smaller up to this

Values = Floats | float


def wrapped(angle_rad: Values) -> Floats:
    return (np.asarray(angle_rad) + np.pi) % TWO_PI - np.pi


def speed_m_per_s(orbits: Records) -> Floats:
    return 1000 * np.sqrt(MU_KM3_PER_S2 / orbits["sma_km"])


def _mean_motion_rev_per_day(orbits: Records) -> Floats:
    """Kozai's mean motion, which element sets publish, from Brouwer's semi-major axis. First order in J2."""
    sma_km = orbits["sma_km"]
    flattening = 0.75 * J2 * (EARTH_RADIUS_KM / sma_km) ** 2 * (3 * np.cos(orbits["inclination_rad"]) ** 2 - 1)
    kepler = np.sqrt(MU_KM3_PER_S2 / sma_km**3) * SECONDS_PER_DAY / TWO_PI
    return kepler * (1 + flattening / (1 - orbits["eccentricity"] ** 2) ** 1.5)


def changed(orbits: Records, **fields: Values) -> Records:
    """A copy with other elements. The mean motion follows the semi-major axis; the rates need `anchored`."""
    result = orbits.copy()
    for name, values in fields.items():
        result[name] = values
    result["eccentricity"] = np.maximum(result["eccentricity"], LEAST_ECCENTRICITY)
    through_equator = result["inclination_rad"] < 0
    result["inclination_rad"] = np.abs(result["inclination_rad"])
    for name in ("raan_rad", "arg_perigee_rad"):
        result[name] = (result[name] + np.pi * through_equator) % TWO_PI
    result["mean_anomaly_rad"] %= TWO_PI
    # As a ratio, so that the conversion's small error does not add up over many steps.
    result["mean_motion_rev_per_day"] *= _mean_motion_rev_per_day(result) / _mean_motion_rev_per_day(orbits)
    return result


def anchored(orbits: Records) -> Records:
    """The same elements with SGP4's rates for them. `sma_km` is NaN once an object has come down."""
    return orbits_from_sets(sets_from_orbits(orbits))


def new_orbits(count: int, day: Values, altitude_km: Values, **fields: Values) -> Records:
    orbits = np.zeros(count, ORBIT)
    orbits["epoch_day"], orbits["sma_km"] = day, EARTH_RADIUS_KM + altitude_km
    orbits["provider"] = Provider.SIMULATED
    for name, values in fields.items():
        orbits[name] = values
    orbits["mean_motion_rev_per_day"] = _mean_motion_rev_per_day(orbits)
    return anchored(changed(orbits))


def coasted(anchors: Records, day: Values) -> Records:
    days = day - anchors["epoch_day"]
    rate_rad_per_day = anchors["mean_anomaly_rad_per_day"]
    speedup_rad_per_day2 = -0.75 * rate_rad_per_day * anchors["sma_km_per_day"] / anchors["sma_km"]
    # The rate is a mean over the first revolution, so it already holds that much of the speed-up.
    turned_rad = days * (rate_rad_per_day + speedup_rad_per_day2 * (days - TWO_PI / rate_rad_per_day))
    return changed(
        anchors,
        epoch_day=day,
        sma_km=anchors["sma_km"] + anchors["sma_km_per_day"] * days,
        eccentricity=anchors["eccentricity"] + anchors["eccentricity_per_day"] * days,
        inclination_rad=anchors["inclination_rad"] + anchors["inclination_rad_per_day"] * days,
        raan_rad=anchors["raan_rad"] + anchors["raan_rad_per_day"] * days,
        arg_perigee_rad=anchors["arg_perigee_rad"] + anchors["arg_perigee_rad_per_day"] * days,
        mean_anomaly_rad=anchors["mean_anomaly_rad"] + turned_rad,
    )


def normals(orbits: Records) -> Floats:  # (n, 3)
    inclination, raan = orbits["inclination_rad"], orbits["raan_rad"]
    return np.stack([np.sin(inclination) * np.sin(raan), -np.sin(inclination) * np.cos(raan), np.cos(inclination)], 1)


def directions(orbits: Records, past_perigee_rad: Values) -> Floats:  # (n, 3)
    """Unit vectors in each orbit's plane."""
    inclination, raan = orbits["inclination_rad"], orbits["raan_rad"]
    past_node_rad = orbits["arg_perigee_rad"] + past_perigee_rad
    along, across = np.cos(past_node_rad), np.sin(past_node_rad)
    level = across * np.cos(inclination)
    x, y = along * np.cos(raan) - level * np.sin(raan), along * np.sin(raan) + level * np.cos(raan)
    return np.stack([x, y, across * np.sin(inclination)], 1)


def angle_past_perigee_rad(orbits: Records, vectors: Floats) -> Floats:
    return np.arctan2(np.vecdot(vectors, directions(orbits, np.pi / 2)), np.vecdot(vectors, directions(orbits, 0.0)))


def _kepler_states(orbits: Records) -> tuple[Floats, Floats]:  # (n, 3) each, km and km/s
    sma_km, eccentricity, mean_anomaly = orbits["sma_km"], orbits["eccentricity"], orbits["mean_anomaly_rad"]
    anomaly = np.full(len(orbits), np.pi)  # Newton's method converges from here for every ellipse
    for _ in range(10):
        anomaly -= (anomaly - eccentricity * np.sin(anomaly) - mean_anomaly) / (1 - eccentricity * np.cos(anomaly))
    perigee, beside = directions(orbits, 0.0).T, directions(orbits, np.pi / 2).T * np.sqrt(1 - eccentricity**2)
    scale_km_per_s = np.sqrt(MU_KM3_PER_S2 / sma_km) / (1 - eccentricity * np.cos(anomaly))
    position_km = sma_km * ((np.cos(anomaly) - eccentricity) * perigee + np.sin(anomaly) * beside)
    return position_km.T, (scale_km_per_s * (np.cos(anomaly) * beside - np.sin(anomaly) * perigee)).T


def burned(orbits: Records, along_m_per_s: Values, cross_m_per_s: Values = 0.0) -> Records:
    """Anchors just after an impulse at the epoch, applied to the two-body orbit of the mean elements."""
    position_km, velocity = _kepler_states(orbits)
    forward = velocity / np.linalg.norm(velocity, axis=1, keepdims=True)
    velocity = velocity + (forward.T * along_m_per_s + normals(orbits).T * cross_m_per_s).T / 1000

    radius_km, momentum = np.linalg.norm(position_km, axis=1), np.cross(position_km, velocity)
    sma_km = 1 / (2 / radius_km - np.vecdot(velocity, velocity) / MU_KM3_PER_S2)
    e_cos, e_sin = 1 - radius_km / sma_km, np.vecdot(position_km, velocity) / np.sqrt(MU_KM3_PER_S2 * sma_km)
    eccentricity, anomaly = np.hypot(e_cos, e_sin), np.arctan2(e_sin, e_cos)
    true_anomaly = np.arctan2(np.sqrt(1 - eccentricity**2) * np.sin(anomaly), np.cos(anomaly) - eccentricity)
    turned = changed(
        orbits,
        sma_km=sma_km,
        eccentricity=eccentricity,
        inclination_rad=np.arctan2(np.hypot(momentum[:, 0], momentum[:, 1]), momentum[:, 2]),
        raan_rad=np.arctan2(momentum[:, 0], -momentum[:, 1]),
        arg_perigee_rad=0.0,
        mean_anomaly_rad=anomaly - e_sin,
    )
    return anchored(changed(turned, arg_perigee_rad=angle_past_perigee_rad(turned, position_km) - true_anomaly))
