"""Climbs, descents and slow turns: one-sided CUSUM tests (Page, 1954) on the height and the inclination.

Each sum gathers the change that nature does not explain, and falls back to zero while there is none. It reads the
median of the last three sets, so one bad set does not count.
"""

import numpy as np

from monitor.activity.facts import Activity, Stage
from monitor.activity.tuning import (
    LOW_ORBIT_KM,
    NATURAL_KM_PER_DAY,
    PAUSE_DAYS,
    PROGRESS_KM,
    RUN_KM,
    TRANSFER_KM,
    UPKEEP_KM,
)
from monitor.arrays import Record, kernel
from monitor.burns.sums import median_of_three
from monitor.burns.tuning import WINDOW_DAYS
from monitor.catalog.weather import MOST_DRAG, is_reentering, natural_fall_km_per_day
from monitor.orbits.mean import LEO

DAY, SMA_KM, ECCENTRICITY, INCLINATION = range(4)
RISE, FALL, TILT_UP, TILT_DOWN = range(4)  # opposite sides differ in the last bit

RUN = np.dtype(
    [
        ("recent", "f8", (3, 4)),  # a ring of the last sets
        ("level", "f8", 4),  # their median
        ("sum_km", "f8", 4),  # by side, like the next four
        ("peak_km", "f8", 4),
        ("mark_km", "f8", 4),  # at the last progress
        ("origin", "f8", (4, 4)),  # the level when the sum was last zero
        ("shown_day", "f8", 4),
        ("fall_km_per_day", "f8"),
        ("sets", "i8"),
        ("side", "i8"),  # that leads
    ],
    align=True,
)


@kernel
def clear_sum(run: Record, side: int) -> None:
    run.sum_km[side] = run.peak_km[side] = run.mark_km[side] = run.shown_day[side] = 0.0
    for part in range(4):
        run.origin[side, part] = run.level[part]


@kernel
def _add_set(run: Record, orbit: Record, regime: int, drag_factor: float) -> None:
    newest = run.recent[run.sets % 3]
    newest[DAY], newest[SMA_KM] = orbit.epoch_day, orbit.sma_km
    newest[ECCENTRICITY], newest[INCLINATION] = orbit.eccentricity, orbit.inclination_rad
    run.sets += 1
    if run.sets < 3:
        for part in range(4):
            run.level[part] = run.recent[0, part]
        for side in range(4):
            clear_sum(run, side)
        return
    day, sma_km, inclination_rad = run.level[DAY], run.level[SMA_KM], run.level[INCLINATION]
    for part in range(4):
        run.level[part] = median_of_three(run.recent[0, part], run.recent[1, part], run.recent[2, part])
    days, risen_km = run.level[DAY] - day, run.level[SMA_KM] - sma_km
    # Higher up, the Sun and the Moon turn planes faster than thrusters do.
    tilted_km = (run.level[INCLINATION] - inclination_rad) * sma_km if regime == LEO else 0.0
    fall_km_per_day = natural_fall_km_per_day(orbit)
    drag_km = MOST_DRAG * max(drag_factor, 1.0) * max(fall_km_per_day, run.fall_km_per_day) * days
    run.fall_km_per_day = fall_km_per_day
    is_falling_in = regime == LEO and is_reentering(run.level[SMA_KM], sma_km, run.level[ECCENTRICITY])
    fallen_km = 0.0 if is_falling_in else -risen_km - drag_km
    for side, change_km in enumerate((risen_km, fallen_km, tilted_km, -tilted_km)):
        run.sum_km[side] += change_km * LOW_ORBIT_KM / max(sma_km, LOW_ORBIT_KM) - NATURAL_KM_PER_DAY * days
        if run.sum_km[side] <= 0 or (run.sets == 3 and risen_km < TRANSFER_KM):
            clear_sum(run, side)
        elif run.shown_day[side] == 0:
            run.shown_day[side] = run.level[DAY]


@kernel
def _begin(run: Record, course: Record, side: int) -> None:
    run.side, origin = side, run.origin[side]
    course.stage, course.activity, course.in_belt = Stage.PENDING.value, Activity.NONE.value, False
    course.start_day, course.shown_day = origin[DAY], run.shown_day[side]
    course.burn_day = (course.start_day + course.shown_day) / 2
    course.from_sma_km, course.from_eccentricity = origin[SMA_KM], origin[ECCENTRICITY]
    course.from_inclination_rad = origin[INCLINATION]


@kernel
def follow_run(run: Record, course: Record, orbit: Record, regime: int, drag_factor: float) -> None:
    _add_set(run, orbit, regime, drag_factor)
    for side in range(4):
        if course.stage == Stage.IDLE.value and run.sum_km[side] > RUN_KM:
            _begin(run, course, side)
    if course.stage == Stage.IDLE.value:
        return

    course.seen_day, course.inclination_rad, opposite = run.level[DAY], run.level[INCLINATION], run.side ^ 1
    for side in range(4):
        if side == opposite or run.sum_km[side] <= max(run.peak_km[side], RUN_KM):
            continue
        run.peak_km[side] = run.sum_km[side]
        course.sma_km, course.eccentricity = run.level[SMA_KM], run.level[ECCENTRICITY]
        if run.sum_km[side] > run.mark_km[side] + PROGRESS_KM:
            run.mark_km[side], course.end_day = run.sum_km[side], run.level[DAY]

    risen_km = (course.sma_km - course.from_sma_km) * LOW_ORBIT_KM / max(course.from_sma_km, LOW_ORBIT_KM)
    side = RISE if risen_km > 0 else FALL
    if course.activity == Activity.NONE.value and abs(risen_km) > UPKEEP_KM and run.sum_km[side] > UPKEEP_KM / 2:
        run.side, course.stage = side, Stage.UNDER_WAY.value
        course.activity = Activity.CLIMB.value if side == RISE else Activity.DESCENT.value
    turned_back = run.sum_km[run.side ^ 1] > (RUN_KM if course.stage == Stage.PENDING.value else UPKEEP_KM)
    if turned_back or run.level[DAY] > course.end_day + PAUSE_DAYS:
        is_back = abs(run.level[SMA_KM] - course.from_sma_km) < RUN_KM and turned_back
        is_undone = is_back and run.level[DAY] < course.shown_day + WINDOW_DAYS
        course.stage = Stage.UNDONE.value if is_undone else Stage.ENDED.value
        # Burns after its last progress are no part of it.
        course.seen_day = course.seen_day if is_undone else course.end_day
        for side in range(4):
            if is_undone or side != run.side ^ 1:
                clear_sum(run, side)
