"""Follows a step in the sums from its first set until it is confirmed as a burn or taken back."""

from monitor.arrays import Floats, Record, Records, kernel
from monitor.burns.change_points import BY_PHASE, STATED, jump_sigmas, part_sigmas, slow_step
from monitor.burns.doubts import drop_bad_sets, has_erred_alike, invents_eccentricity, leaps_along_track, size_km
from monitor.burns.noise import learn, scale_for_anchor_ae
from monitor.burns.sizing import measure, went_and_returned
from monitor.burns.sums import (
    COLUMNS,
    FALL_ROOM,
    POINTS,
    day_of,
    extend,
    level_of,
    restart,
    settled_level,
    unexplained_km,
)
from monitor.burns.tuning import (
    AGREEING_SETS,
    FIRST_GUESS_KM,
    HABIT_HALF_LIFE_DAYS,
    LARGEST_BURN_M_PER_S,
    MINOR_SHARE,
    REST_DAYS,
    SWAP_M_PER_S,
    WINDOW_DAYS,
)
from monitor.catalog.records import (
    CATALOGED_WITHIN_DAYS,
    INCLINATION,
    KEPT_BURNS,
    LOW_THRUST_MOVES,
    NODE,
    SMA,
    WINDOW_SETS,
    BurnNews,
    BurnStatus,
    Doubt,
)
from monitor.catalog.weather import is_reentering
from monitor.orbits.mean import LEO


@kernel
def _pace_km(sums: Record, change: Floats) -> float:
    """The newest move, or a day's worth of it after a longer gap."""
    return size_km(change) / max(day_of(sums, sums.last) - day_of(sums, sums.last - 1), 1.0)


@kernel
def _open(track: Record, sums: Record, step: Record, burn: Record, before: int) -> None:
    step.is_open, step.is_faint = True, before < sums.last - 1
    step.before, step.plateau = before, sums.last
    step.before_day, step.first_move_day = day_of(sums, before), day_of(sums, before + 1)
    for column in range(COLUMNS):
        step.base[column] = settled_level(sums, sums.first, before, column)

    burn.status, burn.doubt, burn.wrapped_up = BurnStatus.TENTATIVE.value, Doubt.NONE.value, False
    step.peak_km = burn.excursion_km = 0.0
    burn.number, burn.is_shown, burn.turned, burn.is_doubted = track.burns, False, False, False
    burn.moves, burn.seconded, burn.anomalous, burn.anomaly_sigmas = 1, False, 0, 0.0
    fading = 0.5 ** (max(step.before_day - track.last_burn_day, 0) / HABIT_HALF_LIFE_DAYS)
    burn.habit_m_per_s = track.habit_m_per_s * fading
    burn.quiet_days = step.before_day - max(track.last_burn_day, track.first_day)
    track.burns += 1


@kernel
def _end(track: Record, sums: Record, step: Record, burn: Record, doubt: Doubt) -> int:
    step.is_open, burn.doubt = False, doubt.value
    if doubt != Doubt.NONE:
        burn.status = BurnStatus.RETRACTED.value
        return BurnNews.RETRACTED.value
    burn.status, burn.seconded, burn.is_doubted = BurnStatus.CONFIRMED.value, True, False
    sums.first = max(sums.first, step.plateau)
    track.last_burn_day, track.habit_m_per_s = burn.end_day, max(burn.habit_m_per_s, burn.delta_v_m_per_s)
    return BurnNews.CONFIRMED.value


@kernel
def _rest_days(burn: Record) -> float:
    """The phase bears out a change in height at once. Nothing but time bears out any other."""
    return REST_DAYS if burn.is_dated and not invents_eccentricity(burn) else WINDOW_DAYS


