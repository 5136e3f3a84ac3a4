"""Follows a step in a trail from its first set until it is confirmed as a burn or taken back."""

from monitor.arrays import Floats, Record, Records, kernel
from monitor.burns.doubts import (
    LARGEST_BURN_M_PER_S,
    drop_bad_sets,
    leaps_along_track,
    looks_like_a_poor_fit,
    size_km,
)
from monitor.burns.measuring import measure
from monitor.burns.noise import FIRST_GUESS_KM, learn, scale_for_anchor_ae
from monitor.burns.probes import LONG_SWEEP, SWEEP_DAYS, jump_sigmas, part_sigmas, slow_step
from monitor.burns.trail import (
    COLUMNS,
    FALL_ROOM,
    POINTS,
    SWEEP,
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
from monitor.catalog.records import KEPT_BURNS, LOW_THRUST_MOVES, SMA, WINDOW_SETS, BurnNews, BurnStatus, Doubt

# An episode ends when the trail has rested for this many sets and days.
RESTED_SETS = 3
RESTED_DAYS, RESTED_DAYS_IF_FAINT, RESTED_DAYS_AFTER_LOW_THRUST = 1.0, 3.0, 4.0
# Against the episode's largest move: what is only the fit settling, and what is more than a trim.
SETTLING_SHARE, MAIN_MOVE_SHARE = 0.05, 0.3
HABIT_HALF_LIFE_DAYS = 120.0
NOISE_GROWTH_IN_A_BURN = 1.5


@kernel
def _pace_km(trail: Record, change: Floats) -> float:
    """The newest move, or a day's worth of it after a longer gap."""
    return size_km(change) / max(day_of(trail, trail.last) - day_of(trail, trail.last - 1), 1.0)


@kernel
def _open(track: Record, trail: Record, episode: Record, burn: Record, anchor: int) -> None:
    episode.is_open, episode.is_faint = True, anchor < trail.last - 1
    episode.anchor, episode.plateau, episode.main_move_day = anchor, trail.last, day_of(trail, trail.last)
    episode.anchor_day, episode.first_move_day = day_of(trail, anchor), day_of(trail, anchor + 1)
    for column in range(COLUMNS):
        episode.base[column] = settled_level(trail, trail.first, anchor, column)
    episode.base[SWEEP] = level_of(trail, anchor, SWEEP)
    start = point_before(trail, anchor, SWEEP_DAYS[LONG_SWEEP])
    episode.has_base_phase = episode.anchor_day - day_of(trail, start) > 2
    episode.base_swept_km = swept_height_km(trail, start, anchor) if episode.has_base_phase else episode.base[SMA]
    for element in range(6):
        episode.noise_km[element] = track.noise_km[element]

    burn.status, burn.doubt, burn.wrapped_up = BurnStatus.TENTATIVE.value, Doubt.NONE.value, False
    burn.moves, burn.seconded, burn.anomalous, burn.anomaly_sigmas = 1, episode.is_faint, 0, 0.0
    fading = 0.5 ** (max(episode.anchor_day - track.last_burn_day, 0) / HABIT_HALF_LIFE_DAYS)
    burn.habit_m_per_s, burn.plane_habit_m_per_s = track.habit_m_per_s * fading, track.plane_habit_m_per_s * fading
    burn.sets_before = trail.set_number[anchor % POINTS] + 1
    burn.quiet_days = episode.anchor_day - max(track.last_burn_day, track.first_day)
    track.burns += 1


@kernel
def _end(track: Record, trail: Record, episode: Record, burn: Record, doubt: Doubt) -> int:
    episode.is_open, burn.doubt = False, doubt.value
    if doubt != Doubt.NONE:
        burn.status = BurnStatus.RETRACTED.value
        return BurnNews.RETRACTED.value
    burn.status = BurnStatus.CONFIRMED.value
    trail.first = max(trail.first, episode.plateau)
    track.last_burn_day, track.habit_m_per_s = burn.end_day, max(burn.habit_m_per_s, burn.delta_v_m_per_s)
    track.plane_habit_m_per_s = max(burn.plane_habit_m_per_s, burn.plane_m_per_s)
    for element in range(6):
        track.noise_km[element] = min(track.noise_km[element], NOISE_GROWTH_IN_A_BURN * episode.noise_km[element])
    return BurnNews.CONFIRMED.value


@kernel
def _follow(
    track: Record, trail: Record, episode: Record, burn: Record, new: Record, limits: Record, change: Floats
) -> int:
    """Take one more point into the open episode."""
    plateau = max(episode.plateau, trail.first)
    later_sets, low_thrust = trail.last - plateau, burn.moves >= LOW_THRUST_MOVES
    jumped = jump_sigmas(trail, track, plateau, limits, change) > limits.report_sigmas
    pace_km = _pace_km(trail, change)
    is_main_move = pace_km > MAIN_MOVE_SHARE * episode.largest_move_km
    had_rested = day_of(trail, trail.last - 1) - episode.main_move_day > RESTED_DAYS / 2
    stood_alone = had_rested and burn.clarity_sigmas > limits.confirm_sigmas and not (low_thrust or episode.is_faint)
    if jumped and is_main_move and stood_alone and later_sets > 1:
        return _end(track, trail, episode, burn, Doubt.NONE)

    for column in range(COLUMNS):
        change[column] = level_of(trail, trail.last, column) - level_of(trail, plateau, column)
    onward = change[SMA] * burn.change_km[SMA] > 0
    clarity = max(part_sigmas(change, track, 0.0, limits.smallest_scale))
    moved = clarity > (limits.confirm_sigmas if onward else limits.report_sigmas)
    if moved and pace_km > SETTLING_SHARE * episode.largest_move_km:
        episode.plateau, episode.largest_move_km = trail.last, max(episode.largest_move_km, pace_km)
        if is_main_move:
            episode.main_move_day = new.epoch_day
            burn.moves += 1
        burn.seconded |= onward
        measure(track, trail, episode, burn, new, limits, change)
        return BurnNews.GREW.value

    measure(track, trail, episode, burn, new, limits, change)
    holds = burn.clarity_sigmas > limits.confirm_sigmas
    first_to_agree = holds and (later_sets == 1 or not burn.seconded)
    burn.seconded |= holds
    days = RESTED_DAYS_AFTER_LOW_THRUST if low_thrust else RESTED_DAYS_IF_FAINT if episode.is_faint else RESTED_DAYS
    if later_sets + 1 < RESTED_SETS or day_of(trail, trail.last) - day_of(trail, plateau) < days:
        return BurnNews.HELD.value if first_to_agree else BurnNews.NOTHING.value
    dragged = limits.confirm_sigmas * track.noise_km[SMA] < -change[SMA] < 2 * change[FALL_ROOM]
    return _end(track, trail, episode, burn, Doubt.NONE if holds else Doubt.DRAG if dragged else Doubt.NOISE)


@kernel
def begin(track: Record, trail: Record, episode: Record, burns: Records, orbit: Record) -> int:
    """Start a window, and end what the last one left open."""
    finding = BurnNews.NOTHING.value
    if episode.is_open:
        burn = burns[(track.burns - 1) % KEPT_BURNS]
        finding = _end(track, trail, episode, burn, Doubt.NONE if burn.seconded else Doubt.NO_MORE_SETS)
    restart(trail, orbit, track.regime)
    if trail.learned_sets == 0:
        for element in range(6):
            track.noise_km[element] = FIRST_GUESS_KM[track.regime, element]
        track.noise_km[SMA] += 0.3 * abs(trail.drift_km_per_day[SMA])  # a low object's noise is mostly its drag
        trail.probe_noise_km[:] = 2 * track.noise_km[SMA]
    return finding


@kernel
def observe(
    track: Record,
    trail: Record,
    episode: Record,
    window: Records,
    burns: Records,
    limits: Record,
    drag_factor: float,
    outcome: Record,
    step: Floats,  # scratch, like `change`: (COLUMNS,)
    change: Floats,
) -> None:
    """Take the window's newest set."""
    new, burn = window[(track.sets - 1) % WINDOW_SETS], burns[(track.burns - 1) % KEPT_BURNS]
    step_km(trail, new, window[trail.set_number[trail.last % POINTS] % WINDOW_SETS], track.regime, step)
    for element in range(6):
        step[element] += trail.reissued_km[element]
        trail.reissued_km[element] = 0
    if episode.is_open and drop_bad_sets(track, trail, episode, window, step, change):
        if trail.last == episode.anchor:
            outcome.burn_news = _end(track, trail, episode, burn, Doubt.BAD_SET)
        burn.moves = max(burn.moves - 1, 1)
    earlier = window[trail.set_number[trail.last % POINTS] % WINDOW_SETS]
    days = new.epoch_day - earlier.epoch_day
    extend(trail, step, new, earlier, track.sets - 1, track.regime, drag_factor)
    for element in range(6):
        outcome.residual_km[element] = step[element]
    scale_for_anchor_ae(track, step, days, outcome.scaled)

    if episode.is_open:
        outcome.burn_news = _follow(track, trail, episode, burn, new, limits, change)
    elif is_reentering(new, earlier):
        trail.first = trail.last
    leapt = False
    if not episode.is_open and trail.last > trail.first:
        leapt = leaps_along_track(step, track, new, days)
        jumped = leapt or jump_sigmas(trail, track, trail.first, limits, change) > limits.report_sigmas
        anchor = trail.last - 1 if jumped else slow_step(trail, track, limits)
        if anchor >= 0:
            burn = burns[track.burns % KEPT_BURNS]
            _open(track, trail, episode, burn, anchor)
            episode.inclination_rad, burn.found_day = earlier.inclination_rad, track.heard_day
            measure(track, trail, episode, burn, new, limits, change)
            episode.largest_move_km, burn.looks_bad = _pace_km(trail, change), looks_like_a_poor_fit(burn, burns)
            outcome.burn_news = BurnNews.OPENED.value
            leapt |= burn.delta_v_m_per_s > LARGEST_BURN_M_PER_S[track.regime]
    learn(track, trail, step, days, episode.is_open)
    if leapt:
        _end(track, trail, episode, burn, Doubt.CROSS_TAG)
        trail.first = trail.last
