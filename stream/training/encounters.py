"""Draws the pairs that PairWatch learns as normal."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.spatial import KDTree

from monitor.arrays import Floats, Ints, Records
from monitor.models.hourly_channels import PairWindow
from monitor.orbits.propagation import satellites, states
from schemas.earth import EARTH_RADIUS_KM
from stream.training.past import Past

SAMPLED_DAYS = 64
OLDEST_SET_DAYS = 3
CLOSE_KM, HIGH_ORBIT_CLOSE_KM = 50.0, 150.0
HIGH_ORBIT_KM = EARTH_RADIUS_KM + 2000
SLOW_KM_PER_S = 0.2
STAY_DAYS = 0.25  # an encounter is still within twice its distance this much later
LOOKS = 4  # from each sampled day on, STAY_DAYS apart
SCORED_DAYS = (-3.0, 2.0)  # the monitor scores a pair at about these times from its encounter
NEIGHBORS = 10
WINDOWS_FOR_EACH_PAIR = 2  # else the few pairs that always fly together would fill the sample


@dataclass(frozen=True, slots=True)
class Sample:
    pair: tuple[int, int]
    window: PairWindow


def _encounters(position_km: Floats, velocity_km_per_s: Floats) -> Ints:  # (objects, 2 times, 3) each -> (pairs, 2)
    first, second = KDTree(position_km[:, 0]).query_pairs(HIGH_ORBIT_CLOSE_KM, output_type="ndarray").T
    range_km = np.linalg.norm(position_km[first] - position_km[second], axis=-1)
    speed_km_per_s = np.linalg.norm(velocity_km_per_s[first, 0] - velocity_km_per_s[second, 0], axis=-1)
    close_km = np.where(np.linalg.norm(position_km[first, 0], axis=-1) > HIGH_ORBIT_KM, HIGH_ORBIT_CLOSE_KM, CLOSE_KM)
    # Docked vehicles share one set, and the monitor treats them as one object.
    met = (range_km[:, 0] > 1e-3) & (range_km[:, 0] < close_km) & (range_km[:, 1] < 2 * close_km)
    return np.column_stack([first, second])[met & (speed_km_per_s < SLOW_KM_PER_S)]


def _neighbors(position_km: Floats, count: int, random: np.random.Generator) -> Ints:  # (objects, 3) -> (pairs, 2)
    if len(position_km) < 2:
        return np.zeros((0, 2), np.int64)
    chosen = random.integers(len(position_km), size=count)
    _, nearest = KDTree(position_km).query(position_km[chosen], min(NEIGHBORS + 1, len(position_km)))
    return np.column_stack([chosen, nearest[np.arange(count), random.integers(1, nearest.shape[1], count)]])


def _placed(norad_ids: Ints, orbits: Records, day: float) -> tuple[Ints, Floats, Floats]:
    days = day + STAY_DAYS * np.arange(LOOKS + 1)
    found = np.array([states(satellite, days) for satellite in satellites(orbits)]).reshape(-1, 2, len(days), 3)
    placed = np.isfinite(found).all(axis=(1, 2, 3))
    return norad_ids[placed], found[placed, 0], found[placed, 1]


def natural_samples(
    past: Past,
    kind: Literal["encounters", "neighbors"],
    count: int,
    left_out: Collection[int],
    random: np.random.Generator,
    days: int = SAMPLED_DAYS,
) -> Iterator[Sample]:
    """Up to `count` windows in random order, none of an object that is left out."""
    drawn: list[tuple[int, int, float]] = []
    for day in random.uniform(past.first_day, past.last_day, days).tolist():
        norad_ids, orbits = past.newest_orbits(day, OLDEST_SET_DAYS)
        wanted = ~np.isin(norad_ids, list(left_out))
        norad_ids, position_km, velocity_km_per_s = _placed(norad_ids[wanted], orbits[wanted], day)
        if kind == "encounters":
            looks = [slice(look, look + 2) for look in range(LOOKS)]
            pairs = np.concatenate([_encounters(position_km[:, look], velocity_km_per_s[:, look]) for look in looks])
        else:
            pairs = _neighbors(position_km[:, 0], 2 * count // days + 1, random)
        drawn += sorted({(first, second, day) for first, second in np.sort(norad_ids[pairs]).tolist()})

    taken: Counter[tuple[int, int]] = Counter()
    for index in random.permutation(len(drawn)):
        first, second, day = drawn[index]
        if taken[first, second] == WINDOWS_FOR_EACH_PAIR:
            continue
        if window := past.pair_window(first, second, min(day + random.uniform(*SCORED_DAYS), past.last_day)):
            taken[first, second] += 1
            yield Sample((first, second), window)
            if (count := count - 1) == 0:
                return
