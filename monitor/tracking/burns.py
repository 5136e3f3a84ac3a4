"""Follows a step in a trail from its first set until it is confirmed as a burn or taken back."""

import math

import numpy as np

from monitor.arrays import Floats, Record, Records, kernel
from monitor.tracking.noise import FIRST_GUESS_KM, gap_factor, learn
from monitor.tracking.probes import (
    HEIGHT,
    LONG_SWEEP,
    RAMP,
    SHORT_SWEEP,
    SMALLEST_CHANGE_KM,
    SWEEP_DAYS,
    jump_sigmas,
    part_sigmas,
    sigmas,
    slow_step,
)
from monitor.tracking.records import (
    ALONG_TRACK,
    KEPT_BURNS,
    LOW_THRUST_MOVES,
    SMA,
    WINDOW_SETS,
    BurnStatus,
    Doubt,
    Finding,
)
from monitor.tracking.sizing import bracket_burn, size_burn
from monitor.tracking.trail import (
    COLUMNS,
    FALL_ROOM,
    POINTS,
    RISE_ROOM,
    SWEEP,
    beyond_drag_km,
    day_of,
    extend,
    is_reentering,
    level_of,
    point_before,
    restart,
    settled_level,
    step_km,
    swept_height_km,
)

# The step that is being followed. Points count as in the trail.
EPISODE = np.dtype(
    [
        ("anchor", "i8"),  # the last point before it
        ("plateau", "i8"),  # the first point since the last move
        ("anchor_day", "f8"),
        ("first_move_day", "f8"),
        ("base", "f8", COLUMNS),
        ("base_swept_km", "f8"),
        ("largest_move_km", "f8"),
        ("inclination_rad", "f8"),
        ("noise_km", "f8", 6),  # as it was at the anchor
        ("has_base_phase", "?"),
        ("is_open", "?"),
        ("is_faint", "?"),  # no single set showed it
    ],
    align=True,
)

SETTLED_SETS = 3
SETTLED_DAYS = 1.0
PAUSE_IN_THRUST_DAYS = 4.0
LARGEST_FIT_LAG_KM = 0.05
SETTLED_DAYS_IF_FAINT = 3.0
LONGEST_BAD_RUN = 3  # sets
HABIT_HALF_LIFE_DAYS = 120.0
LARGEST_BURN_M_PER_S = (600.0, 2000.0, 2000.0, 2000.0)  # between two sets, by regime


@kernel
def _size_km(change: Floats) -> float:
    return max(abs(change[0]), math.hypot(change[1], change[2]), math.hypot(change[3], change[4]))


@kernel
def _distance_sigmas(step: Floats, track: Record, days: float) -> float:
    largest = 0.0
    for element in range(6):
        largest = max(largest, abs(step[element]) / (track.noise_km[element] * gap_factor(days, element)))
    return largest


@kernel
def _leaps_along_track(step: Floats, track: Record, new: Record, days: float) -> bool:
    """Farther than any change of height in the gap could carry it, even if the last fit had missed days of it."""
    reach_km = 1.5 * new.mean_anomaly_rad_per_day * (abs(days) + 2) * (2 * abs(step[SMA]) + 1) + 2 * _size_km(step)
    noise_km = track.noise_km[ALONG_TRACK] * gap_factor(days, ALONG_TRACK)
    return abs(step[ALONG_TRACK]) > reach_km + 100 + 20 * noise_km


@kernel
def _drop_bad_sets(track: Record, trail: Record, episode: Record, window: Records, step: Floats, other: Floats) -> bool:
    """If the new set agrees with one before the last move, forget the sets between and measure from that one."""
    new = window[(track.sets - 1) % WINDOW_SETS]
    distance = _distance_sigmas(step, track, new.epoch_day - day_of(trail, trail.last))
    for point in range(max(episode.anchor, trail.last - LONGEST_BAD_RUN, trail.first), episode.plateau):
        number = trail.set_number[point % POINTS]
        if track.sets - number > WINDOW_SETS:
            continue
        step_km(trail, new, window[number % WINDOW_SETS], track.regime, other)
        if _distance_sigmas(other, track, new.epoch_day - day_of(trail, point)) < 0.25 * distance:
            for bad in range(number + 1, track.sets - 1):
                window[bad % WINDOW_SETS].disproved = True
            trail.last = episode.plateau = point
            step[:] = other[:6]
            return True
    return False


