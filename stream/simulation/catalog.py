"""A catalog of any size, made of launches whose objects share a plane."""

import numpy as np

from monitor.arrays import Records
from monitor.orbits.mean import GEO_RADIUS_KM, TWO_PI
from schemas.earth import EARTH_RADIUS_KM
from stream.simulation.craft import DEBRIS, MISSIONS, OWNERS, PIECE_LETTERS, START_DAY, new_craft
from stream.simulation.motion import new_orbits

REAL_CATALOG_OBJECTS = 30_000
LOWEST_ALTITUDE_KM, LOW_BAND_KM = 450, 800
GEO_ALTITUDE_KM = GEO_RADIUS_KM + 0.7 - EARTH_RADIUS_KM  # where SGP4's longitude stands still
GEO_SHARE, MEO_SHARE, HEO_SHARE = 0.03, 0.01, 0.005
KEEPING_SHARE, DEBRIS_SHARE = 0.5, 0.2  # of launches
LAUNCH_SIZES = (1, 1, 1, 2, 4, 8, 20)
INCLINATIONS_DEG = (43.0, 53.0, 65.0, 70.0, 82.0, 87.9, 97.6)


def _launch_of_each(rng: np.random.Generator, count: int, single_count: int) -> np.ndarray:
    sizes = np.append(np.ones(single_count, int), rng.choice(LAUNCH_SIZES, count))
    return np.repeat(np.arange(len(sizes)), sizes)[:count]


def _family_name(launch: int) -> str:
    """Letters only, as digits in a name count members of a constellation."""
    base = len(PIECE_LETTERS)
    return "SIM" + "".join(PIECE_LETTERS[launch // base**place % base] for place in range(4))


def catalog_craft(
    count: int,
    seed: int,
    launches_over_days: int = 0,
    turnover_per_year: float = 0.15,
    first_norad_id: int = 100_001,
) -> Records:  # of CRAFT
    """About `count` objects in orbit at any time, each with as many near neighbors in a large catalog as in a small.

    Beyond the size of the real catalog, the band of low orbits grows upward and the high regimes fill no further.
    With `launches_over_days`, objects are launched and as many others go silent, over that many days.
    """
    rng = np.random.default_rng(seed)
    later_count = round(count * turnover_per_year * launches_over_days / 365)
    total = count + later_count
    shares = np.cumsum([GEO_SHARE, MEO_SHARE, HEO_SHARE])
    geo_end, meo_end, heo_end = np.rint(shares * min(count, REAL_CATALOG_OBJECTS)).astype(int)
    launches = _launch_of_each(rng, total, heo_end)
    launch_count = launches[-1] + 1

    def by_launch(low: float, high: float) -> np.ndarray:
        return rng.uniform(low, high, launch_count)[launches]

    altitude_km = LOWEST_ALTITUDE_KM + by_launch(0, LOW_BAND_KM * max(1, count / REAL_CATALOG_OBJECTS))
    inclination_deg = rng.choice(INCLINATIONS_DEG, launch_count)[launches] + by_launch(-2, 2)
    eccentricity = rng.uniform(0.0002, 0.002, total)
    bstar = 2e-4 * rng.lognormal(0, 0.5, launch_count)[launches]
    altitude_km[:geo_end], inclination_deg[:geo_end] = GEO_ALTITUDE_KM, rng.exponential(2, geo_end) + 0.02
    eccentricity[:geo_end] /= 4
    altitude_km[geo_end:heo_end] = rng.uniform(19_000, 23_000, heo_end - geo_end)
    eccentricity[meo_end:heo_end], inclination_deg[meo_end:heo_end] = rng.uniform(0.5, 0.68, heo_end - meo_end), 63.4
    bstar[:heo_end] = 0

    launch_day = np.floor(by_launch(1, max(launches_over_days, 1))) + START_DAY
    is_later = launches > launches[count - 1]
    orbits = new_orbits(
        total,
        np.where(is_later, launch_day, START_DAY),
        altitude_km + rng.normal(0, 0.3, total),
        inclination_rad=np.radians(inclination_deg),
        eccentricity=eccentricity,
        raan_rad=by_launch(0, TWO_PI),
        arg_perigee_rad=rng.uniform(0, TWO_PI, total),
        mean_anomaly_rad=rng.uniform(0, TWO_PI, total),
        bstar=bstar,
    )
    craft = new_craft(orbits, first_norad_id, launches)
    craft["name"] = [f"{_family_name(launch)}-{row + 1}" for row, launch in enumerate(launches.tolist())]
    craft["launch_day"][is_later] = launch_day[is_later]
    craft["owner"] = rng.choice(OWNERS, launch_count)[launches]
    craft["mission"] = rng.choice(MISSIONS, launch_count)[launches]
    craft["sets_per_day"] = rng.uniform(1.2, 2.6, total)
    craft["noise_factor"] = rng.lognormal(0, 0.3, total)

    role = by_launch(0, 1)
    keeps, is_debris = (role < KEEPING_SHARE) | (launches < geo_end), (role > 1 - DEBRIS_SHARE) & (launches >= geo_end)
    craft["keeping_burns_per_day"] = keeps / by_launch(10, 30)
    craft["keeping_phase"], craft["keeping_m_per_s"] = rng.random(total), by_launch(0.03, 0.1)
    craft["object_type"][is_debris], craft["mission"][is_debris] = DEBRIS, b""
    ending = rng.choice(count, min(later_count, count), replace=False)
    craft["silent_day"][ending] = START_DAY + rng.integers(1, max(launches_over_days, 2), len(ending))
    return craft
