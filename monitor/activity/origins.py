"""Traces a new object back to the parent that it came from."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from monitor.activity.facts import Origin
from monitor.activity.tuning import CROWD_OBJECTS, FRAGMENT_M_PER_S, RELEASE_M_PER_S, TRACE_BACK_DAYS, TRACE_KM
from monitor.arrays import Bools, Floats, Ints, Records, brief_kernel
from monitor.catalog.directory import Directory
from monitor.catalog.tracks import Tracks
from monitor.orbits.mean import HIGH_ORBIT_KM, speed_m_per_s
from monitor.orbits.propagation import window_states
from monitor.pairs.motion.closest import closest_approach, least_possible_km
from monitor.pairs.motion.relative import match_m_per_s, relative_at
from schemas.catalog import OBJECT_TYPES
from schemas.times import SECONDS_PER_DAY

MOST_CANDIDATES = 20
ROUGH_TRACE_KM = 6 * TRACE_KM  # what the hardest kick may miss by, and mean elements differ from SGP4
FAR_TRACE_KM = 1000.0  # with no drag, several times what mean elements are off by after weeks
COARSE_STEPS, FINE_STEPS, FINE_REVOLUTIONS = 336, 400, 2


def _plane_angles_rad(orbits: Records, orbit: Records) -> Floats:
    node_rad = orbits["raan_rad"] + orbits["raan_rad_per_day"] * (orbit["epoch_day"] - orbits["epoch_day"])
    ours, theirs = orbit["inclination_rad"], orbits["inclination_rad"]
    cosine = np.cos(ours) * np.cos(theirs) + np.sin(ours) * np.sin(theirs) * np.cos(node_rad - orbit["raan_rad"])
    return np.arccos(np.clip(cosine, -1, 1))


def _closest(child: Records, parent: Records, days: Floats) -> tuple[float, float, float, float]:
    """The time, range (km) and relative speed (m/s) when the two were nearest, and the range at the last time."""
    (position, velocity), (other_position, other_velocity) = (
        window_states(child, days),
        window_states(parent, days, nearest=True),
    )
    apart_km, km_per_s = position - other_position, velocity - other_velocity
    ranges_km, half_step_s = np.linalg.norm(apart_km, axis=1), (days[1] - days[0]) * SECONDS_PER_DAY / 2
    best = int(np.argmin(np.nan_to_num(ranges_km, nan=np.inf)))
    speed_km_per_s = float(np.linalg.norm(km_per_s[best]))
    seconds = np.clip(-apart_km[best] @ km_per_s[best] / max(speed_km_per_s**2, 1e-12), -half_step_s, half_step_s)
    range_km = float(np.linalg.norm(apart_km[best] + seconds * km_per_s[best]))
    return float(days[best]), range_km, 1000 * speed_km_per_s, float(ranges_km[-1])


@brief_kernel
def _may_have_met(child: Records, parent: Records, since_day: float, until_day: float) -> bool:
    """By mean elements, which cost far less than SGP4. Each of the parent's sets serves around its own epoch."""
    for place in range(len(parent)):
        start_day = parent[place - 1].epoch_day if place else since_day
        end_day = parent[place + 1].epoch_day if place + 1 < len(parent) else until_day
        start_day, end_day = max(start_day, since_day), min(end_day, until_day)
        if start_day < end_day:
            motion = relative_at(child[0], parent[place], start_day)
            is_far = motion.sma_km > HIGH_ORBIT_KM and least_possible_km(motion, end_day - start_day) > FAR_TRACE_KM
            if match_m_per_s(motion) < RELEASE_M_PER_S and not is_far:  # a slow pass turns on details of drag
                return True
            if closest_approach(child[0], parent[place], motion, start_day, end_day).range_km < ROUGH_TRACE_KM:
                return True
    return False


def _misfit(origin: Origin) -> float:
    """In a low orbit, a kilometer of range and a meter a second of speed are about equally far from none."""
    return origin.range_km + origin.speed_m_per_s


def _piece(designator: bytes) -> tuple[int, bytes]:
    """Pieces are lettered in the order that they are found: A to Z, then AA."""
    return len(designator), designator


