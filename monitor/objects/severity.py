"""Whether a burn is worth a person's time today."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from monitor.arrays import Records, brief_kernel
from monitor.catalog.directory import Directory
from monitor.catalog.records import KEPT_BURNS, LOW_THRUST_MOVES, MOSTLY_PLANE, BurnStatus
from monitor.catalog.tracks import Tracks
from monitor.orbits.mean import GEO
from monitor.output import Json
from schemas.settings.objects import ObjectSettings

# Holding a GEO satellite on the equator takes about 50 m/s a year, which some spend in one or two burns.
NORTH_SOUTH_KEEPING_M_PER_S = 60.0
KEPT_INCLINATION_RAD = math.radians(0.5)
GEO_SHARE = 0.4  # of the LEO threshold: in GEO 2 m/s starts a drift of two thirds of a degree a day
HABITS_KNOWN_DAYS = 14.0
FEWEST_SETS_BEFORE = 3
FLEET_MATES_FOR_HABIT = 4
FLEET_MATES_FOR_PLANE_HABIT = 8  # a handful of plane changes is a campaign, and each one is news
# Times a threshold. An object that thrusts often finds even a large burn ordinary, so its model judges only small ones.
BORDERLINE, BEYOND_DOUBT = 2.0, 5.0


class Verdict(NamedTuple):
    is_warning: bool
    reason: str


class BurnJudge:
    def __init__(self, tracks: Tracks, directory: Directory, settings: ObjectSettings) -> None:
        self._tracks, self._directory, self.settings = tracks, directory, settings

    def verdict(self, row: int, burn: Json, is_seconded: bool) -> Verdict:
        """`is_seconded`: more than one set shows the burn."""
        if self._directory.entries["quiet_own_activity"][row]:
            return Verdict(False, "its protected fleet's own burn")
        excuse = "within its habits" if burn["surprise"] <= self.settings.habit_factor else "too small for a warning"
        for reason, size_m_per_s, times_threshold, is_plane in self._grounds(row, burn):
            if self._is_new(row, burn) and not (is_plane and is_seconded and times_threshold >= BEYOND_DOUBT):
                excuse = "new objects are still being told apart and reaching their orbits"
            elif self._fleet_does_it(row, size_m_per_s, is_plane):
                excuse = "others of its constellation or launch do the same"
            elif self.settings.use_anchor_ae and not burn["anomalous"] and times_threshold < BORDERLINE:
                excuse = "its Anchor AE finds these sets ordinary"
            elif not is_seconded and times_threshold < BEYOND_DOUBT:
                excuse = "unusual, but only one set shows it so far"
            else:
                return Verdict(True, reason)
        return Verdict(False, excuse)

    def _grounds(self, row: int, burn: Json) -> Iterator[tuple[str, float, float, bool]]:
        """Each reason to warn, with the size that it rests on, that size over its threshold, and if it is a turn."""
        settings, track = self.settings, self._tracks.objects[row]
        delta_v, plane = float(burn["delta_v_m_per_s"]), float(burn["plane_m_per_s"])
        is_geo = track["regime"] == GEO
        is_equatorial = self._tracks.latest["inclination_rad"][row] < KEPT_INCLINATION_RAD
        keeps_station = is_geo and (is_equatorial or burn["inclination_change_rad"] < 0)
        if keeps_station and plane < NORTH_SOUTH_KEEPING_M_PER_S:
            delta_v, plane = math.sqrt(max(delta_v**2 - plane**2, 0)), 0.0
        is_part_of_a_climb = burn["moves"] >= LOW_THRUST_MOVES and plane < MOSTLY_PLANE * delta_v
        if plane >= max(settings.plane_change_m_per_s, 2 * burn["plane_habit_m_per_s"]) and not is_part_of_a_climb:
            yield "a plane change", plane, plane / settings.plane_change_m_per_s, True
        large = settings.large_burn_m_per_s * (GEO_SHARE if is_geo else 1)
        if burn["start_day"] - track["first_day"] < HABITS_KNOWN_DAYS:
            large *= BEYOND_DOUBT
        if delta_v >= max(large, settings.habit_factor * burn["habit_m_per_s"]):
            yield "far larger than any burn it has lately made", delta_v, delta_v / large, False
        if burn["quiet_days"] >= settings.first_burn_after_days and burn["surprise"] > settings.habit_factor:  # noqa: SIM102
            if delta_v >= settings.first_burn_m_per_s:
                yield f"its first burn in {burn['quiet_days']:.0f} days", delta_v, 1.0, False

    def _is_new(self, row: int, burn: Json) -> bool:
        """Just launched or just cataloged, or else with too few sets to be sure of the orbit that it left."""
        track = self._tracks.objects[row]
        since_day = self._directory.entries["launch_day"][row]
        if math.isnan(since_day) and track["is_newcomer"]:
            since_day = track["first_day"]
        return burn["start_day"] - since_day < HABITS_KNOWN_DAYS or burn["sets_before"] < FEWEST_SETS_BEFORE

    def _fleet_does_it(self, row: int, size_m_per_s: float, is_plane: bool) -> bool:
        tracks, entries = self._tracks, self._directory.entries[: self._tracks.row_count]
        mates = FLEET_MATES_FOR_PLANE_HABIT if is_plane else FLEET_MATES_FOR_HABIT
        factor, size = np.float32(self.settings.habit_factor), np.float32(size_m_per_s)
        return _have_habit(mates, row, size, is_plane, factor, entries, tracks.objects, tracks.burns)


@brief_kernel
def _have_habit(
    mates: int,
    row: int,
    size_m_per_s: np.float32,
    is_plane: bool,
    habit_factor: np.float32,
    entries: Records,
    objects: Records,
    burns: Records,
) -> bool:
    """Whether so many others of its family or launch, in its regime, make such burns or are making one."""
    family, launch = entries[row].family, entries[row].launch
    for other in range(len(entries)):
        is_related = (family and entries[other].family == family) or (launch and entries[other].launch == launch)
        if not is_related or other == row or objects[other].regime != objects[row].regime:
            continue
        track, newest = objects[other], burns[other, (objects[other].burns - 1) % KEPT_BURNS]
        habit_m_per_s = track.plane_habit_m_per_s if is_plane else track.habit_m_per_s
        if newest.status == BurnStatus.TENTATIVE.value:
            habit_m_per_s = max(habit_m_per_s, newest.plane_m_per_s if is_plane else newest.delta_v_m_per_s)
        mates -= habit_m_per_s * habit_factor >= size_m_per_s
        if mates == 0:
            return True
    return False
