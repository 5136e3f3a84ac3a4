"""An episode's size, time and clarity, from all the points that it has so far."""

import math

import numpy as np

from monitor.arrays import Floats, Record, kernel
from monitor.burns.probes import HEIGHT, LONG_SWEEP, RAMP, SHORT_SWEEP, SMALLEST_CHANGE_KM, part_sigmas, sigmas
from monitor.burns.trail import (
    COLUMNS,
    FALL_ROOM,
    RISE_ROOM,
    SWEEP,
    beyond_drag_km,
    day_of,
    level_of,
    settled_level,
    swept_height_km,
)
from monitor.catalog.records import ALONG_TRACK, ECC_X, ECC_Y, INCLINATION, NODE, SMA
from monitor.orbits.mean import speed_m_per_s

# A step in a trail, while it is followed. Points count as in the trail.
EPISODE = np.dtype(
    [
        ("anchor", "i8"),  # the last point before it
        ("plateau", "i8"),  # the first point since the last move
        ("anchor_day", "f8"),
        ("first_move_day", "f8"),
        ("main_move_day", "f8"),  # of the last move that was more than a trim
        ("largest_move_km", "f8"),
        # As they were at the anchor:
        ("base", "f8", COLUMNS),
        ("base_swept_km", "f8"),
        ("inclination_rad", "f8"),
        ("noise_km", "f8", 6),
        ("has_base_phase", "?"),
        ("is_open", "?"),
        ("is_faint", "?"),  # no single set showed it
    ],
    align=True,
)

MODEL_ERROR_SHARE = 0.1  # of a delta-v, for a burn that was not the cheapest way to make its change
SIZING_SCALE = 0.4  # once there is a burn, a part this much smaller than could show one alone adds to its size
SHAPE_COUNTS_FROM_SIGMAS = 4.0
LARGEST_FIT_LAG_KM = 0.05
LONGEST_FIT_LAG_DAYS = 4.0
SHORTEST_SWEEP_DAYS = 1.5


@kernel
def _size(burn: Record, track: Record, orbit: Record) -> None:
    """The least delta-v that makes the change, by Gauss's equations. A part lost in its noise counts as none."""
    change, noise = burn.change_km, track.noise_km
    per_km = speed_m_per_s(orbit.sma_km) / orbit.sma_km
    # Height is cheapest to change at perigee, and the plane at apogee.
    per_km *= math.sqrt((1 - orbit.eccentricity) / (1 + orbit.eccentricity))
    in_plane_km, in_plane_noise_km = abs(change[SMA]), noise[SMA]
    shape_km, shape_noise_km = math.hypot(change[ECC_X], change[ECC_Y]), math.hypot(noise[ECC_X], noise[ECC_Y])
    if burn.reshaped and shape_km > in_plane_km + SHAPE_COUNTS_FROM_SIGMAS * shape_noise_km:
        in_plane_km, in_plane_noise_km = shape_km, shape_noise_km
    plane_km = math.hypot(change[INCLINATION], change[NODE]) * burn.turned
    plane_noise_km = math.hypot(noise[INCLINATION], noise[NODE]) * burn.turned
    burn.plane_m_per_s = per_km * plane_km
    burn.delta_v_m_per_s = per_km * math.hypot(in_plane_km / 2, plane_km)
    noise_m_per_s = per_km * math.hypot(in_plane_noise_km / 2, plane_noise_km)
    burn.error_m_per_s = math.hypot(noise_m_per_s, MODEL_ERROR_SHARE * burn.delta_v_m_per_s)
    burn.surprise = burn.delta_v_m_per_s / burn.habit_m_per_s if burn.habit_m_per_s > 0 else math.inf


@kernel
def _bracket(burn: Record, episode: Record, last_move_day: float, met_day: float) -> None:
    """`met_day` is when the old and the new orbit had the same phase: the middle of the thrust, or NaN.

    Fits that span several days smear an impulse over as many sets, and the phase tells that from slow thrust.
    """
    before_day, after_day = (
        min(episode.anchor_day, episode.first_move_day),
        max(episode.anchor_day, episode.first_move_day),
    )
    burn.start_day, burn.end_day = before_day, max(after_day, last_move_day)
    if met_day < before_day:
        burn.start_day, burn.end_day = max(2 * met_day - after_day, before_day - LONGEST_FIT_LAG_DAYS), after_day
    elif met_day >= before_day:
        burn.end_day = min(max(2 * met_day - before_day, after_day), burn.end_day)


