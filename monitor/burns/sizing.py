"""A step's size, time and clarity, from all the points that it has so far."""

import math

import numpy as np

from monitor.arrays import Floats, Record, brief_kernel, kernel
from monitor.burns.change_points import part_sigmas
from monitor.burns.dating import best_step
from monitor.burns.sums import (
    COLUMNS,
    FALL_ROOM,
    PHASE,
    RISE_ROOM,
    day_of,
    level_of,
    point_before,
    settled_level,
)
from monitor.burns.tuning import (
    AGREEING_SETS,
    BEYOND_DOUBT,
    MINOR_SHARE,
    MODEL_ERROR_SHARE,
    SHORTEST_GAP_DAYS,
    WINDOW_DAYS,
)
from monitor.catalog.records import ALONG_TRACK, ECC_X, ECC_Y, INCLINATION, LOW_THRUST_MOVES, NODE, SMA
from monitor.orbits.mean import speed_m_per_s

# A step in the sums, while it is followed.
STEP = np.dtype(
    [
        ("before", "i8"),  # the last point before it
        ("plateau", "i8"),  # the first point since the last move
        ("before_day", "f8"),
        ("first_move_day", "f8"),
        ("largest_move_km", "f8"),
        ("peak_km", "f8"),  # its largest clear change in height
        # As they were before it:
        ("base", "f8", COLUMNS),
        ("inclination_rad", "f8"),
        ("is_open", "?"),
        ("is_faint", "?"),  # no single set showed it
    ],
    align=True,
)


@brief_kernel
def least_m_per_s(sma_km: float, eccentricity: float, in_plane_km: float, plane_km: float) -> float:
    """By Gauss's equations. Height is cheapest to change at perigee, and the plane at apogee."""
    per_km = speed_m_per_s(sma_km) / sma_km * math.sqrt((1 - eccentricity) / (1 + eccentricity))
    return per_km * math.hypot(in_plane_km / 2, plane_km)


@kernel
def _size(burn: Record, track: Record, orbit: Record, confirm_sigmas: float) -> None:
    """A part that is lost in its noise counts as none."""
    change, noise = burn.change_km, track.noise_km
    in_plane_km, in_plane_noise_km = abs(change[SMA]), noise[SMA]
    shape_km, shape_noise_km = math.hypot(change[ECC_X], change[ECC_Y]), math.hypot(noise[ECC_X], noise[ECC_Y])
    if burn.reshaped and shape_km > in_plane_km + confirm_sigmas * shape_noise_km:
        in_plane_km, in_plane_noise_km = shape_km, shape_noise_km
    plane_km = math.hypot(change[INCLINATION], change[NODE]) * burn.turned
    plane_noise_km = math.hypot(noise[INCLINATION], noise[NODE]) * burn.turned
    burn.plane_m_per_s = least_m_per_s(orbit.sma_km, orbit.eccentricity, 0.0, plane_km)
    burn.delta_v_m_per_s = least_m_per_s(orbit.sma_km, orbit.eccentricity, in_plane_km, plane_km)
    noise_m_per_s = least_m_per_s(orbit.sma_km, orbit.eccentricity, in_plane_noise_km, plane_noise_km)
    burn.error_m_per_s = math.hypot(noise_m_per_s, MODEL_ERROR_SHARE * burn.delta_v_m_per_s)


@kernel
def _date(burn: Record, sums: Record, step: Record, new: Record, change_km: float) -> float:
    """The sets bracket the burn, and a change in height narrows that. Returns the matched filter's clarity."""
    burn.start_day, shown_day = min(step.before_day, step.first_move_day), max(step.before_day, step.first_move_day)
    burn.end_day = max(shown_day, day_of(sums, max(step.plateau, sums.first)))
    burn.burn_day = (burn.start_day + shown_day) / 2
    gained_rad = 1.5 * new.mean_anomaly_rad_per_day * abs(change_km) * (shown_day - burn.start_day) / new.sma_km
    if (
        change_km == 0
        or gained_rad > math.pi
        or step.before < sums.first
        or (burn.moves >= LOW_THRUST_MOVES and not step.is_faint)
    ):
        return math.inf if change_km else 0.0
    first = point_before(sums, step.before, WINDOW_DAYS)
    day, size_km, clarity = best_step(sums, first, day_of(sums, first), burn.end_day)
    if size_km * change_km <= 0:
        return 0.0
    burn.burn_day, burn.start_day = day, min(burn.start_day, day)
    return clarity


@kernel
def went_and_returned(sums: Record, step: Record, burn: Record, new: Record) -> bool:
    """It is back at its old height, and its phase shows that it was away. Sizes the burn as both legs if so."""
    elapsed_days = day_of(sums, sums.last) - step.before_day
    gained_km_days = level_of(sums, sums.last, PHASE) - step.base[PHASE] - step.base[SMA] * elapsed_days
    if step.peak_km == 0 or gained_km_days / step.peak_km < SHORTEST_GAP_DAYS:
        return False
    burn.delta_v_m_per_s = least_m_per_s(new.sma_km, new.eccentricity, 2 * abs(step.peak_km), 0.0)
    burn.error_m_per_s, burn.excursion_km = MINOR_SHARE * burn.delta_v_m_per_s, step.peak_km
    return True


@kernel
def measure(
    track: Record, sums: Record, step: Record, burn: Record, new: Record, limits: Record, change: Floats
) -> None:
    """Fill in the burn. Leaves the change since the step began in `change`."""
    plateau = max(step.plateau, sums.first)
    for column in range(COLUMNS):
        change[column] = settled_level(sums, plateau, sums.last, column) - step.base[column]
    # While time bears out a turn, the height goes its own way.
    is_settled = sums.last >= plateau + AGREEING_SETS and burn.turned and not burn.is_dated
    if is_settled:
        change[SMA] = burn.change_km[SMA]
    else:
        burn.inclination_change_rad = new.inclination_rad - step.inclination_rad
    for column in (FALL_ROOM, RISE_ROOM):  # drag had only until the plateau to do it
        change[column] = level_of(sums, plateau, column) - step.base[column]

    gap_days, scale = step.first_move_day - step.before_day, limits.smallest_scale
    height, shape, plane = part_sigmas(change, track, gap_days, scale)
    is_datable = height > 1 and not is_settled
    clarity = _date(burn, sums, step, new, change[SMA] if is_datable else 0.0)
    # A fit that only caught up, or slipped, leaves no kink in the phase.
    if clarity < limits.report_sigmas and height < BEYOND_DOUBT * limits.report_sigmas:
        height = 0.0
    elif clarity < math.inf:
        height = max(height, clarity)
    burn.clarity_sigmas = max(height, shape, plane)
    burn.is_dated = height > limits.confirm_sigmas
    burn.reshaped = shape > limits.confirm_sigmas
    # Once there is a burn, a turn too small to show one alone adds to its size.
    burn.turned = (
        plane > limits.confirm_sigmas
        or part_sigmas(change, track, gap_days, MINOR_SHARE * scale)[2] > limits.report_sigmas
    )
    for element in range(ALONG_TRACK):
        burn.change_km[element] = change[element]
    _size(burn, track, new, limits.confirm_sigmas)
