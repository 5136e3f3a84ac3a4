"""What a provider publishes of true orbits: late, noisy, and now and then wrong."""

import numpy as np

from monitor.arrays import Floats, Ints, Records
from monitor.orbits.mean import GEO_RADIUS_KM
from monitor.orbits.propagation import sets_from_orbits
from schemas.earth import EARTH_RADIUS_KM
from schemas.elsets import ORBIT_FIELDS, ElementSets
from schemas.times import US_PER_DAY
from stream.simulation.motion import changed

ARRIVALS_PER_DAY = 8
PUBLISHING_DELAY_DAYS = 6 / 24
LONGEST_FIT_LAG_DAYS = 0.25  # a set is fitted to older tracks, so it can miss a burn just before its epoch

# Semi-major axis, each part of the eccentricity, inclination, node and along-track. With the tails below, these give
# about the median set-to-set differences of the public catalog.
LOW_ORBIT_NOISE_KM = np.array([0.001, 0.02, 0.02, 0.01, 0.013, 0.1])
HIGH_ORBIT_NOISE_KM = np.array([0.015, 0.08, 0.08, 0.2, 0.25, 0.3])
NOISE_DEGREES_OF_FREEDOM = 5
DRAG_NOISE_DAYS = 0.04  # the fit misplaces the height by this much of the decay
BSTAR_NOISE = 0.06
BAD_SET_FACTOR = 100
PUBLISHED_DECIMALS = (8, 7, 4, 4, 4, 4, 10)  # of ORBIT_FIELDS


def draw_epochs(rng: np.random.Generator, day: int, sets_per_day: Floats) -> tuple[Ints, Floats]:
    """Which objects get a set with an epoch on this day, and those epochs."""
    slots, objects = np.nonzero(rng.random((ARRIVALS_PER_DAY, len(sets_per_day))) < sets_per_day / ARRIVALS_PER_DAY)
    return objects, day + (slots + rng.uniform(0.01, 0.99, len(slots))) / ARRIVALS_PER_DAY


def published(
    rng: np.random.Generator, truth: Records, noise_factor: Floats | float = 1.0, bad_set_share: float = 0.0
) -> ElementSets:
    """A set for each true orbit, known at the first arrival after the delay. The caller adds whose they are."""
    sma_km, inclination_rad = truth["sma_km"], truth["inclination_rad"]
    height = np.clip((sma_km - EARTH_RADIUS_KM) / (GEO_RADIUS_KM - EARTH_RADIUS_KM), 0, 1)[:, None]
    scale_km = LOW_ORBIT_NOISE_KM + (HIGH_ORBIT_NOISE_KM - LOW_ORBIT_NOISE_KM) * height**2
    scale_km[:, 0] += DRAG_NOISE_DAYS * np.abs(truth["sma_km_per_day"])
    factor = noise_factor * np.where(rng.random(len(truth)) < bad_set_share, BAD_SET_FACTOR, 1)
    errors = (scale_km * rng.standard_t(NOISE_DEGREES_OF_FREEDOM, scale_km.shape)).T * factor / sma_km
    sma, ecc_x, ecc_y, tilt, node, along = errors

    # Tilt the plane as a vector, because an error in the node alone means nothing near the equator.
    tilted = np.sin(inclination_rad) + tilt
    node_turn_rad = np.arctan2(node, tilted)
    carried_rad = node_turn_rad * np.cos(inclination_rad)
    ecc_x = ecc_x + truth["eccentricity"]
    perigee_turn_rad = np.arctan2(ecc_y, ecc_x)
    noisy = changed(
        truth,
        sma_km=sma_km * (1 + sma),
        eccentricity=np.hypot(ecc_x, ecc_y),
        inclination_rad=inclination_rad + np.hypot(node, tilted) - np.sin(inclination_rad),
        raan_rad=truth["raan_rad"] + node_turn_rad,
        arg_perigee_rad=truth["arg_perigee_rad"] + perigee_turn_rad - carried_rad,
        mean_anomaly_rad=truth["mean_anomaly_rad"] + along - perigee_turn_rad,
        bstar=truth["bstar"] * rng.lognormal(0, BSTAR_NOISE, len(truth)),
    )
    sets = sets_from_orbits(noisy)
    for name, decimals in zip(ORBIT_FIELDS, PUBLISHED_DECIMALS, strict=True):
        sets[name] = sets[name].round(decimals) % 360 if name.endswith("_deg") else sets[name].round(decimals)
    interval_us = US_PER_DAY // ARRIVALS_PER_DAY
    sets["known_us"] = (sets["epoch_us"] // interval_us + 1) * interval_us + round(PUBLISHING_DELAY_DAYS * US_PER_DAY)
    sets["classification"], sets["element_set_no"] = b"U", 999
    return sets


def signed(sets: ElementSets, craft: Records) -> ElementSets:
    """Write who they belong to into the sets, from rows that have these fields."""
    for name in ("norad_id", "name", "designator"):
        sets[name] = craft[name]
    return sets
