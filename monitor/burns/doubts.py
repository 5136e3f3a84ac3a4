"""Signs that a step in the sums is the catalog's doing and not the object's."""

import math

from monitor.arrays import Floats, Ints, Record, Records, kernel
from monitor.burns.noise import gap_factor
from monitor.burns.residuals import residual_km
from monitor.burns.sums import POINTS, day_of, unexplained_km
from monitor.burns.tuning import (
    AGREEING_SETS,
    CLIP_SIGMAS,
    LEAP_KM_PER_DAY,
    MINOR_SHARE,
    REST_DAYS,
    SAME_PLACE_KM,
    SHORTEST_GAP_DAYS,
    SWAP_M_PER_S,
    WINDOW_DAYS,
)
from monitor.catalog.records import ALONG_TRACK, ECC_X, ECC_Y, INCLINATION, NODE, SMA, WINDOW_SETS, BurnStatus
from monitor.orbits.mean import elements_at


@kernel
def size_km(change: Floats) -> float:
    shape_km, plane_km = math.hypot(change[ECC_X], change[ECC_Y]), math.hypot(change[INCLINATION], change[NODE])
    return max(abs(change[SMA]), shape_km, plane_km)


@kernel
def _distance_sigmas(residual: Floats, track: Record, days: float) -> float:
    largest = 0.0
    for element in range(6):
        largest = max(largest, abs(residual[element]) / (track.noise_km[element] * gap_factor(days, element)))
    return largest


@kernel
def leaps_along_track(residual: Floats, track: Record, new: Record, days: float, report_sigmas: float) -> bool:
    """Not where its change of height could have carried it, made at any time since just before the last set."""
    span_days = abs(days) + REST_DAYS
    reach_km = -1.5 * new.mean_anomaly_rad_per_day * span_days * residual[SMA]
    leap_km = max(residual[ALONG_TRACK] - max(reach_km, 0.0), min(reach_km, 0.0) - residual[ALONG_TRACK])
    noise_km = track.noise_km[ALONG_TRACK] * gap_factor(days, ALONG_TRACK)
    slack_km = LEAP_KM_PER_DAY * span_days + report_sigmas * noise_km + size_km(residual)
    return abs(reach_km) < math.pi * new.sma_km and leap_km > slack_km


@kernel
def invents_eccentricity(burn: Record) -> bool:
    """Poor fits do. A real burn changes it no more than the height, because more would cost fuel and buy nothing."""
    change = burn.change_km
    shape_km, plane_km = math.hypot(change[ECC_X], change[ECC_Y]), math.hypot(change[INCLINATION], change[NODE])
    return burn.reshaped and shape_km > (1 + MINOR_SHARE) * abs(change[SMA]) + MINOR_SHARE / 2 * plane_km


@kernel
def has_erred_alike(burn: Record, burns: Records) -> bool:
    """Poor fits recur."""
    erred = False
    for other in burns:
        is_alike = other.delta_v_m_per_s > MINOR_SHARE**2 * burn.delta_v_m_per_s
        erred |= is_alike and other.status == BurnStatus.RETRACTED.value
    return erred


@kernel
def is_a_mates_orbit(
    row: int, burn: Record, launches: Ints, objects: Records, windows: Records, latest: Records, apart: Floats
) -> bool:
    """Whether its newest set continues those of a neighbor or a piece of its launch far better than its own."""
    new, limit_km = windows[row, (objects[row].sets - 1) % WINDOW_SETS], MINOR_SHARE**2 * size_km(burn.change_km)
    # A turn is so rare that every object in such an orbit can be tried.
    is_turn = burn.plane_m_per_s > SWAP_M_PER_S / MINOR_SHARE**2
    for mate in range(len(launches)):
        is_near = is_turn and abs(latest[mate].sma_km - new.sma_km) < LEAP_KM_PER_DAY
        if mate == row or not (is_near or launches[mate] == launches[row] != 0):
            continue
        for old in windows[mate, : min(objects[mate].sets, WINDOW_SETS)]:
            # With a set of this arrival, the result would depend on the order of the two.
            is_recent = old.known_day < new.known_day and 0 < new.epoch_day - old.epoch_day < WINDOW_DAYS / 2
            if is_recent and abs(new.sma_km - elements_at(old, new.epoch_day)[0]) < limit_km:  # spares the rest
                residual_km(new, old, apart)
                if size_km(apart) < limit_km and abs(apart[ALONG_TRACK]) < SAME_PLACE_KM:
                    return True
    return False


@kernel
def drop_bad_sets(track: Record, sums: Record, step: Record, window: Records, residual: Floats, other: Floats) -> bool:
    """If the new set agrees with one before the last move, forget the sets between and measure from that one."""
    new = window[(track.sets - 1) % WINDOW_SETS]
    distance = _distance_sigmas(residual, track, new.epoch_day - day_of(sums, sums.last))
    for point in range(max(step.before, sums.last - 2 * AGREEING_SETS, sums.first), step.plateau):
        number = sums.set_number[point % POINTS]
        if track.sets - number > WINDOW_SETS:
            continue
        unexplained_km(sums, new, window[number % WINDOW_SETS], track.regime, other)
        days = new.epoch_day - day_of(sums, point)
        # One that really went and returned has gained or lost ground along the track.
        gained_km = -math.copysign(1.0, step.peak_km) * other[ALONG_TRACK]
        least_km = 1.5 * new.mean_anomaly_rad_per_day * abs(step.peak_km) * SHORTEST_GAP_DAYS
        noise_km = CLIP_SIGMAS * track.noise_km[ALONG_TRACK] * gap_factor(days, ALONG_TRACK)
        has_moved = step.peak_km != 0 and gained_km > least_km + noise_km
        if not has_moved and _distance_sigmas(other, track, days) < MINOR_SHARE * distance:
            for bad in range(number + 1, track.sets - 1):
                window[bad % WINDOW_SETS].disproved = True
            sums.last = step.plateau = point
            for element in range(6):
                residual[element] = other[element]
            return True
    return False
