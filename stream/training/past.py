"""A catalog's history, looked up by object and time."""

import numpy as np

from monitor.arrays import Ints, Records
from monitor.catalog.records import WINDOW_SETS
from monitor.models.hourly_channels import PairWindow, pair_window
from monitor.orbits.propagation import orbits_from_sets
from schemas.elsets import ElementSets
from schemas.times import US_PER_DAY


class Past:
    def __init__(self, sets: ElementSets) -> None:  # in arrival order
        self.sets = sets
        self._arrival_day = sets["known_us"] / US_PER_DAY
        self.first_day, self.last_day = self._arrival_day[[0, -1]].tolist()
        self._order = np.argsort(sets["norad_id"], kind="stable")
        self.norad_ids, starts = np.unique(sets["norad_id"][self._order], return_index=True)
        self._bounds = np.append(starts, len(sets))
        self._known_day = self._arrival_day[self._order]

    def first_sets(self) -> ElementSets:
        return self.sets[self._order[self._bounds[:-1]]]

    def newest_orbits(self, day: float, oldest_days: float) -> tuple[Ints, Records]:
        """The catalog as it stood on a day, without the objects that had gone silent."""
        start, end = np.searchsorted(self._arrival_day, [day - oldest_days, day], "right")
        recent = self.sets[start:end][::-1]
        norad_ids, newest = np.unique(recent["norad_id"], return_index=True)
        orbits = orbits_from_sets(recent[newest])
        usable = np.isfinite(orbits["sma_km"])
        return norad_ids[usable].astype(np.int64), orbits[usable]

    def orbits(self, norad_id: int, day: float) -> Records:
        """What the object's rolling window held on a day."""
        index = np.searchsorted(self.norad_ids, norad_id)
        start, end = self._bounds[[index, np.searchsorted(self.norad_ids, norad_id, "right")]]
        end = start + np.searchsorted(self._known_day[start:end], day, "right")
        orbits = orbits_from_sets(self.sets[self._order[max(start, end - WINDOW_SETS) : end]])
        return orbits[np.isfinite(orbits["sma_km"])]

    def pair_window(self, first_id: int, second_id: int, day: float, ahead_days: float = 0.0) -> PairWindow | None:
        """From the sets known on a day."""
        return pair_window(self.orbits(first_id, day), self.orbits(second_id, day), day + ahead_days)