@kernel
def _height_sigmas_with_phase(
    height: float, swept_km_days: float, trail: Record, episode: Record, smallest_km: float, change: Floats
) -> float:
    """Weigh in the height that the phase shows since the step. A fit that only caught up, or slipped, shows none."""
    since = max(min(episode.plateau, episode.anchor + 2) if episode.is_faint else episode.plateau, trail.first)
    has_phase = day_of(trail, trail.last) - day_of(trail, since) > SHORTEST_SWEEP_DAYS
    swept_km = swept_height_km(trail, since, trail.last) - episode.base_swept_km if has_phase else 0.0
    if episode.is_faint:
        excess_km = beyond_drag_km(change[SMA], change[FALL_ROOM], change[RISE_ROOM])
        height = sigmas(excess_km, trail.probe_noise_km[RAMP], smallest_km)
        excess_km = beyond_drag_km(swept_km, change[FALL_ROOM], change[RISE_ROOM])
        swept = sigmas(excess_km, trail.probe_noise_km[LONG_SWEEP], smallest_km)
        if swept > height and swept_km * swept_km_days > 0:
            height, change[SMA] = swept, change[SMA] if change[SMA] / swept_km > 1 else swept_km
    can_tell = has_phase and episode.has_base_phase and abs(change[SMA]) < LARGEST_FIT_LAG_KM
    differs = abs(change[SMA] - swept_km) > 2 * trail.probe_noise_km[SHORT_SWEEP] and swept_km / change[SMA] < 0.4
    return 0.0 if can_tell and differs else height


@kernel
def measure(
    track: Record, trail: Record, episode: Record, burn: Record, new: Record, limits: Record, change: Floats
) -> None:
    """Fill in the burn. Leaves the change since the anchor in `change`."""
    plateau, last_day = max(episode.plateau, trail.first), day_of(trail, trail.last)
    for column in range(COLUMNS):
        change[column] = settled_level(trail, plateau, trail.last, column) - episode.base[column]
    for column in (FALL_ROOM, RISE_ROOM):  # drag had only until the plateau to do it
        change[column] = level_of(trail, plateau, column) - episode.base[column]
    swept_km_days = level_of(trail, trail.last, SWEEP) - episode.base[SWEEP]
    swept_km_days -= episode.base_swept_km * (last_day - episode.anchor_day)

    gap_days, scale = episode.first_move_day - episode.anchor_day, limits.smallest_scale
    height, shape, plane = part_sigmas(change, track, gap_days, scale)
    smallest_km = SMALLEST_CHANGE_KM[track.regime, HEIGHT] * scale
    height = _height_sigmas_with_phase(height, swept_km_days, trail, episode, smallest_km, change)
    burn.clarity_sigmas = max(height, shape, plane)
    burn.reshaped = shape > limits.confirm_sigmas
    burn.turned = plane > limits.confirm_sigmas or (
        part_sigmas(change, track, gap_days, SIZING_SCALE * scale)[2] > limits.report_sigmas
    )

    drift_per_day = 1.5 * new.mean_anomaly_rad_per_day  # km along the track for each km of height
    for element in range(ALONG_TRACK):
        burn.change_km[element] = change[element]
    burn.change_km[ALONG_TRACK] = -drift_per_day * swept_km_days
    burn.inclination_change_rad = new.inclination_rad - episode.inclination_rad
    _size(burn, track, new)
    phase_wraps = drift_per_day * abs(change[SMA]) * gap_days > 2 * new.sma_km
    is_datable = height > limits.confirm_sigmas and not (burn.turned or phase_wraps)
    _bracket(burn, episode, day_of(trail, plateau), last_day - swept_km_days / change[SMA] if is_datable else math.nan)
