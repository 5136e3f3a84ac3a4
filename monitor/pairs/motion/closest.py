"""The closest approach of two orbits in a span of time, found between the samples."""

import math
from typing import NamedTuple

from monitor.arrays import Record, brief_kernel, inner_kernel, kernel
from monitor.orbits.mean import TWO_PI, speed_m_per_s, wrapped_rad
from monitor.pairs.motion.relative import Pose, Relative, Vector, dot, mixed, pose_at
from schemas.times import SECONDS_PER_DAY

SAMPLES_PER_REVOLUTION = 8  # the squared range has at most two minima in one
ROUND_ECCENTRICITY = 0.1
NEWTON_STEPS = 6
CLOSE_ENOUGH_KM = 0.02
APSE_TURN_RAD = 0.1  # how far the perigees of two like orbits may turn against each other in a week


class Approach(NamedTuple):
    range_km: float
    day: float
    speed_m_per_s: float


@kernel
def _rad_per_day(pose: Pose) -> float:
    return pose.latitude_rad_per_day + pose.node_rad_per_day * pose.normal[2]


@inner_kernel
def _state(pose: Pose, days: float) -> tuple[Vector, Vector, Vector]:
    """Position, velocity and acceleration in km and days, within a revolution of the pose."""
    rate, e = _rad_per_day(pose), pose.eccentricity
    mean = wrapped_rad(pose.mean_anomaly_rad + rate * days)
    eccentric = mean if e < 0.5 else math.copysign(math.pi, mean)
    sin_e = cos_e = 0.0
    for _ in range(20):
        sin_e, cos_e = math.sin(eccentric), math.cos(eccentric)
        step = (mean - eccentric + e * sin_e) / (1 - e * cos_e)
        eccentric += step
        if abs(step) < 0.003:
            kept = 1 - step * step / 2
            sin_e, cos_e = sin_e * kept + cos_e * step, cos_e * kept - sin_e * step
            break
    major_km, minor_km, nearness = pose.sma_km, pose.sma_km * math.sqrt(1 - e * e), 1 / (1 - e * cos_e)
    position = mixed(pose.perigee, major_km * (cos_e - e), pose.latus, minor_km * sin_e)
    velocity = mixed(pose.perigee, -major_km * sin_e * rate * nearness, pose.latus, minor_km * cos_e * rate * nearness)
    return position, velocity, mixed(position, -rate * rate * nearness**3, position, 0.0)


@kernel
def _separation(first: Pose, second: Pose, days: float) -> tuple[float, float, float, float]:
    """The squared range, half its first and second derivatives, and the squared relative speed."""
    a, b = _state(first, days), _state(second, days)
    position, velocity = mixed(b[0], 1.0, a[0], -1.0), mixed(b[1], 1.0, a[1], -1.0)
    speed2 = dot(velocity, velocity)
    bend = speed2 + dot(position, mixed(b[2], 1.0, a[2], -1.0))
    return dot(position, position), dot(position, velocity), bend, speed2


@kernel
def _in_revolution(first_orbit: Record, second_orbit: Record, day: float, start_day: float, end_day: float) -> Approach:
    """The closest approach in the revolution around `day`, shifted to lie within the span where it can."""
    period = TWO_PI / max(first_orbit.mean_anomaly_rad_per_day, second_orbit.mean_anomaly_rad_per_day)
    half = min(period, end_day - start_day) / 2
    day = min(max(day, start_day + half), end_day - half)
    first, second = pose_at(first_orbit, day), pose_at(second_orbit, day)
    # An eccentric orbit passes perigee in a small part of its period.
    samples = int(SAMPLES_PER_REVOLUTION * (1 + 4 * max(first.eccentricity, second.eccentricity)))
    least, slope, _, speed2 = _separation(first, second, -half)
    when = -half
    for sample in range(1, samples + 1 if half > 0 else 0):
        high = half * (2 * sample / samples - 1)
        low, slope_before = high - 2 * half / samples, slope
        range2, slope, _, sample_speed2 = _separation(first, second, high)
        if range2 < least:
            least, when, speed2 = range2, high, sample_speed2
        if slope_before < 0 <= slope:
            days = low + (high - low) * slope_before / (slope_before - slope)
            for _ in range(NEWTON_STEPS):
                range2, rising, bend, sample_speed2 = _separation(first, second, days)
                if range2 < least:
                    least, when, speed2 = range2, days, sample_speed2
                if bend > 0 and rising * rising < 2 * CLOSE_ENOUGH_KM * math.sqrt(range2) * bend:
                    break
                low, high = (days, high) if rising < 0 else (low, days)
                days = days - rising / bend if bend > 0 and low < days - rising / bend < high else (low + high) / 2
    return Approach(math.sqrt(least), day + when, math.sqrt(speed2) * 1000 / SECONDS_PER_DAY)


