"""A burn's delta-v and time, from the change that it made."""

import math

from monitor.arrays import Record, kernel
from monitor.orbits.mean import speed_m_per_s
from monitor.tracking.records import ECC_X, ECC_Y, INCLINATION, NODE, SMA

MODEL_ERROR_SHARE = 0.1  # of the estimate, for a burn that was not the cheapest way to make its change
COUNTS_FROM_SIGMAS = 4.0


@kernel
def size_burn(burn: Record, track: Record, orbit: Record) -> None:
    """The least delta-v that makes the change, by Gauss's equations. A part lost in its noise counts as none."""
    change, noise = burn.change_km, track.noise_km
    per_km = speed_m_per_s(orbit.sma_km) / orbit.sma_km
    # Height is cheapest to change at perigee, and the plane at apogee.
    per_km *= math.sqrt((1 - orbit.eccentricity) / (1 + orbit.eccentricity))
    shape_km, shape_noise_km = math.hypot(change[ECC_X], change[ECC_Y]), math.hypot(noise[ECC_X], noise[ECC_Y])
    plane_km, plane_noise_km = (
        math.hypot(change[INCLINATION], change[NODE]),
        math.hypot(noise[INCLINATION], noise[NODE]),
    )
    in_plane_km, in_plane_noise_km = abs(change[SMA]), noise[SMA]
    if burn.reshaped and shape_km > in_plane_km + COUNTS_FROM_SIGMAS * shape_noise_km:
        in_plane_km, in_plane_noise_km = shape_km, shape_noise_km
    if not burn.turned:
        plane_km = plane_noise_km = 0.0
    burn.plane_m_per_s = per_km * plane_km
    burn.delta_v_m_per_s = per_km * math.hypot(in_plane_km / 2, plane_km)
    noise_m_per_s = per_km * math.hypot(in_plane_noise_km / 2, plane_noise_km)
    burn.error_m_per_s = math.hypot(noise_m_per_s, MODEL_ERROR_SHARE * burn.delta_v_m_per_s)


@kernel
def bracket_burn(burn: Record, before_day: float, first_move_day: float, last_move_day: float, met_day: float) -> None:
    """`met_day` is when the old and the new orbit had the same phase: the middle of the thrust, or NaN.

    Fits that span several days smear an impulse over as many sets, and the phase tells that from slow thrust.
    """
    burn.start_day, burn.end_day = min(before_day, first_move_day), max(before_day, last_move_day)
    if math.isnan(met_day):
        return
    if met_day < before_day:
        burn.start_day, burn.end_day = (
            max(2 * met_day - first_move_day, before_day - 4),
            max(before_day, first_move_day),
        )
    else:
        burn.end_day = min(max(2 * met_day - before_day, first_move_day), burn.end_day)