@kernel
def _measure(
    track: Record, trail: Record, episode: Record, burn: Record, new: Record, limits: Record, change: Floats
) -> float:
    """Size and date the burn from all that is known so far. Returns how clear it is, in sigmas."""
    plateau = max(episode.plateau, trail.first)
    for column in range(COLUMNS):
        change[column] = settled_level(trail, plateau, trail.last, column) - episode.base[column]
    # Drag had only until the plateau to do it.
    change[FALL_ROOM] = level_of(trail, plateau, FALL_ROOM) - episode.base[FALL_ROOM]
    change[RISE_ROOM] = level_of(trail, plateau, RISE_ROOM) - episode.base[RISE_ROOM]
    days = day_of(trail, trail.last) - episode.anchor_day
    height, shape, plane = part_sigmas(change, track, episode.first_move_day - episode.anchor_day, limits)
    swept_km_days = level_of(trail, trail.last, SWEEP) - episode.base[SWEEP] - episode.base_swept_km * days
    gap_days = episode.first_move_day - episode.anchor_day
    phase_wraps = 1.5 * new.mean_anomaly_rad_per_day * abs(change[SMA]) * gap_days > 2 * new.sma_km
    # The height that the phase shows since the step. A fit that only caught up, or slipped in phase, shows none.
    since = max(min(plateau, episode.anchor + 2) if episode.is_faint else plateau, trail.first)
    has_phase = day_of(trail, trail.last) - day_of(trail, since) > 1.5
    swept_km = swept_height_km(trail, since, trail.last) - episode.base_swept_km if has_phase else 0.0
    if episode.is_faint:
        smallest_km = SMALLEST_CHANGE_KM[track.regime, HEIGHT] * limits.smallest_scale
        excess_km = beyond_drag_km(change[SMA], change[FALL_ROOM], change[RISE_ROOM])
        height = sigmas(excess_km, trail.probe_noise_km[RAMP], smallest_km)
        excess_km = beyond_drag_km(swept_km, change[FALL_ROOM], change[RISE_ROOM])
        swept = sigmas(excess_km, trail.probe_noise_km[LONG_SWEEP], smallest_km)
        if swept > height and swept_km * swept_km_days > 0:
            height, change[SMA] = swept, change[SMA] if change[SMA] / swept_km > 1 else swept_km
    contradicted = abs(change[SMA] - swept_km) > 2 * trail.probe_noise_km[SHORT_SWEEP] and swept_km / change[SMA] < 0.4
    if has_phase and contradicted and episode.has_base_phase and abs(change[SMA]) < LARGEST_FIT_LAG_KM:
        height = 0.0

    burn.change_km[:ALONG_TRACK] = change[:ALONG_TRACK]
    burn.change_km[ALONG_TRACK] = -1.5 * new.mean_anomaly_rad_per_day * swept_km_days
    burn.reshaped, burn.turned = shape > limits.confirm_sigmas, plane > limits.confirm_sigmas
    burn.inclination_change_rad = new.inclination_rad - episode.inclination_rad
    size_burn(burn, track, new)
    burn.surprise = burn.delta_v_m_per_s / burn.habit_m_per_s if burn.habit_m_per_s > 0 else math.inf
    datable = height > limits.confirm_sigmas and not (burn.turned or phase_wraps)
    met_day = day_of(trail, trail.last) - swept_km_days / change[SMA] if datable else math.nan
    bracket_burn(burn, episode.anchor_day, episode.first_move_day, day_of(trail, plateau), met_day)
    return max(height, shape, plane)