class Tracer:
    def __init__(self, tracks: Tracks, directory: Directory) -> None:
        self._tracks, self._directory = tracks, directory

    def origins(self, rows: Ints, stack_row: Callable[[int], int], now_day: float) -> list[Origin]:
        """Those of the new objects that have one."""
        count = self._tracks.row_count
        objects, entries = self._tracks.objects[:count], self._directory.entries[:count]
        # A launch's pieces all trace back to each other, so a parent must have flown for a while.
        settled_days = self._directory.flying_since_days() + TRACE_BACK_DAYS / 2
        is_whole = (objects["norad_id"] != 0) & (entries["object_type"] != OBJECT_TYPES.index("debris"))
        parents = np.flatnonzero(is_whole & (objects["heard_day"] > now_day - 2 * TRACE_BACK_DAYS))
        launches, sma_km = entries["launch"][parents], self._tracks.latest["sma_km"][parents]
        known_days = np.maximum(objects["new_day"], settled_days)[parents]
        inclinations_rad, found = self._tracks.latest["inclination_rad"][parents], []
        for row in rows.tolist():
            entry, orbit = entries[row], self._tracks.latest[row]
            # Two planes differ by at least as much as their inclinations do.
            most_rad = FRAGMENT_M_PER_S / speed_m_per_s(float(orbit["sma_km"]))
            like = np.flatnonzero(np.abs(inclinations_rad - orbit["inclination_rad"]) < most_rad)
            # A piece is given its parent's launch, or none yet. Any other must have parted gently.
            is_kin = (launches[like] == entry["launch"]) | (entry["launch"] == 0)
            is_near = np.abs(sma_km[like] - orbit["sma_km"]) < 2 * TRACE_KM
            is_launched = entry["launch_day"] > now_day - 2 * TRACE_BACK_DAYS
            chosen = (is_kin | (is_near & ~is_launched)) & (known_days[like] < objects["new_day"][row] - 1)
            traced = chosen.any() and self._traced(row, parents[like[chosen]], is_kin[chosen], settled_days, now_day)
            if not traced:
                continue
            traced = [one for one in traced if entries["launch"][one.parent_row] == entries["launch"][row]] or traced
            best, *others = sorted(traced, key=lambda origin: (_misfit(origin), origin.day))
            parent_row = stack_row(best.parent_row)
            rivals = {stack_row(other.parent_row) for other in others if _misfit(other) < 2 * _misfit(best)}
            if len(rivals - {parent_row}) < 2 and stack_row(row) != parent_row:
                found.append(replace(best, parent_row=parent_row, in_crowd=len(rows) > CROWD_OBJECTS))
        return found

    def _traced(self, row: int, parents: Ints, is_kin: Bools, settled_days: Floats, now_day: float) -> list[Origin]:
        tracks, entries = self._tracks, self._directory.entries
        child, first_day = tracks.window(row)[-1:], float(tracks.objects["new_day"][row])
        limits_m_per_s = np.where(is_kin, FRAGMENT_M_PER_S, RELEASE_M_PER_S)
        turns_m_per_s = _plane_angles_rad(tracks.latest.take(parents), child) * speed_m_per_s(float(child["sma_km"][0]))
        order = np.argsort(turns_m_per_s, kind="stable")
        traced = []
        for index in order[turns_m_per_s[order] < limits_m_per_s[order]][:MOST_CANDIDATES].tolist():
            parent_row = int(parents[index])
            is_same_launch = entries["launch"][row] and entries["launch"][row] == entries["launch"][parent_row]
            if is_same_launch and _piece(entries["designator"][row]) < _piece(entries["designator"][parent_row]):
                continue
            window, since_day = tracks.window(parent_row), max(first_day - TRACE_BACK_DAYS, settled_days[parent_row])
            reach_days = FINE_REVOLUTIONS / float(child["mean_motion_rev_per_day"][0])
            if not _may_have_met(child, window, since_day, first_day + reach_days):
                continue
            day, _, _, first_range_km = _closest(child, window, np.linspace(since_day, first_day, COARSE_STEPS))
            day, range_km, speed, _ = _closest(
                child, window, np.linspace(day - reach_days, day + reach_days, FINE_STEPS)
            )
            # The harder the kick, the less exactly it can be traced.
            is_close = range_km < TRACE_KM * max(speed / RELEASE_M_PER_S, 1) ** 0.5 and speed < limits_m_per_s[index]
            if is_close and day > since_day and (is_same_launch or first_range_km > TRACE_KM**2):
                traced.append(Origin(row, parent_row, min(day, first_day), range_km, speed, now_day))
        return traced
