"""A pair's course: its relative orbit at set times in the last eight weeks, each as the sets of that time showed it."""

import numpy as np

from monitor.arrays import Bool, Ints, Record, Records, kernel
from monitor.catalog.records import WINDOW_SETS
from monitor.pairs.motion.relative import distance, pose_at, range_scale, relative, relative_at, sma_km_at

# Oldest first. A low object's window holds three or four weeks; the older points serve sets that come seldom.
AGES_DAYS = np.array([56, 48, 41, 35, 30, 26, 22, 19, 16, 14, 12, 10, 8.5, 7, 6, 5, 4, 3.25, 2.5, 2, 1.5, 1, 0.5, 0])
POINTS = len(AGES_DAYS)
LEAST_HOP_KM, LEAST_HOP_SHARE = 25.0, 0.1
FIT_LAG_DAYS = 2.0  # a set can go on showing the old orbit for this long after a burn

COURSE_POINT = np.dtype(
    [
        ("ahead_km", "f4"),  # these six as in Relative
        ("above_km", "f4"),
        ("drift_km_per_day", "f4"),
        ("drift_km_per_day2", "f4"),
        ("swing_km", "f4"),
        ("plane_km", "f4"),
        ("set_age_days", "f4", 2),  # the rest for each of the two objects
        ("rise_km", "f4", 2),  # its height, less what its set at the last point foretold
        ("turn_km", "f4", 2),  # likewise its plane
        ("known", "?"),  # both had a set by then
    ]
)


@kernel
def _is_borne_out(track: Record, window: Records, number: int) -> bool:
    """A hop out and back looks like a bad set, but it leaves the object somewhere else along its orbit."""
    before, after, oldest = number, number, max(track.sets - WINDOW_SETS, 0)
    while before >= oldest and window[before % WINDOW_SETS].disproved:
        before -= 1
    while after < track.sets and window[after % WINDOW_SETS].disproved:
        after += 1
    if before < oldest or after == track.sets:
        return False
    earlier, doubted, later = window[before % WINDOW_SETS], window[number % WINDOW_SETS], window[after % WINDOW_SETS]
    hop, moved = relative_at(earlier, doubted, doubted.epoch_day), relative_at(earlier, later, later.epoch_day)
    hop_km = abs(hop.drift_km_per_day) * (later.epoch_day - earlier.epoch_day)
    return abs(moved.ahead_km) > max(LEAST_HOP_KM * range_scale(moved.sma_km), LEAST_HOP_SHARE * hop_km)


@kernel
def set_before(track: Record, window: Records, day: float, newest: int) -> int:
    """The number of the newest good set, up to `newest`, whose epoch is not after the day; -1 if there is none."""
    for number in range(newest, max(track.sets - WINDOW_SETS, 0) - 1, -1):
        orbit = window[number % WINDOW_SETS]
        if orbit.epoch_day <= day and (not orbit.disproved or _is_borne_out(track, window, number)):
            return number
    return -1


@kernel
def trace_course(
    course: Records, row: int, other: int, objects: Records, windows: Records, now_day: float, with_turns: Bool
) -> None:
    """Fill in (POINTS,) of COURSE_POINT, which must be zero. Only PairWatch reads the turns, which are dear."""
    a, b = objects[row].sets - 1, objects[other].sets - 1
    later_poses = pose_at(windows[row, a % WINDOW_SETS], now_day), pose_at(windows[other, b % WINDOW_SETS], now_day)
    for index in range(POINTS - 1, -1, -1):
        day, later_numbers = now_day - AGES_DAYS[index], (a, b)
        if index < POINTS - 1:  # the last point takes the newest sets, even those dated ahead
            a, b = set_before(objects[row], windows[row], day, a), set_before(objects[other], windows[other], day, b)
        if a < 0 or b < 0:
            return
        orbits = windows[row, a % WINDOW_SETS], windows[other, b % WINDOW_SETS]
        poses = pose_at(orbits[0], day), pose_at(orbits[1], day)
        motion, point = relative(poses[0], poses[1]), course[index]
        point.ahead_km, point.above_km, point.swing_km = motion.ahead_km, motion.above_km, motion.swing_km
        point.drift_km_per_day, point.drift_km_per_day2 = motion.drift_km_per_day, motion.drift_km_per_day2
        point.plane_km, point.known = motion.plane_rad * motion.sma_km, True
        for side, number in enumerate((a, b)):
            point.set_age_days[side] = day - orbits[side].epoch_day
            if number != later_numbers[side]:
                later, later_day, found = course[index + 1], now_day - AGES_DAYS[index + 1], later_poses[side]
                later.rise_km[side] = found.sma_km - sma_km_at(orbits[side], later_day)
                if with_turns:
                    later.turn_km[side] = distance(found.normal, pose_at(orbits[side], later_day).normal) * found.sma_km
        later_poses = poses


@kernel
def trace_courses(pairs: Ints, objects: Records, windows: Records, now_day: float, courses: Records) -> None:
    for i in range(len(pairs)):
        trace_course(courses[i], pairs[i, 0], pairs[i, 1], objects, windows, now_day, np.bool_(True))


@kernel
def leap_km(earlier: Record, later: Record, days: float, lap_km: float) -> float:
    """How far a point of a course lies from anywhere that one burn since the sets of the last could have put it."""
    foretold_km = earlier.ahead_km + (earlier.drift_km_per_day + earlier.drift_km_per_day2 * days / 2) * days
    off_km = (later.ahead_km - foretold_km + lap_km / 2) % lap_km - lap_km / 2
    change = later.drift_km_per_day - earlier.drift_km_per_day - earlier.drift_km_per_day2 * days
    possible_km = change * (days + max(earlier.set_age_days[0], earlier.set_age_days[1]) + FIT_LAG_DAYS)
    return max(off_km - max(possible_km, 0.0), min(possible_km, 0.0) - off_km, 0.0)