@kernel
def _open(track: Record, trail: Record, episode: Record, burn: Record, anchor: int, now_day: float) -> None:
    episode.is_open, episode.is_faint = True, anchor < trail.last - 1
    episode.anchor, episode.plateau = anchor, trail.last
    episode.anchor_day, episode.first_move_day = day_of(trail, anchor), day_of(trail, anchor + 1)
    for column in range(COLUMNS):
        episode.base[column] = settled_level(trail, trail.first, anchor, column)
    episode.base[SWEEP] = level_of(trail, anchor, SWEEP)
    start = point_before(trail, anchor, SWEEP_DAYS[LONG_SWEEP])
    episode.has_base_phase = episode.anchor_day - day_of(trail, start) > 2
    episode.base_swept_km = swept_height_km(trail, start, anchor) if episode.has_base_phase else episode.base[SMA]
    episode.largest_move_km = 0.0
    episode.noise_km[:] = track.noise_km
    burn.status, burn.doubt, burn.moves, burn.found_day = BurnStatus.TENTATIVE.value, Doubt.NONE.value, 1, now_day
    idle_days = episode.anchor_day - track.last_burn_day
    fading = 0.5 ** (max(idle_days, 0) / HABIT_HALF_LIFE_DAYS)
    burn.habit_m_per_s, burn.plane_habit_m_per_s = track.habit_m_per_s * fading, track.plane_habit_m_per_s * fading
    burn.sets_before = trail.set_number[anchor % POINTS] + 1
    burn.seconded, burn.anomalous, burn.anomaly_sigmas = episode.is_faint, 0, 0.0
    burn.quiet_days = episode.anchor_day - max(track.last_burn_day, track.first_day)
    track.burns += 1


@kernel
def _end(track: Record, trail: Record, episode: Record, burn: Record, doubt: Doubt) -> int:
    episode.is_open, burn.doubt = False, doubt.value
    if doubt != Doubt.NONE:
        burn.status = BurnStatus.RETRACTED.value
        return Finding.RETRACTED.value
    burn.status = BurnStatus.CONFIRMED.value
    trail.first = max(trail.first, episode.plateau)
    track.last_burn_day, track.habit_m_per_s = burn.end_day, max(burn.habit_m_per_s, burn.delta_v_m_per_s)
    track.plane_habit_m_per_s = max(burn.plane_habit_m_per_s, burn.plane_m_per_s)
    for element in range(6):
        track.noise_km[element] = min(track.noise_km[element], 1.5 * episode.noise_km[element])
    return Finding.CONFIRMED.value


@kernel
def begin(track: Record, trail: Record, episode: Record, burns: Records, orbit: Record) -> int:
    """Start a window. A burn that the last one left open stays as it was seen."""
    finding = Finding.NOTHING.value
    if episode.is_open:
        burn = burns[(track.burns - 1) % KEPT_BURNS]
        finding = _end(track, trail, episode, burn, Doubt.NONE if burn.moves > 1 else Doubt.NO_MORE_SETS)
    restart(trail, orbit, track.regime)
    if trail.learned_sets == 0:
        track.noise_km[:] = FIRST_GUESS_KM[track.regime]
        # A low object's noise is mostly its drag.
        track.noise_km[SMA] += 0.3 * abs(trail.drift_km_per_day[SMA])
        trail.probe_noise_km[:] = 2 * track.noise_km[SMA]
    return finding


