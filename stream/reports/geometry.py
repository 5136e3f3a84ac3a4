"""Where one object is, seen from another, according to their archived element sets."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from monitor.arrays import Bools, Floats, Records
from monitor.orbits.propagation import orbits_from_sets, window_states
from schemas.times import SECONDS_PER_DAY

MAX_SET_AGE_DAYS = 10  # an older set says too little about where its object is
STEP_DAYS = 2 / 1440
MAX_SAMPLES = 15_000
CLOSEST_CANDIDATES = 40


@dataclass(frozen=True, slots=True)
class Moment:
    day: float
    range_km: float
    speed_m_per_s: float
    plane_angle_deg: float


@dataclass(frozen=True, slots=True)
class RelativeMotion:
    """Each field is (samples,), and NaN where either object has no usable set."""

    days: Floats
    range_km: Floats
    least_range_km: Floats  # within half a step of the sample
    least_days: Floats  # when that is
    speed_m_per_s: Floats
    plane_angle_deg: Floats
    radial_km: Floats  # these three follow the curve of the reference object's orbit
    along_track_km: Floats
    cross_track_km: Floats

    def where(self, chosen: Bools) -> Self:
        return type(self)(*(getattr(self, field.name)[chosen] for field in fields(self)))

    def closest(self, first_day: float, last_day: float) -> Moment | None:
        within = np.flatnonzero((self.days >= first_day) & (self.days <= last_day) & np.isfinite(self.range_km))
        if not len(within):
            return None
        # Of equals, as in a docked stack, the latest.
        index = within[::-1][np.argmin(self.least_range_km[within[::-1]])]
        day = float(np.clip(self.least_days[index], first_day, last_day))
        return Moment(day, self.least_range_km[index], self.speed_m_per_s[index], self.plane_angle_deg[index])

    def at(self, day: float) -> Moment | None:
        """The day must be one of the samples."""
        for index in np.flatnonzero((self.days == day) & np.isfinite(self.range_km)):
            return Moment(day, self.range_km[index], self.speed_m_per_s[index], self.plane_angle_deg[index])
        return None


def usable(sets: Records) -> tuple[Records, Records]:
    """The sets that SGP4 can propagate, and their orbits."""
    orbits = orbits_from_sets(sets)
    return sets[np.isfinite(orbits["sma_km"])], orbits[np.isfinite(orbits["sma_km"])]


def sample_days(first_day: float, last_day: float) -> Floats:
    return np.linspace(first_day, last_day, int(np.clip((last_day - first_day) / STEP_DAYS, 2, MAX_SAMPLES)))


def closest_moment(orbits: Records, reference_orbits: Records, sampled: RelativeMotion) -> Moment | None:
    """To the second. Over months the samples lie too far apart for that, so the best are looked at again."""
    sampled = sampled.where(np.isfinite(sampled.range_km))
    if len(sampled.days) < 2:
        return None
    best_days = sampled.days[::-1][np.argsort(sampled.least_range_km[::-1], kind="stable")[:CLOSEST_CANDIDATES]]
    around_days = np.median(np.diff(sampled.days)) * np.linspace(-1, 1, 41)
    days = np.unique(np.clip(best_days[:, None] + around_days, sampled.days[0], sampled.days[-1]))
    found = relative_motion(orbits, reference_orbits, days, around_days[1] - around_days[0]).closest(days[0], days[-1])
    if found is None:
        return None
    # A new set may take over within that second.
    seconds = np.floor(found.day * SECONDS_PER_DAY) + np.arange(2)
    days = np.append(seconds / SECONDS_PER_DAY, np.round(days * SECONDS_PER_DAY) / SECONDS_PER_DAY)
    return relative_motion(orbits, reference_orbits, np.unique(days), 0).closest(-np.inf, np.inf)


def relative_motion(
    orbits: Records, reference_orbits: Records, days: Floats, step_days: float | None = None
) -> RelativeMotion:
    position, velocity = _states(orbits, days)
    reference_position, reference_velocity = _states(reference_orbits, days)
    offset, drift = position - reference_position, velocity - reference_velocity
    radius_km, reference_radius_km = _length(position), _length(reference_position)

    up = reference_position / reference_radius_km[:, None]
    normal = _unit(np.cross(up, reference_velocity))
    ahead = np.cross(normal, up)

    half_step_s = (np.diff(days).max() if step_days is None else step_days) * SECONDS_PER_DAY / 2
    to_closest_s = -np.vecdot(offset, drift) / np.maximum(np.vecdot(drift, drift), 1e-18)
    to_closest_s = np.clip(to_closest_s, -half_step_s, half_step_s)
    pole_offset = _mean_pole(orbits, days) - _mean_pole(reference_orbits, days)
    pole_offset[np.isnan(offset)] = np.nan
    return RelativeMotion(
        days=days,
        range_km=_length(offset),
        least_range_km=_length(offset + drift * to_closest_s[:, None]),
        least_days=days + to_closest_s / SECONDS_PER_DAY,
        speed_m_per_s=1000 * _length(drift),
        plane_angle_deg=np.degrees(2 * np.arcsin(np.minimum(_length(pole_offset) / 2, 1))),
        radial_km=radius_km - reference_radius_km,
        along_track_km=reference_radius_km * np.arctan2(np.vecdot(position, ahead), np.vecdot(position, up)),
        cross_track_km=reference_radius_km * np.arcsin(np.clip(np.vecdot(position, normal) / radius_km, -1, 1)),
    )


def _states(orbits: Records, days: Floats) -> tuple[Floats, Floats]:
    position_km, velocity_km_per_s = np.full((2, len(days), 3), np.nan)
    in_use = np.searchsorted(orbits["epoch_day"], days, side="right") - 1
    covered = (in_use >= 0) & (days - orbits["epoch_day"][in_use] <= MAX_SET_AGE_DAYS)
    if covered.any():
        position_km[covered], velocity_km_per_s[covered] = window_states(orbits, days[covered])
    return position_km, velocity_km_per_s


def _mean_pole(orbits: Records, days: Floats) -> Floats:  # (times, 3)
    """The true plane wobbles twice a revolution, by more than the angles that matter here."""
    in_use = np.maximum(np.searchsorted(orbits["epoch_day"], days, side="right") - 1, 0)
    age_days = days - orbits["epoch_day"][in_use]
    inclination, node = (
        orbits[f"{name}_rad"][in_use] + orbits[f"{name}_rad_per_day"][in_use] * age_days
        for name in ("inclination", "raan")
    )
    tilt = np.sin(inclination)
    return np.column_stack((tilt * np.sin(node), -tilt * np.cos(node), np.cos(inclination)))


def _length(vectors: Floats) -> Floats:
    return np.sqrt(np.vecdot(vectors, vectors))


def _unit(vectors: Floats) -> Floats:
    return vectors / _length(vectors)[:, None]
