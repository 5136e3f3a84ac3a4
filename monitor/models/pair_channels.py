"""From two objects' sets to the window that PairWatch reads."""

from dataclasses import dataclass

import numpy as np

from monitor.arrays import Bools, Floats, Records, kernel
from monitor.models.lanes import Float32s
from monitor.orbits.mean import MU_KM3_PER_S2
from monitor.orbits.propagation import window_states

WINDOW_HOURS = 336
RANGE_KM, RANGE_RATE_M_PER_S, SPEED_M_PER_S, PLANE_ANGLE_DEG, DRIFT_KM_PER_DAY = range(5)
# About what element sets can resolve. Compressed channels are linear below these and logarithmic above.
RESOLUTION = np.array([1.0, 1.0, 1.0, 0.01, 5.0])
SECONDS_PER_DAY = 86_400

States = tuple[Floats, Floats]  # position (km) and velocity (km/s), (hours, 3) each


@dataclass(frozen=True, slots=True)
class PairWindow:
    kinematics: Floats  # (WINDOW_HOURS, 5), finite
    known: Bools  # (WINDOW_HOURS,): the hours that are evidence


def window_days(end_day: float) -> Floats:
    return end_day + np.arange(1 - WINDOW_HOURS, 1) / 24


@kernel
def _sma_km(orbits: Records, day: float) -> float:
    """From the set that `window_states` uses."""
    used = 0
    for index in range(len(orbits)):
        epoch_day, used_day = orbits[index].epoch_day, orbits[used].epoch_day
        if used_day <= epoch_day <= day or (used_day > day and epoch_day < used_day):
            used = index
    return orbits[used].sma_km + orbits[used].sma_km_per_day * (day - orbits[used].epoch_day)


@kernel
def _normal(states: States, hour: int) -> tuple[float, float, float]:
    (x, y, z), (u, v, w) = states[0][hour], states[1][hour]
    return y * w - z * v, z * u - x * w, x * v - y * u


@kernel
def _kinematics(first: Records, second: Records, first_states: States, second_states: States, days: Floats) -> Floats:
    result = np.empty((len(days), len(RESOLUTION)))
    for hour in range(len(days)):
        normal, other_normal = _normal(first_states, hour), _normal(second_states, hour)
        range_squared = speed_squared = opening = along = size = other_size = 0.0
        for axis in range(3):
            offset = first_states[0][hour, axis] - second_states[0][hour, axis]
            motion = first_states[1][hour, axis] - second_states[1][hour, axis]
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
        sma_km, other_sma_km = _sma_km(first, days[hour]), _sma_km(second, days[hour])
        rad_per_day = SECONDS_PER_DAY * np.sqrt(MU_KM3_PER_S2 / ((sma_km + other_sma_km) / 2) ** 3)
        result[hour, DRIFT_KM_PER_DAY] = 1.5 * rad_per_day * abs(sma_km - other_sma_km)
    return result


def pair_window(first: Records, second: Records, end_day: float) -> PairWindow | None:  # (sets,) of ORBIT each
    """The hours up to `end_day`, or None if at none of them both objects have a set and a position."""
    if not len(first) or not len(second):
        return None
    days = window_days(end_day)
    values = _kinematics(first, second, window_states(first, days), window_states(second, days), days)
    placed = np.isfinite(values.sum(axis=1))
    # A set's epoch can lie days ahead of its arrival; the window's last hour is evidence even then.
    known = placed & (days >= min(end_day, max(first["epoch_day"].min(), second["epoch_day"].min())))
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
