"""Passes in the weeks ahead, if nobody burns.

Over weeks, drag and the pull of the Earth's uneven equator bend an orbit's course. So SGP4 gives its mean elements
every few days, and the closest approach is sought within each of those legs.
"""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from monitor.arrays import Floats, Record, Records
from monitor.orbits.mean import TWO_PI
from monitor.orbits.propagation import MINUTES_PER_DAY, satellites, states
from monitor.pairs.motion.closest import Approach, closest_approach
from monitor.pairs.motion.relative import relative_at
from schemas.earth import EARTH_RADIUS_KM
from schemas.times import SECONDS_PER_DAY

LEG_DAYS, LEGS = 3, 10
LONGEST_CORRECTION_S = 60
AGREES_KM = 10
_REVOLUTIONS_AROUND = np.linspace(-2, 2, 401)


class Forecast:
    def __init__(self, orbits: Records, start_day: float) -> None:
        self.days: Floats = start_day + LEG_DAYS * np.arange(LEGS + 1.0)
        self._epoch_days = orbits["epoch_day"].tolist()
        self._satellites = satellites(orbits)
        elements = np.array([list(self._mean_elements(index)) for index in range(len(orbits))])
        # (objects, legs) of ORBIT, with NaN once an object has come down
        self.legs = _legs(orbits, elements.reshape(len(orbits), LEGS + 1, 6), self.days)

    def next_pass(self, first: int, second: int, legs: Iterable[int], within_km: float) -> Approach | None:
        """The closest point of the first stretch, among these legs, in which two of the orbits come this near."""
        best = None
        for leg in legs:
            found = self._closest(self.legs[first, leg], self.legs[second, leg], leg)
            if found and not best and found.day < self.days[leg] + LONGEST_CORRECTION_S / SECONDS_PER_DAY:
                continue  # they are drawing apart from a pass that is over
            if found and found.range_km <= (best.range_km if best else within_km):
                best = found
            elif best:
                break
        if best is None:
            return None
        exact = self._by_sgp4(first, second, best.day)
        if exact.range_km > best.range_km + AGREES_KM:  # as under strong drag, which bends even one leg
            exact = self._by_sgp4(first, second, self._nearest_day_around(first, second, best.day))
        return exact if exact.range_km <= within_km else None

    def _nearest_day_around(self, first: int, second: int, day: float) -> float:
        days = np.maximum(day + _REVOLUTIONS_AROUND / self.legs["mean_motion_rev_per_day"][first, 0], self.days[0])
        offset_km = states(self._satellites[first], days)[0] - states(self._satellites[second], days)[0]
        return days[np.argmin(np.nan_to_num(np.linalg.norm(offset_km, axis=1), nan=np.inf))]

    def _closest(self, first: Record, second: Record, leg: int) -> Approach | None:
        if math.isnan(first["sma_km_per_day"] + second["sma_km_per_day"]):
            return None
        start_day, end_day = self.days[leg], self.days[leg + 1]
        return closest_approach(first, second, relative_at(first, second, start_day), start_day, end_day)

    def _mean_elements(self, index: int) -> Iterator[tuple[float, ...]]:
        s, is_down = self._satellites[index], False
        for day in self.days.tolist():
            is_down = is_down or s.sgp4_tsince((day - self._epoch_days[index]) * MINUTES_PER_DAY)[0] != 0
            yield (math.nan,) * 6 if is_down else (s.am * EARTH_RADIUS_KM, s.em, s.im, s.Om, s.om, s.mm)

    def _by_sgp4(self, first: int, second: int, day: float) -> Approach:
        """Mean elements place a crossing a few seconds off, which is kilometers."""
        offset_km, km_per_s = self._state(second, day) - self._state(first, day)
        seconds = -(offset_km @ km_per_s) / max(km_per_s @ km_per_s, 1e-18)
        seconds = min(max(seconds, -LONGEST_CORRECTION_S), LONGEST_CORRECTION_S)
        day = max(day + seconds / SECONDS_PER_DAY, self.days[0])
        offset_km, km_per_s = self._state(second, day) - self._state(first, day)
        return Approach(math.hypot(*offset_km), day, 1000 * math.hypot(*km_per_s))

    def _state(self, index: int, day: float) -> Floats:  # (2, 3): TEME position and velocity
        return np.array(self._satellites[index].sgp4_tsince((day - self._epoch_days[index]) * MINUTES_PER_DAY)[1:])


def _legs(orbits: Records, elements: Floats, days: Floats) -> Records:
    """Orbits whose rates carry each from SGP4's elements at its start to those at its end."""
    legs = np.repeat(orbits[:, None], LEGS, axis=1)
    legs["epoch_day"] = days[:-1]
    starts, changes = np.moveaxis(elements[:, :-1], 2, 0), np.moveaxis(np.diff(elements, axis=1), 2, 0)
    legs["mean_anomaly_rad_per_day"] *= (legs["sma_km"] / starts[0]) ** 1.5
    names = "sma_km", "eccentricity", "inclination_rad", "raan_rad", "arg_perigee_rad", "mean_anomaly_rad"
    # Kepler's third law, which `elements_at` adds by itself.
    changes[5] += 0.75 * legs["mean_anomaly_rad_per_day"] * changes[0] / starts[0] * LEG_DAYS
    for name, start, change in zip(names, starts, changes, strict=True):
        rate = f"{name}_per_day"
        if name.endswith("_rad"):
            change = change + TWO_PI * np.round((legs[rate] * LEG_DAYS - change) / TWO_PI)
        legs[name], legs[rate] = start, change / LEG_DAYS
    return legs