@kernel
def _follow(
    track: Record, sums: Record, step: Record, burn: Record, new: Record, limits: Record, change: Floats
) -> int:
    """Take one more point into the open step."""
    plateau = max(step.plateau, sums.first)
    later_sets, low_thrust = sums.last - plateau, burn.moves >= LOW_THRUST_MOVES
    for column in range(COLUMNS):
        change[column] = level_of(sums, sums.last, column) - level_of(sums, plateau, column)
    onward, pace_km = change[SMA] * burn.change_km[SMA] > 0, _pace_km(sums, change)
    days = day_of(sums, sums.last) - day_of(sums, sums.last - 1)
    height, shape, plane = part_sigmas(change, track, days, limits.smallest_scale)
    has_moved = max(height, shape, plane) > limits.report_sigmas and pace_km > MINOR_SHARE * step.largest_move_km
    # However small beside a turn, a clean change in height is no part of it.
    has_risen = burn.turned and not burn.is_dated and height > limits.report_sigmas > max(shape, plane)
    rested_days = day_of(sums, sums.last - 1) - day_of(sums, plateau)
    had_rested = later_sets > 1 and rested_days > (REST_DAYS if has_risen else _rest_days(burn)) / 2
    may_end = (has_moved or has_risen) and had_rested and not (low_thrust or burn.is_doubted)
    if may_end and jump_sigmas(sums, track, plateau, limits, change) > limits.report_sigmas:  # another burn
        return _end(track, sums, step, burn, Doubt.NONE if burn.clarity_sigmas > limits.confirm_sigmas else Doubt.NOISE)
    if has_moved:
        step.plateau, step.largest_move_km = sums.last, max(step.largest_move_km, pace_km)
        burn.moves += 1
        if onward and abs(burn.change_km[SMA]) > abs(step.peak_km):
            step.peak_km = burn.change_km[SMA]
        measure(track, sums, step, burn, new, limits, change)
        burn.seconded = (burn.seconded or onward) and not invents_eccentricity(burn)
        return BurnNews.GREW.value

    measure(track, sums, step, burn, new, limits, change)
    holds = burn.clarity_sigmas > limits.confirm_sigmas
    first_to_agree = holds and (later_sets == 1 or not burn.seconded)
    burn.seconded |= holds and not (invents_eccentricity(burn) and later_sets < AGREEING_SETS)
    if holds and abs(change[SMA]) > abs(step.peak_km):
        step.peak_km = change[SMA]
    rest_days = _rest_days(burn) if holds else REST_DAYS
    has_rested = later_sets + 1 >= AGREEING_SETS and day_of(sums, sums.last) - day_of(sums, plateau) >= rest_days
    if not has_rested or track.heard_day < burn.end_day:  # or the sets are predictions
        return BurnNews.HELD.value if first_to_agree else BurnNews.NOTHING.value
    dragged = limits.confirm_sigmas * track.noise_km[SMA] < -change[SMA] < change[FALL_ROOM]
    holds = holds or (not dragged and went_and_returned(sums, step, burn, new))
    return _end(track, sums, step, burn, Doubt.NONE if holds else Doubt.DRAG if dragged else Doubt.NOISE)


@kernel
def begin(track: Record, sums: Record, step: Record, burns: Records, orbit: Record) -> int:
    """Start a window, and end what the last one left open."""
    news = BurnNews.NOTHING.value
    if step.is_open:
        burn = burns[(track.burns - 1) % KEPT_BURNS]
        news = _end(track, sums, step, burn, Doubt.NONE if burn.seconded else Doubt.NO_MORE_SETS)
    restart(sums, orbit, track.regime)
    if sums.learned_sets == 0:
        for element in range(6):
            track.noise_km[element] = FIRST_GUESS_KM[track.regime, element]
        track.noise_km[SMA] += MINOR_SHARE * abs(sums.drift_km_per_day[SMA])  # a low object's noise is mostly its drag
        sums.slow_noise_km[STATED] = sums.slow_noise_km[BY_PHASE] = track.noise_km[SMA]
    return news


@kernel
def call_cross_tag(track: Record, sums: Record, step: Record, burn: Record, outcome: Record) -> None:
    _end(track, sums, step, burn, Doubt.CROSS_TAG)
    outcome.burn_news, burn.is_shown = BurnNews.LEAPT.value, True
    sums.first, track.leapt_day = sums.last, day_of(sums, sums.last)


