"""Signs that a step in a trail is the catalog's doing and not the object's."""

import math

from monitor.arrays import Floats, Record, Records, kernel
from monitor.burns.noise import gap_factor
from monitor.burns.trail import POINTS, day_of, step_km
from monitor.catalog.records import ALONG_TRACK, ECC_X, ECC_Y, INCLINATION, NODE, SMA, WINDOW_SETS, Doubt

LONGEST_BAD_RUN_SETS = 3
LARGEST_BURN_M_PER_S = (600.0, 2000.0, 2000.0, 2000.0)  # between two sets, by regime
SHORTEST_LEAP_KM = 100.0


@kernel
def size_km(change: Floats) -> float:
    shape_km, plane_km = math.hypot(change[ECC_X], change[ECC_Y]), math.hypot(change[INCLINATION], change[NODE])
    return max(abs(change[SMA]), shape_km, plane_km)


@kernel
def _distance_sigmas(step: Floats, track: Record, days: float) -> float:
    largest = 0.0
    for element in range(6):
        largest = max(largest, abs(step[element]) / (track.noise_km[element] * gap_factor(days, element)))
    return largest


@kernel
def leaps_along_track(step: Floats, track: Record, new: Record, days: float) -> bool:
    """Farther than any change of height in the gap could carry it, even if the last fit had missed days of it."""
    reach_km = 1.5 * new.mean_anomaly_rad_per_day * (abs(days) + 2) * (2 * abs(step[SMA]) + 1) + 2 * size_km(step)
    noise_km = track.noise_km[ALONG_TRACK] * gap_factor(days, ALONG_TRACK)
    return abs(step[ALONG_TRACK]) > reach_km + SHORTEST_LEAP_KM + 20 * noise_km


@kernel
def looks_like_a_poor_fit(burn: Record, burns: Records) -> bool:
    """Poor fits invent eccentricity, which costs fuel and buys nothing. They also recur."""
    change = burn.change_km
    shape_km, plane_km = math.hypot(change[ECC_X], change[ECC_Y]), math.hypot(change[INCLINATION], change[NODE])
    if burn.reshaped and shape_km > 2 * abs(change[SMA]) + 0.2 * plane_km:
        return True
    largest_bad_m_per_s = 0.0
    for other in burns:
        if other.doubt == Doubt.BAD_SET.value:
            largest_bad_m_per_s = max(largest_bad_m_per_s, other.delta_v_m_per_s)
    return burn.delta_v_m_per_s < 2 * largest_bad_m_per_s


@kernel
def drop_bad_sets(track: Record, trail: Record, episode: Record, window: Records, step: Floats, other: Floats) -> bool:
    """If the new set agrees with one before the last move, forget the sets between and measure from that one."""
    new = window[(track.sets - 1) % WINDOW_SETS]
    distance = _distance_sigmas(step, track, new.epoch_day - day_of(trail, trail.last))
    for point in range(max(episode.anchor, trail.last - LONGEST_BAD_RUN_SETS, trail.first), episode.plateau):
        number = trail.set_number[point % POINTS]
        if track.sets - number > WINDOW_SETS:
            continue
        step_km(trail, new, window[number % WINDOW_SETS], track.regime, other)
        if _distance_sigmas(other, track, new.epoch_day - day_of(trail, point)) < 0.25 * distance:
            for bad in range(number + 1, track.sets - 1):
                window[bad % WINDOW_SETS].disproved = True
            trail.last = episode.plateau = point
            for element in range(6):
                step[element] = other[element]
            return True
    return False