@kernel
def _follow(
    track: Record, trail: Record, episode: Record, burn: Record, new: Record, limits: Record, change: Floats
) -> int:
    """Take one more point into the open episode."""
    plateau = max(episode.plateau, trail.first)
    rested_sets, rested_days = trail.last - plateau, day_of(trail, trail.last - 1) - day_of(trail, plateau)
    clarity = jump_sigmas(trail, track, plateau, limits, change)
    size_km = _size_km(change)
    low_thrust = burn.moves >= LOW_THRUST_MOVES
    if clarity > limits.report_sigmas and rested_sets > 1 and rested_days > 0.5 and not (low_thrust or episode.is_faint):
        if size_km > 0.3 * episode.largest_move_km and burn.clarity_sigmas > limits.confirm_sigmas:
            return _end(track, trail, episode, burn, Doubt.NONE)
    for column in range(COLUMNS):
        change[column] = level_of(trail, trail.last, column) - level_of(trail, plateau, column)
    onward = change[SMA] * burn.change_km[SMA] > 0
    moved = max(part_sigmas(change, track, 0.0, limits)) > (limits.confirm_sigmas if onward else limits.report_sigmas)
    if moved and size_km > 0.05 * episode.largest_move_km:
        burn.seconded |= onward
        episode.plateau, episode.largest_move_km = trail.last, max(episode.largest_move_km, size_km)
        burn.moves += 1
        burn.clarity_sigmas = _measure(track, trail, episode, burn, new, limits, change)
        return Finding.GREW.value
    burn.clarity_sigmas = _measure(track, trail, episode, burn, new, limits, change)
    rested_days = day_of(trail, trail.last) - day_of(trail, plateau)
    settled_days = PAUSE_IN_THRUST_DAYS if low_thrust else SETTLED_DAYS_IF_FAINT if episode.is_faint else SETTLED_DAYS
    if rested_sets + 1 < SETTLED_SETS or rested_days < settled_days:
        holds = burn.clarity_sigmas > limits.confirm_sigmas
        burn.seconded |= holds
        return Finding.HELD.value if holds and rested_sets == 1 else Finding.NOTHING.value
    if burn.clarity_sigmas > limits.confirm_sigmas:
        return _end(track, trail, episode, burn, Doubt.NONE)
    dragged = -change[SMA] > limits.confirm_sigmas * track.noise_km[SMA] and -change[SMA] < 2 * change[FALL_ROOM]
    return _end(track, trail, episode, burn, Doubt.DRAG if dragged else Doubt.NOISE)


@kernel
def observe(
    track: Record,
    trail: Record,
    episode: Record,
    window: Records,
    burns: Records,
    limits: Record,
    now_day: float,
    drag_factor: float,
    outcome: Record,
    scratch: Floats,  # (2, COLUMNS)
) -> None:
    """Take the window's newest set."""
    step, change = scratch[0, :6], scratch[1]
    new, burn = window[(track.sets - 1) % WINDOW_SETS], burns[(track.burns - 1) % KEPT_BURNS]
    step_km(trail, new, window[trail.set_number[trail.last % POINTS] % WINDOW_SETS], track.regime, step)
    for element in range(6):
        step[element] += trail.reissued_km[element]
        trail.reissued_km[element] = 0
    if episode.is_open and _drop_bad_sets(track, trail, episode, window, step, change):
        if trail.last == episode.anchor:
            outcome.finding = _end(track, trail, episode, burn, Doubt.BAD_SET)
        burn.moves = max(burn.moves - 1, 1)
    earlier = window[trail.set_number[trail.last % POINTS] % WINDOW_SETS]
    days = new.epoch_day - earlier.epoch_day
    extend(trail, step, new, earlier, track.sets - 1, track.regime, drag_factor)
    for element in range(6):
        outcome.residual_km[element] = step[element]
        outcome.scaled[element] = step[element] / (track.noise_km[element] * gap_factor(days, element))

    if episode.is_open:
        outcome.finding = _follow(track, trail, episode, burn, new, limits, change)
    if not episode.is_open and is_reentering(new, earlier):
        trail.first = trail.last
    if not episode.is_open and trail.last > trail.first:
        jumped = jump_sigmas(trail, track, trail.first, limits, change) > limits.report_sigmas
        leapt = _leaps_along_track(step, track, new, days)
        anchor = trail.last - 1 if jumped or leapt else slow_step(trail, track, limits)
        if anchor >= 0:
            burn = burns[track.burns % KEPT_BURNS]
            _open(track, trail, episode, burn, anchor, now_day)
            episode.inclination_rad = earlier.inclination_rad
            burn.clarity_sigmas = _measure(track, trail, episode, burn, new, limits, change)
            episode.largest_move_km = _size_km(change)
            outcome.finding = Finding.OPENED.value
            if leapt or burn.delta_v_m_per_s > LARGEST_BURN_M_PER_S[track.regime]:
                _end(track, trail, episode, burn, Doubt.CROSS_TAG)
                trail.first = trail.last
                learn(track, trail, step, days, True)
                return
    learn(track, trail, step, days, episode.is_open)
