"""The courses of real pairs, as the monitor sees them in a replay. The verdict learns from these what is not news."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from monitor.arrays import Bools, Ints, Records, State
from monitor.engine import Monitor
from monitor.models.course_channels import SETTING
from monitor.orbits.mean import HIGH_ORBIT_KM
from monitor.pairs.course import COURSE_POINT, POINTS
from monitor.pairs.encounters import Encounter
from monitor.pairs.survey import Survey
from monitor.rules.pairs import SHORTEST_HISTORY_DAYS, proposed
from monitor.shards import Shards
from schemas.catalog import SatcatRows
from schemas.elsets import ElementSets, arrival_bounds
from schemas.settings.detection import DetectionSettings
from schemas.settings.pairs import PairSettings

PLAIN_SHARE = 0.06  # of the pairs that physics sets aside; all that it might propose are taken
ARRIVALS_AT_ONCE, TRAFFIC_PAIRS = 8, 20
ARRIVED_FROM_KM, ARRIVED_KM, ARRIVED_KM_PER_DAY = 600.0, 120.0, 40.0


class NaturalPairs(NamedTuple):
    norad_ids: Ints  # (windows, 2)
    courses: Records  # (windows, POINTS) of COURSE_POINT
    settings: Records  # (windows,) of SETTING

    def where(self, chosen: Bools) -> "NaturalPairs":
        return NaturalPairs(self.norad_ids[chosen], self.courses[chosen], self.settings[chosen])


class Collector:
    """An observer for the monitor's pairs."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._parts = [(np.zeros((0, 2), np.int64), np.zeros((0, POINTS), COURSE_POINT), np.zeros(0, SETTING))]

    def __call__(self, survey: Survey, is_found: Bools, shares_orbit: Bools) -> None:
        chosen = proposed(survey.encounters, survey.thrusts, survey.in_constellation, shares_orbit)
        chosen |= self._rng.random(len(chosen)) < PLAIN_SHARE
        self._take(survey, chosen & is_found)

    def add_traffic(self, monitor: Monitor) -> None:
        """Some of the kept pairs within constellations, which get scores though the search reports few of them."""
        pairs = monitor.pairs.near.kept_pairs()
        pairs = pairs[monitor.directory.entries["in_constellation"][pairs].all(axis=1)]
        pairs = monitor.pairs.near.distinct(self._rng.permutation(pairs)[:TRAFFIC_PAIRS])[1]
        self._take(Survey(pairs, monitor.pairs.near, monitor.directory), np.ones(len(pairs), bool))

    def _take(self, survey: Survey, chosen: Bools) -> None:
        chosen &= Encounter._make(survey.encounters.T).history_days > SHORTEST_HISTORY_DAYS
        if places := np.flatnonzero(chosen).tolist():
            norad_ids = survey.catalog.objects["norad_id"][survey.pairs[places]]
            self._parts.append((norad_ids, survey.courses(places), survey.settings(places)))

    def pairs(self) -> NaturalPairs:
        return NaturalPairs(*map(np.concatenate, zip(*self._parts, strict=True)))


def without_arrivals(pairs: NaturalPairs) -> NaturalPairs:
    """The catalog has real rendezvous in it. In a high orbit they are many, and plain enough to take out unlabeled."""
    apart_km, now = np.abs(pairs.courses["ahead_km"]), pairs.courses[:, -1]
    has_stopped = (apart_km[:, -1] < ARRIVED_KM) & (np.abs(now["drift_km_per_day"]) < ARRIVED_KM_PER_DAY)
    was_drifting = (np.abs(pairs.courses["drift_km_per_day"]) > 2 * ARRIVED_KM_PER_DAY).any(axis=1)
    came = was_drifting & (np.sort(apart_km[:, 4:])[:, -3] > ARRIVED_FROM_KM)
    return pairs.where(~(has_stopped & came & (pairs.settings["sma_km"] > HIGH_ORBIT_KM)))


def natural_pairs(
    sets: ElementSets,
    weights: State,
    left_out: Collection[int],
    rng: np.random.Generator,
    satcat: SatcatRows | None = None,
) -> NaturalPairs:
    # With no shard it writes no event, and without PairWatch the result does not depend on the present verdict.
    monitor = Monitor(DetectionSettings(pairs=PairSettings(use_pairwatch=False)), weights, Shards(frozenset()))
    monitor.describe(satcat)
    monitor.pairs.observer = collector = Collector(rng)
    for part in np.split(sets, arrival_bounds(sets)[ARRIVALS_AT_ONCE:-1:ARRIVALS_AT_ONCE]):
        monitor.process(part, "replay")
        collector.add_traffic(monitor)
    pairs = collector.pairs()
    return without_arrivals(pairs.where(np.asarray(~np.isin(pairs.norad_ids, list(left_out)).any(axis=1))))
