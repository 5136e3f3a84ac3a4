"""Many objects flown together, a day at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from monitor.arrays import Bools, Floats, Ints, Records
from schemas.catalog import MissionRows, SatcatRows
from schemas.earth import EARTH_RADIUS_KM
from schemas.elsets import ElementSets, in_arrival_order
from stream.simulation.craft import IMPULSE, impulses, mission_rows, satcat_rows
from stream.simulation.motion import anchored, burned, coasted, speed_m_per_s
from stream.simulation.observing import LONGEST_FIT_LAG_DAYS, draw_epochs, published, signed

REENTRY_ALTITUDE_KM = 200
SOLAR_ROTATION_DAYS = 27
DENSITY_SWING = 0.2
DAILY_DENSITY_NOISE = 0.05


@dataclass(frozen=True, slots=True)
class Storm:
    """Whole days on which the upper atmosphere is denser. Published B* values follow a day behind."""

    start_day: int
    days: int = 2
    density_factor: float = 4.0


class Sky:
    """`craft` may be edited between days, to change how often objects burn or get sets.

    The same seed and edits give the same sets, however the days are split over calls.
    """

    def __init__(
        self,
        craft: Records,  # of CRAFT, in ascending order of catalog number
        seed: int,
        orders: Records | None = None,  # of IMPULSE
        storms: Sequence[Storm] = (),
        bad_set_share: float = 0.001,
    ) -> None:
        self.craft = craft.copy()
        self.day = int(craft["orbit"]["epoch_day"].min())
        self.storms = storms
        self.bad_set_share = bad_set_share
        self._orders = np.zeros(0, IMPULSE) if orders is None else orders
        self._rng = np.random.default_rng(seed)
        self._anchors = craft["orbit"].copy()
        self._kept_sma_km = craft["orbit"]["sma_km"].copy()
        self._sma_after_burn_km = self._kept_sma_km.copy()
        self._density = 1.0

    @property
    def satcat(self) -> SatcatRows:
        return satcat_rows(self.craft)

    @property
    def missions(self) -> MissionRows:
        return mission_rows(self.craft)

    def days(self, count: int) -> Iterator[ElementSets]:
        """Each day's sets: whole arrivals, in order."""
        return (self._fly_day() for _ in range(count))

    def sets(self, days: int) -> ElementSets:
        return np.concatenate(list(self.days(days)))

    def _fly_day(self) -> ElementSets:
        fitted_density, self._density = self._density, self._draw_density()
        flying = self._start_day()
        observed, epochs = draw_epochs(self._rng, self.day, self.craft["sets_per_day"][flying])
        observed = flying[observed]
        fitted_until = epochs - self._rng.uniform(0, LONGEST_FIT_LAG_DAYS, len(epochs))
        seen = self._anchors[observed]

        burns, is_keeping = self._burns_due(flying)
        rows = np.searchsorted(self.craft["norad_id"], burns["norad_id"])
        turns = np.arange(len(rows)) - np.searchsorted(rows, rows)
        for turn in range(turns.max(initial=-1) + 1):
            now = np.flatnonzero(turns == turn)
            self._burn(rows[now], burns[now], is_keeping[now])
            stale = self._anchors["epoch_day"][observed] <= fitted_until
            seen[stale] = self._anchors[observed[stale]]

        truth = coasted(seen, epochs)
        truth["bstar"] *= fitted_density / self._density
        sets = published(self._rng, truth, self.craft["noise_factor"][observed], self.bad_set_share)
        self.day += 1
        return in_arrival_order(signed(sets, self.craft[["norad_id", "name", "designator"]][observed]))

    def _draw_density(self) -> float:
        """Relative to a calm atmosphere, and the same for all: drag moves every low orbit at once."""
        storm = max((s.density_factor for s in self.storms if 0 <= self.day - s.start_day < s.days), default=1.0)
        swing = 1 + DENSITY_SWING * np.sin(2 * np.pi * self.day / SOLAR_ROTATION_DAYS)
        return storm * swing * self._rng.lognormal(0, DAILY_DENSITY_NOISE)

    def _start_day(self) -> Ints:
        """Bring the anchors to this day's start, and return the rows that are up and heard."""
        craft = self.craft
        rows = np.flatnonzero((craft["orbit"]["epoch_day"] <= self.day) & (self.day < craft["silent_day"]))
        orbits = coasted(self._anchors[rows], float(self.day))
        orbits["bstar"] = craft["orbit"]["bstar"][rows] * self._density
        self._anchors[rows] = orbits = anchored(orbits)
        perigee_km = (orbits["sma_km"] + orbits["sma_km_per_day"]) * (1 - orbits["eccentricity"])
        is_up = perigee_km > EARTH_RADIUS_KM + REENTRY_ALTITUDE_KM
        craft["silent_day"][rows[~is_up]] = self.day
        return rows[is_up]

    def _burns_due(self, flying: Ints) -> tuple[Records, Bools]:
        """Today's burns by object and time, and which of them keep station. Those get their size when made."""
        norad_ids, burns_per_day = self.craft["norad_id"][flying], self.craft["keeping_burns_per_day"][flying]
        phase = self.craft["keeping_phase"][flying] % 1
        self.craft["keeping_phase"][flying] = phase + burns_per_day
        due = phase + burns_per_day >= 1
        keeping = impulses(norad_ids[due], self.day + (1 - phase[due]) / burns_per_day[due])
        ordered = self._orders[self._orders["day"] // 1 == self.day]
        burns = np.concatenate([keeping, ordered[np.isin(ordered["norad_id"], norad_ids)]])
        order = np.lexsort((burns["day"], burns["norad_id"]))
        return burns[order], order < len(keeping)

    def _burn(self, rows: Ints, burns: Records, is_keeping: Bools) -> None:
        before = coasted(self._anchors[rows], burns["day"])
        burns["along_m_per_s"] += is_keeping * self._keeping_m_per_s(rows, before)
        self._anchors[rows] = after = burned(before, burns["along_m_per_s"], burns["cross_m_per_s"])
        # An ordered burn moves the station along with the object.
        moved_km = after["sma_km"] - before["sma_km"]
        self._kept_sma_km[rows] += np.where(is_keeping, 0, moved_km)
        self._sma_after_burn_km[rows] = np.where(is_keeping, after["sma_km"], self._sma_after_burn_km[rows] + moved_km)

    def _keeping_m_per_s(self, rows: Ints, orbits: Records) -> Floats:
        """Aim past the station by half of what was lost since the last burn, so as to be on it on average."""
        lost_km = self._sma_after_burn_km[rows] - orbits["sma_km"]
        raise_km = self._kept_sma_km[rows] + lost_km / 2 - orbits["sma_km"]
        m_per_s = speed_m_per_s(orbits) * raise_km / (2 * orbits["sma_km"])
        return np.copysign(np.maximum(np.abs(m_per_s), self.craft["keeping_m_per_s"][rows]), m_per_s)
