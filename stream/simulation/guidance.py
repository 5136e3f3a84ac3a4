"""One chaser flown toward a target by burns, knowing no more of the target than its orbit so far.

The burns come from the Clohessy-Wiltshire solution in relative elements: a difference in height makes the along-track
gap close at 1.5 n per km, and a difference in eccentricity makes a 2:1 ellipse around the target.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from monitor.arrays import Floats, Records
from monitor.orbits.mean import TWO_PI
from monitor.orbits.propagation import window_states
from stream.simulation.motion import (
    anchored,
    angle_past_perigee_rad,
    burned,
    changed,
    coasted,
    directions,
    normals,
    speed_m_per_s,
    wrapped,
)

Ending = Literal["hold", "inspection", "flyby"]
SMALLEST_BURN_M_PER_S = 0.01
MIDCOURSE_SHARE = 0.6
HOLD_INTERVAL_REVS, LEAST_HOLD_INTERVAL_DAYS = 3, 1.5
HOLD_TOLERANCE_KM = 3.0  # an operator does not chase the noise in the target's sets
RANGE_STEP_DAYS = 2 / 1440


@dataclass(frozen=True, slots=True)
class Approach:
    start_day: float  # of the first burn; until then the chaser drifts in its own orbit
    transfer_days: float
    ending: Ending
    gap_km: float  # along the track at the start, positive ahead of the target
    parked_height_km: float  # above the target at the start
    plane_offset_deg: float
    standoff_km: float  # for an inspection, the size of the ellipse; for a flyby, the miss across the track


def _eccentricity_km(orbit: Records) -> Floats:  # (1, 3)
    return directions(orbit, 0.0) * orbit["eccentricity"] * orbit["sma_km"]


def _lead_km(chaser: Records, target: Records) -> float:
    past_perigee_rad = angle_past_perigee_rad(target, directions(chaser, chaser["mean_anomaly_rad"]))
    return (wrapped(past_perigee_rad - target["mean_anomaly_rad"]) * target["sma_km"]).item()


class Chaser:
    """Flies an approach when made. `anchors` is its true path."""

    def __init__(self, target: Records, approach: Approach, first_day: float, last_day: float) -> None:
        """`target` holds the target's orbits in order of epoch."""
        self._target = target
        self._path = [self._parked(approach, first_day)]
        self._fly(approach, last_day)
        self._coast_to(last_day)
        self.anchors = np.concatenate(self._path)

    def ranges_km(self, start_day: float, end_day: float) -> tuple[Floats, Floats]:
        """Times, and the true distance then to where the target's own sets put it."""
        days = np.arange(start_day, end_day, RANGE_STEP_DAYS * 15 / self._target["mean_motion_rev_per_day"][0])
        apart_km = window_states(self.anchors, days)[0] - window_states(self._target, days)[0]
        return days, np.linalg.norm(apart_km, axis=1)

    @property
    def _now(self) -> Records:
        return self._path[-1]

    @property
    def _day(self) -> float:
        return self._now["epoch_day"].item()

    def _known_target(self, day: float) -> Records:
        index = max(int(np.searchsorted(self._target["epoch_day"], day, "right")) - 1, 0)
        return self._target[index : index + 1]

    def _parked(self, approach: Approach, first_day: float) -> Records:
        """The orbit that will have drifted to the approach's starting place by its first burn."""
        target = coasted(self._known_target(approach.start_day), approach.start_day)
        orbit = changed(
            target,
            sma_km=target["sma_km"] + approach.parked_height_km,
            inclination_rad=target["inclination_rad"] + np.radians(approach.plane_offset_deg),
            mean_anomaly_rad=target["mean_anomaly_rad"] + approach.gap_km / target["sma_km"],
            bstar=max(float(np.median(self._target["bstar"])), 0.0),
        )
        orbit = anchored(orbit)
        for day in np.linspace(approach.start_day, first_day, int(approach.start_day - first_day) + 2)[1:]:
            orbit = anchored(coasted(orbit, day))
        return orbit

    def _fly(self, approach: Approach, last_day: float) -> None:
        arrival_day = approach.start_day + approach.transfer_days
        period_days = 1 / self._now["mean_motion_rev_per_day"].item()
        size_km = approach.standoff_km
        aim_km = float(np.copysign(size_km, approach.gap_km)) if approach.ending == "hold" else 0.0
        across_km = {"hold": 0.0, "inspection": size_km / 2, "flyby": size_km}[approach.ending]

        for share in (0, MIDCOURSE_SHARE):
            self._coast_to(approach.start_day + share * approach.transfer_days)
            self._match_plane(across_km)
            self._steer(arrival_day, aim_km, 0.0)
        if approach.ending == "flyby":
            return
        ellipse_km = size_km / 2 if approach.ending == "inspection" else 0.0
        interval_days = max(HOLD_INTERVAL_REVS * period_days, LEAST_HOLD_INTERVAL_DAYS)
        # Braking takes up to a revolution, so it starts early.
        for day in np.arange(arrival_day - 0.75 * period_days, last_day - 2 * period_days, interval_days):
            self._coast_to(day)
            self._steer(day + interval_days, aim_km, ellipse_km, HOLD_TOLERANCE_KM * (day > arrival_day))
            self._match_plane(across_km, HOLD_TOLERANCE_KM)

    def _coast_to(self, day: float) -> None:
        while self._day < day - 1e-9:
            self._path.append(anchored(coasted(self._now, min(day, self._day + 1))))

    def _wait_days(self, toward: Floats) -> float:
        """Until the chaser next lies in this direction from the Earth."""
        turn_rad = (angle_past_perigee_rad(self._now, toward) - self._now["mean_anomaly_rad"]) % TWO_PI
        return (turn_rad / self._now["mean_anomaly_rad_per_day"]).item()

    def _burn(self, day: float, along_m_per_s: float = 0.0, cross_m_per_s: float = 0.0) -> None:
        if np.hypot(along_m_per_s, cross_m_per_s) >= SMALLEST_BURN_M_PER_S:
            self._coast_to(day)
            self._path[-1] = burned(self._now, along_m_per_s, cross_m_per_s)

    def _match_plane(self, across_km: float, tolerance_km: float = 0.0) -> None:
        """Burn where the two planes cross, leaving a swing of `across_km` to either side of the target's."""
        crossing = np.cross(normals(self._now), normals(coasted(self._known_target(self._day), self._day)))
        sma_km = self._now["sma_km"].item()
        excess_km = float(np.linalg.norm(crossing)) * sma_km - across_km
        if excess_km > tolerance_km:
            wait_days, sign = min((self._wait_days(sign * crossing), sign) for sign in (1, -1))
            speed, turn_rad = speed_m_per_s(self._now).item(), excess_km / sma_km
            self._burn(self._day + wait_days, speed * (np.cos(turn_rad) - 1), sign * speed * np.sin(turn_rad))

    def _steer(self, arrival_day: float, aim_km: float, ellipse_km: float, tolerance_km: float = 0.0) -> None:
        """Two burns half a revolution apart, which set both the drift and the relative eccentricity."""
        known = self._known_target(self._day)
        now, target = self._now, coasted(known, self._day)
        rate_rad_per_day = now["mean_anomaly_rad_per_day"].item()
        half_rev_days = np.pi / rate_rad_per_day

        relative_km = _eccentricity_km(now) - _eccentricity_km(target)
        size_km = float(np.linalg.norm(relative_km))
        heading = relative_km / size_km if size_km > 1e-6 else directions(now, 0.0)
        wait_days, sign = min((self._wait_days(sign * heading), sign) for sign in (1, -1))
        first_day = self._day + wait_days
        drift_days = max(arrival_day - first_day - half_rev_days / 2, 2 * half_rev_days)

        miss_km = _lead_km(coasted(now, arrival_day), coasted(known, arrival_day)) - aim_km
        if max(abs(miss_km), abs(ellipse_km - size_km)) < tolerance_km:
            return
        climb_km, stretch_km = miss_km / (1.5 * rate_rad_per_day * drift_days), sign * (ellipse_km - size_km)
        m_per_s_per_km = (speed_m_per_s(now) / now["sma_km"]).item() / 4
        self._burn(first_day, m_per_s_per_km * (climb_km + stretch_km))
        self._burn(first_day + half_rev_days, m_per_s_per_km * (climb_km - stretch_km))
