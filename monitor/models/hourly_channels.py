"""From two objects' sets to the hourly window that PairWatch reads in its paper's form."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from monitor.arrays import Bools, Floats, Records, brief_kernel, kernel
from monitor.orbits.propagation import window_states
from schemas.earth import MU_KM3_PER_S2
from schemas.times import SECONDS_PER_DAY

Float32s = NDArray[np.float32]

WINDOW_HOURS = 336
RANGE_KM, RANGE_RATE_M_PER_S, SPEED_M_PER_S, PLANE_ANGLE_DEG, DRIFT_KM_PER_DAY = range(5)
# About what element sets can resolve. Compressed channels are linear below these and logarithmic above.
RESOLUTION = np.array([1.0, 1.0, 1.0, 0.01, 5.0])


class Path(NamedTuple):
    """One object at each hour of a window."""

    position_km: Floats  # (WINDOW_HOURS, 3)
    velocity_km_per_s: Floats
    sma_km: Floats  # (WINDOW_HOURS,)
    has_set: Bools


@dataclass(frozen=True, slots=True)
class PairWindow:
    kinematics: Floats  # (WINDOW_HOURS, 5), finite
    known: Bools  # (WINDOW_HOURS,): the hours that are evidence


def window_days(end_day: float) -> Floats:
    return end_day + np.arange(1 - WINDOW_HOURS, 1) / 24


@brief_kernel
def _sma_km(orbits: Records, days: Floats) -> Floats:
    """From the sets that `window_states` uses."""
    result = np.empty(len(days))
    for hour, day in enumerate(days):
        used = 0
        for index in range(len(orbits)):
            epoch_day, used_day = orbits[index].epoch_day, orbits[used].epoch_day
            if used_day <= epoch_day <= day or (used_day > day and epoch_day < used_day):
                used = index
        result[hour] = orbits[used].sma_km + orbits[used].sma_km_per_day * (day - orbits[used].epoch_day)
    return result


def path_of(orbits: Records, end_day: float) -> Path | None:  # (sets,) of ORBIT
    if not len(orbits):
        return None
    days = window_days(end_day)
    # A set's epoch can lie days ahead of its arrival; the window's last hour is evidence even then.
    return Path(*window_states(orbits, days), _sma_km(orbits, days), days >= min(end_day, orbits["epoch_day"].min()))


@kernel
def _normal(position: Floats, velocity: Floats, hour: int) -> tuple[float, float, float]:
    x, y, z = position[hour, 0], position[hour, 1], position[hour, 2]
    u, v, w = velocity[hour, 0], velocity[hour, 1], velocity[hour, 2]
    return y * w - z * v, z * u - x * w, x * v - y * u


@brief_kernel
def _kinematics(
    position: Floats,
    velocity: Floats,
    sma_km: Floats,
    other_position: Floats,
    other_velocity: Floats,
    other_sma_km: Floats,
) -> Floats:
    result = np.empty((WINDOW_HOURS, len(RESOLUTION)))
    for hour in range(WINDOW_HOURS):
        normal, other_normal = _normal(position, velocity, hour), _normal(other_position, other_velocity, hour)
        range_squared = speed_squared = opening = along = size = other_size = 0.0
        for axis in range(3):
            offset = position[hour, axis] - other_position[hour, axis]
            motion = velocity[hour, axis] - other_velocity[hour, axis]
            range_squared += offset * offset
            speed_squared += motion * motion
            opening += offset * motion
            along += normal[axis] * other_normal[axis]
            size += normal[axis] ** 2
            other_size += other_normal[axis] ** 2
        result[hour, RANGE_KM] = np.sqrt(range_squared)
        result[hour, RANGE_RATE_M_PER_S] = 1000 * opening / np.sqrt(range_squared + 1e-12)
        result[hour, SPEED_M_PER_S] = 1000 * np.sqrt(speed_squared)
        cosine = np.minimum(np.maximum(along / np.sqrt(size * other_size), -1.0), 1.0)
        result[hour, PLANE_ANGLE_DEG] = np.degrees(np.arccos(cosine))
        # Clohessy-Wiltshire: each km of height makes an object fall behind at 1.5 times the mean motion.
        rad_per_day = SECONDS_PER_DAY * np.sqrt(MU_KM3_PER_S2 / ((sma_km[hour] + other_sma_km[hour]) / 2) ** 3)
        result[hour, DRIFT_KM_PER_DAY] = 1.5 * rad_per_day * abs(sma_km[hour] - other_sma_km[hour])
    return result


def pair_window(first: Records, second: Records, end_day: float) -> PairWindow | None:  # (sets,) of ORBIT each
    return window_between(path_of(first, end_day), path_of(second, end_day))


def window_between(first: Path | None, second: Path | None) -> PairWindow | None:
    """None if at no hour both objects have a set and a position."""
    if first is None or second is None:
        return None
    values = _kinematics(*first[:3], *second[:3])
    placed = np.isfinite(values.sum(axis=1))
    known = placed & first.has_set & second.has_set
    if not known.any():
        return None
    if not placed.all():
        # An hour with no position repeats the last that had one, so that it shows no change.
        values = values[np.maximum.accumulate(np.where(placed, np.arange(WINDOW_HOURS), placed.argmax()))]
    return PairWindow(values, known)


@dataclass(frozen=True, slots=True)
class Channels:
    """Which kinematics a model reads, and on what scale. The paper's are the three rates, not compressed."""

    columns: tuple[int, ...]
    compressed: bool
    mean: Floats  # (columns,), over the training windows
    deviation: Floats

    def __call__(self, kinematics: Floats) -> Float32s:  # (..., 5) -> (..., columns)
        values = np.arcsinh(kinematics / RESOLUTION) if self.compressed else kinematics
        return ((values[..., self.columns] - self.mean) / self.deviation).astype(np.float32, order="C")
