"""The longitudes that a geosynchronous object has held."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self, TypeVar

import numpy as np

from monitor.arrays import Bools, Floats, Records
from monitor.orbits.belt import longitudes_and_drifts
from monitor.orbits.propagation import RATES, orbits_from_sets
from schemas.times import US_PER_DAY

SLOWEST_REV_PER_DAY, FASTEST_REV_PER_DAY, GREATEST_ECCENTRICITY = 0.9, 1.1, 0.2
STAY_DAYS, STILL_DEG = 7, 0.15  # a slot is where it has moved less than this for that long
BOX_DEG = 0.75  # it keeps the slot while it is this near
INCLINED_DEG, INCLINED_LOOSENESS = 20, 5  # navigation satellites in inclined orbits keep far wider boxes

Angle = TypeVar("Angle", float, Floats)


@dataclass(frozen=True, slots=True)
class Slot:
    longitude_deg: float
    first_day: float
    last_day: float
    is_current: bool


@dataclass(frozen=True, slots=True)
class Course:
    """One object's longitude at each of its sets."""

    days: Floats
    east_deg: Floats  # unwrapped, and with lone bad sets smoothed away
    rev_per_day: Floats
    looseness: float  # multiplies every limit

    @classmethod
    def of(cls, sets: Records, longitudes_deg: Floats) -> Self:
        east_deg = longitudes_deg
        if np.ptp(east_deg) > 2 * STILL_DEG:
            east_deg = _median_of_five(np.unwrap(east_deg, period=360))
        looseness = INCLINED_LOOSENESS if sets["inclination_deg"][-1] > INCLINED_DEG else 1
        return cls(sets["epoch_us"] / US_PER_DAY, east_deg, sets["mean_motion_rev_per_day"], looseness)

    @property
    def box_deg(self) -> float:
        return BOX_DEG * self.looseness

    def slots(self) -> Iterator[Slot]:
        """The last first."""
        days, east_deg = self.days, self.east_deg
        if np.ptp(east_deg) <= 2 * STILL_DEG and days[-1] - days[0] >= STAY_DAYS:
            yield Slot(wrapped_deg(east_deg.mean()), days[0], days[-1], is_current=True)
            return
        is_still = days - days[0] >= STAY_DAYS
        for days_ago in (STAY_DAYS / 2, STAY_DAYS):  # a drift that reverses is back where it was
            is_still &= np.abs(east_deg - np.interp(days - days_ago, days, east_deg)) <= STILL_DEG * self.looseness
        end = len(days)
        while len(seeds := np.flatnonzero(is_still[:end])):
            seed = seeds[-1]
            first, last = self._stretch_around(seed, east_deg[seed], self.box_deg, end)
            center_deg = _quantiles(east_deg[first : last + 1])[1]
            first, last = self._stretch_around(seed, center_deg, self.box_deg, end)
            # The way in and the way out lie within the box too.
            low_deg, center_deg, high_deg = _quantiles(east_deg[first : last + 1])
            offsets_deg = np.abs(east_deg[first : last + 1] - (low_deg + high_deg) / 2)
            usual = first + np.flatnonzero(offsets_deg <= (high_deg - low_deg) / 2 + STILL_DEG)
            is_current = last == len(days) - 1
            yield Slot(wrapped_deg(center_deg), days[usual[0] if first else 0], days[usual[-1]], is_current)
            end = first

    def still_since_day(self) -> float:
        """For one that has only just stopped."""
        last = len(self.days) - 1
        return self.days[self._stretch_around(last, self.east_deg[last], STILL_DEG * self.looseness, last + 1)[0]]

    def _stretch_around(self, seed: int, center_deg: float, within_deg: float, end: int) -> tuple[int, int]:
        outside = np.flatnonzero(np.abs(self.east_deg[:end] - center_deg) > within_deg)
        return outside[outside < seed].max(initial=-1) + 1, outside[outside > seed].min(initial=end) - 1


def is_geosynchronous(sets: Records) -> Bools:
    rev_per_day = sets["mean_motion_rev_per_day"]
    is_round = sets["eccentricity"] <= GREATEST_ECCENTRICITY
    return (rev_per_day >= SLOWEST_REV_PER_DAY) & (rev_per_day <= FASTEST_REV_PER_DAY) & is_round


def longitudes_deg(sets: Records) -> Floats:
    """At each set's epoch, which takes no rate of SGP4's."""
    return longitudes_and_drifts(orbits_from_sets(sets, np.zeros(len(sets), RATES)))[:, 0]


def wrapped_deg(angle_deg: Angle) -> Angle:
    return (angle_deg + 180) % 360 - 180


def _median_of_five(values: Floats) -> Floats:
    near = np.clip(np.arange(len(values))[:, None] + np.arange(-2, 3), 0, len(values) - 1)
    return np.sort(values[near])[:, 2]


def _quantiles(values: Floats) -> Floats:
    """A tenth, a half and nine tenths."""
    return np.sort(values)[len(values) * np.array([1, 5, 9]) // 10]