@kernel
def _is_unsettled(track: Record, burn: Record, new: Record) -> bool:
    """It is still being told apart from others: its sets have just leapt, or it is new and its node jumps."""
    is_new = track.is_newcomer and new.epoch_day < track.new_day + CATALOGED_WITHIN_DAYS and track.regime == LEO
    in_node = burn.turned and abs(burn.change_km[INCLINATION]) < MINOR_SHARE * abs(burn.change_km[NODE])
    return new.epoch_day < track.leapt_day + WINDOW_DAYS or (is_new and in_node)


@kernel
def _look_for_step(
    track: Record,
    sums: Record,
    step: Record,
    burns: Records,
    new: Record,
    earlier: Record,
    limits: Record,
    outcome: Record,
    residual: Floats,
    change: Floats,
) -> None:
    leapt = leaps_along_track(residual, track, new, new.epoch_day - earlier.epoch_day, limits.report_sigmas)
    jumped = leapt or jump_sigmas(sums, track, sums.first, limits, change) > limits.report_sigmas
    before = sums.last - 1 if jumped else slow_step(sums, track, limits)
    if jumped and before == sums.first:  # one set alone is too little to know the orbit that it left
        sums.first, outcome.is_doubted = sums.last, True
        if leapt:
            outcome.burn_news, track.leapt_day = BurnNews.LEAPT.value, new.epoch_day
    elif before >= 0:
        burn = burns[track.burns % KEPT_BURNS]
        _open(track, sums, step, burn, before)
        step.inclination_rad, burn.found_day = earlier.inclination_rad, track.heard_day
        measure(track, sums, step, burn, new, limits, change)
        step.largest_move_km = _pace_km(sums, change)
        burn.is_shown = jumped and not (invents_eccentricity(burn) or has_erred_alike(burn, burns))
        step.peak_km = change[SMA] if jumped and burn.is_dated and not invents_eccentricity(burn) else 0.0
        outcome.burn_news = BurnNews.OPENED.value
        is_unsettled = jumped and _is_unsettled(track, burn, new)
        if leapt or burn.delta_v_m_per_s > (SWAP_M_PER_S if is_unsettled else LARGEST_BURN_M_PER_S[track.regime]):
            call_cross_tag(track, sums, step, burn, outcome)


@kernel
def observe(
    track: Record,
    sums: Record,
    step: Record,
    window: Records,
    burns: Records,
    limits: Record,
    drag_factor: float,
    outcome: Record,
    residual: Floats,  # scratch, like `change`: (COLUMNS,)
    change: Floats,
) -> None:
    """Take the window's newest set."""
    new, burn = window[(track.sets - 1) % WINDOW_SETS], burns[(track.burns - 1) % KEPT_BURNS]
    unexplained_km(sums, new, window[sums.set_number[sums.last % POINTS] % WINDOW_SETS], track.regime, residual)
    for element in range(6):
        residual[element] += sums.reissued_km[element]
        sums.reissued_km[element] = 0
    if step.is_open and drop_bad_sets(track, sums, step, window, residual, change):
        if sums.last == step.before:
            outcome.burn_news = _end(track, sums, step, burn, Doubt.BAD_SET)
        burn.moves = max(burn.moves - 1, 1)
    earlier = window[sums.set_number[sums.last % POINTS] % WINDOW_SETS]
    days = new.epoch_day - earlier.epoch_day
    extend(sums, residual, new, earlier, track.sets - 1, track.regime, drag_factor)
    for element in range(6):
        outcome.residual_km[element] = residual[element]
    scale_for_anchor_ae(track, residual, days, outcome.scaled)

    if step.is_open:
        outcome.burn_news = _follow(track, sums, step, burn, new, limits, change)
    elif track.regime == LEO and is_reentering(new.sma_km, earlier.sma_km, earlier.eccentricity):
        sums.first = sums.last
    if not step.is_open and sums.last > sums.first:
        _look_for_step(track, sums, step, burns, new, earlier, limits, outcome, residual, change)
    if step.is_open:
        burn = burns[(track.burns - 1) % KEPT_BURNS]
        burn.is_doubted = outcome.is_doubted = invents_eccentricity(burn) and not burn.seconded
    learn(track, sums, residual, new, days, step.is_open or outcome.burn_news == BurnNews.LEAPT.value)