@kernel
def ahead_km_after(motion: Relative, days: float) -> float:
    return motion.ahead_km + (motion.drift_km_per_day + motion.drift_km_per_day2 * days / 2) * days


@kernel
def days_until_ahead(motion: Relative, ahead_km: float, span_days: float) -> float:
    """When, within the span, the second object is first this far ahead, or else comes nearest to being so."""
    gap, drift, bend = motion.ahead_km - ahead_km, motion.drift_km_per_day, motion.drift_km_per_day2
    root = math.sqrt(drift * drift - 2 * bend * gap) if drift * drift >= 2 * bend * gap else math.nan
    stable = -(drift + math.copysign(root, drift))
    for days in (2 * gap / stable, stable / bend):
        if 0 <= days <= span_days:
            return days
    best = 0.0
    for days in (span_days, -drift / bend):
        nearer = abs(ahead_km_after(motion, days) - ahead_km) < abs(ahead_km_after(motion, best) - ahead_km)
        if 0 <= days <= span_days and nearer:
            best = days
    return best


@kernel
def _toward_next_lap(motion: Relative, span_days: float) -> Relative:
    """One that draws away so fast that it will come around from behind counts as being behind."""
    lap_km = math.copysign(TWO_PI * motion.sma_km, motion.ahead_km)
    if (motion.ahead_km + ahead_km_after(motion, span_days)) / lap_km < 1:
        return motion
    return Relative(motion.ahead_km - lap_km, *motion[1:])


@kernel
def least_possible_km(motion: Relative, span_days: float) -> float:
    """A cheap bound from below on the closest approach within the span."""
    motion = _toward_next_lap(motion, span_days)
    ahead_km = abs(ahead_km_after(motion, days_until_ahead(motion, 0.0, span_days)))
    # At apogee an eccentric orbit is slow, and the same lead in time is a shorter way.
    along_rad = min(max(ahead_km * (1 - motion.eccentricity) - 2.1 * motion.swing_km, 0.0) / motion.sma_km, math.pi)
    # Where the planes differ, the two are nearer at the top of their paths than where the paths cross.
    along_km = 2 * motion.sma_km * math.sin(along_rad / 2) * math.cos(motion.plane_rad / 2)
    return 0.97 * along_km


@kernel
def least_possible_m_per_s(motion: Relative, range_km: float) -> float:
    """A cheap bound from below on the speed of any pass within this range: orbits of unlike shape cannot meet slowly.

    From e = v x (r x v) / mu - r / |r|, two states differ in e by at most 2 dv / sqrt(mu / a) + 3 dr / r.
    """
    smallest_sma_km = motion.sma_km - abs(motion.above_km) / 2
    slack = (motion.plane_rad + APSE_TURN_RAD) * motion.eccentricity
    slack += 3 * range_km / (smallest_sma_km * (1 - motion.eccentricity))
    return (motion.swing_km / motion.sma_km - slack) * speed_m_per_s(smallest_sma_km + abs(motion.above_km)) / 2


@brief_kernel
def closest_approach(first: Record, second: Record, motion: Relative, start_day: float, end_day: float) -> Approach:
    """`motion` is that at `start_day`. In round orbits, only the revolutions where they draw level are searched."""
    span_days = end_day - start_day
    motion = _toward_next_lap(motion, span_days)
    level_days = days_until_ahead(motion, 0.0, span_days)
    best = _in_revolution(first, second, start_day + level_days, start_day, end_day)
    half_period = math.pi / first.mean_anomaly_rad_per_day
    if motion.eccentricity > ROUND_ECCENTRICITY:
        for revolution in range(int(span_days / (2 * half_period)) + 1):
            found = _in_revolution(first, second, start_day + (2 * revolution + 1) * half_period, start_day, end_day)
            best = found if found.range_km < best.range_km else best
        return best
    # Unequal eccentricities make one loop around the other, and the loop's ends come nearer than its middle.
    loop_km = 2 * math.sqrt(max(motion.swing_km**2 - motion.above_km**2, 0.0))
    searched_days = level_days
    for share in (-1.0, -0.5, 0.5, 1.0):
        days = days_until_ahead(motion, share * loop_km, span_days)
        moved_km = abs(ahead_km_after(motion, days) - ahead_km_after(motion, level_days))
        if moved_km > 0.1 * best.range_km and min(abs(days - level_days), abs(days - searched_days)) > half_period:
            searched_days = days
            found = _in_revolution(first, second, start_day + days, start_day, end_day)
            best = found if found.range_km < best.range_km else best
    return best
