"""From two objects' sets to the window that PairWatch reads."""

from dataclasses import dataclass

import numpy as np

from monitor.arrays import Bools, Floats, Records, kernel
from monitor.models.lanes import Float32s
from monitor.orbits.propagation import window_states

WINDOW_HOURS = 336
RANGE_KM, RANGE_RATE_M_PER_S, SPEED_M_PER_S, PLANE_ANGLE_DEG = range(4)
# About what element sets can resolve. Compressed channels are linear below these and logarithmic above.
RESOLUTION = np.array([1.0, 1.0, 1.0, 0.01])

States = tuple[Floats, Floats]  # position (km) and velocity (km/s), (hours, 3) each


@dataclass(frozen=True, slots=True)
class PairWindow:
    kinematics: Floats  # (WINDOW_HOURS, 4), finite
    known: Bools  # (WINDOW_HOURS,): the hours that are evidence


def window_days(end_day: float) -> Floats:
    return end_day + np.arange(1 - WINDOW_HOURS, 1) / 24


@kernel
def kinematics(first: States, second: States) -> Floats:  # (hours, 4)
    """Range, range rate, relative speed and the angle between the planes; NaN where either state is."""
    result = np.empty((len(first[0]), 4))
    for hour in range(len(result)):
        range_squared = speed_squared = closing = along = first_squared = second_squared = 0.0
        for x, y, z in ((0, 1, 2), (1, 2, 0), (2, 0, 1)):
            offset, motion = first[0][hour, x] - second[0][hour, x], first[1][hour, x] - second[1][hour, x]
            range_squared += offset * offset
            speed_squared += motion * motion
            closing += offset * motion
            first_normal = first[0][hour, y] * first[1][hour, z] - first[0][hour, z] * first[1][hour, y]
            second_normal = second[0][hour, y] * second[1][hour, z] - second[0][hour, z] * second[1][hour, y]
            along += first_normal * second_normal
            first_squared += first_normal * first_normal
            second_squared += second_normal * second_normal
        result[hour, RANGE_KM] = np.sqrt(range_squared)
        result[hour, RANGE_RATE_M_PER_S] = 1000 * closing / np.sqrt(range_squared + 1e-12)
        result[hour, SPEED_M_PER_S] = 1000 * np.sqrt(speed_squared)
        cosine = np.minimum(np.maximum(along / np.sqrt(first_squared * second_squared), -1.0), 1.0)
        result[hour, PLANE_ANGLE_DEG] = np.degrees(np.arccos(cosine))
    return result


def pair_window(first: Records, second: Records, end_day: float) -> PairWindow | None:  # (sets,) of ORBIT each
    """The hours up to `end_day`, or None if at none of them both objects have a set and a position."""
    if not len(first) or not len(second):
        return None
    days = window_days(end_day)
    values = kinematics(window_states(first, days), window_states(second, days))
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
    """Which kinematics a model reads, and on what scale. The paper's leave range out and are not compressed."""

    columns: tuple[int, ...]
    compressed: bool
    mean: Floats  # (columns,), over the training windows
    deviation: Floats

    def __call__(self, kinematics: Floats) -> Float32s:  # (..., 4) -> (..., columns)
        values = np.arcsinh(kinematics / RESOLUTION) if self.compressed else kinematics
        return ((values[..., self.columns] - self.mean) / self.deviation).astype(np.float32, order="C")
