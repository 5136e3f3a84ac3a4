"""From a pair's course to the window that PairWatch's verdict reads. No name, number or owner enters it."""

import math

import numpy as np

from monitor.arrays import Record, Records, brief_kernel, kernel
from monitor.models.hourly_channels import Float32s
from monitor.orbits.mean import HIGH_ORBIT_KM, TWO_PI, speed_m_per_s
from monitor.pairs.course import AGES_DAYS, POINTS, leap_km
from schemas.times import SECONDS_PER_DAY

CHANNELS, CONTEXT = 15, 7
FORECAST_DAYS = 3.0
OLD_DAYS = 2000.0  # taken for the age of an object whose launch no one knows

SETTING = np.dtype(
    [
        ("sma_km", "f8"),
        ("eccentricity", "f8"),
        ("crowd", "f8"),  # as in Rivals
        ("launch_age_days", "f8"),  # these three as in Relation
        ("launch", "?"),
        ("in_constellation", "u1", 2),
    ],
    align=True,
)


@kernel
def drift_per_km(sma_km: float) -> float:
    """Clohessy-Wiltshire: each km of height makes an object fall behind at 1.5 times the mean motion, in km a day."""
    return 1.5 * speed_m_per_s(sma_km) / 1000 / sma_km * SECONDS_PER_DAY


@kernel
def least_separation_km(point: Record) -> float:
    """Between the centers of the two loops, from a day before this point to the end of the forecast."""
    least_km, before_km = math.inf, math.nan
    for step in range(5):
        days = step * (FORECAST_DAYS + 1) / 4 - 1
        ahead_km = point.ahead_km + (point.drift_km_per_day + point.drift_km_per_day2 * days / 2) * days
        least_km, before_km = min(least_km, 0.0 if ahead_km * before_km < 0 else abs(ahead_km)), ahead_km
    return math.hypot(least_km, point.above_km)


@kernel
def _compressed(value: float, resolution: float) -> float:
    """Linear below about what element sets resolve, and logarithmic above."""
    return math.copysign(math.log1p(abs(value) / resolution), value) / 3


@brief_kernel
def fill_windows(courses: Records, settings: Records, windows: Float32s, contexts: Float32s) -> None:
    """From (n, POINTS) and (n,), into zeroed (n, POINTS, CHANNELS) and (n, CONTEXT). The two objects' order is lost."""
    for i in range(len(courses)):
        course, setting = courses[i], settings[i]
        per_km, lead, moved = drift_per_km(setting.sma_km), 0.0, 0.0
        for point in course:
            lead += point.ahead_km / (abs(point.ahead_km) + 10)
            moved += abs(point.rise_km[1]) + point.turn_km[1] - abs(point.rise_km[0]) - point.turn_km[0]
        sign, mover = math.copysign(1.0, lead), int(moved > 0)
        for index in range(POINTS):
            point, last, token = course[index], course[max(index - 1, 0)], windows[i, index]
            if not point.known:
                continue
            closing = -math.copysign(1.0, point.ahead_km) * point.drift_km_per_day
            token[0] = 1.0
            token[1] = _compressed(sign * point.ahead_km, 1.0)
            token[2] = _compressed(sign * point.drift_km_per_day, 2.0)
            token[3] = _compressed(sign * point.drift_km_per_day2, 1.0)
            token[4] = _compressed(closing / (abs(point.ahead_km) + 2), 0.1)
            token[5] = _compressed(least_separation_km(point), 0.5)
            token[6] = _compressed(point.swing_km, 0.3)
            token[7] = _compressed(point.plane_km, 0.5)
            token[8] = _compressed(max(point.set_age_days[0], point.set_age_days[1]), 0.5)
            if index == 0 or not last.known:
                continue
            days = AGES_DAYS[index - 1] - AGES_DAYS[index]
            change = point.drift_km_per_day - last.drift_km_per_day - last.drift_km_per_day2 * days
            token[9] = _compressed(sign * change, 2.0)
            token[10] = _compressed(leap_km(last, point, days, TWO_PI * setting.sma_km), 2.0)
            for place, side in enumerate((mover, 1 - mover)):
                token[11 + place] = _compressed(sign * (1 - 2 * side) * point.rise_km[side] * per_km, 2.0)
                token[13 + place] = _compressed(point.turn_km[side], 0.5)
        age_days = setting.launch_age_days if setting.launch_age_days < OLD_DAYS else OLD_DAYS
        context, youth = contexts[i], _compressed(OLD_DAYS, 30.0) - _compressed(age_days, 30.0)
        context[0], context[1] = setting.sma_km > HIGH_ORBIT_KM, _compressed(setting.eccentricity, 0.02)
        context[2], context[3] = _compressed(setting.crowd, 1.0), youth
        context[4], context[5] = setting.launch, setting.launch * youth
        context[6] = (setting.in_constellation[0] + setting.in_constellation[1]) / 2


def verdict_inputs(courses: Records, settings: Records) -> tuple[Float32s, Float32s]:
    """The windows, whose first channel says whether a token is known, and their contexts."""
    windows = np.zeros((len(courses), POINTS, CHANNELS), np.float32)
    contexts = np.zeros((len(courses), CONTEXT), np.float32)
    fill_windows(courses, settings, windows, contexts)
    return windows, contexts
