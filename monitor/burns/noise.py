"""What is usual for an object: its noise and drift, learned from its own sets."""

import math

from monitor.arrays import Floats, Record, kernel
from monitor.burns.tuning import CLIP_SIGMAS, FIRST_GUESS_KM, FLOOR_KM, MEMORY, SHORTEST_GAP_DAYS
from monitor.catalog.records import ALONG_TRACK, ECC_X, SMA
from monitor.catalog.weather import fastest_fall_km_per_day
from monitor.orbits.mean import LEO

SIGMA_PER_MEAN_ERROR = math.sqrt(math.pi / 2)


@kernel
def gap_factor(days: float, element: int) -> float:
    """How a prediction's error grows with its length, against one day."""
    growth = max(abs(days), 1.0)
    return growth * math.sqrt(growth) if element == ALONG_TRACK else math.sqrt(growth)


@kernel
def learned_noise_km(noise_km: float, error_km: float, floor_km: float, learned_sets: int) -> float:
    weight = 1 / min(3 + learned_sets / 2, MEMORY)
    return max(noise_km + weight * (SIGMA_PER_MEAN_ERROR * min(error_km, CLIP_SIGMAS * noise_km) - noise_km), floor_km)


@kernel
def scale_for_anchor_ae(track: Record, residual_km: Floats, gap_days: float, scaled: Floats) -> None:
    """An error in a rate grows with the gap, and along the track with its square. So the feed's pace drops out."""
    days = max(abs(gap_days), SHORTEST_GAP_DAYS)
    for element in range(6):
        daily_km = residual_km[element] / (days * days if element == ALONG_TRACK else days)
        noise_km = track.input_noise_km[element] or track.noise_km[element]
        scaled[element] = daily_km / noise_km
        floor_km = FLOOR_KM[track.regime, element]
        track.input_noise_km[element] = learned_noise_km(noise_km, abs(daily_km), floor_km, track.sets)


@kernel
def _keep_natural(drift_km_per_day: Floats, regime: int, new: Record, moving: bool) -> None:
    """Thrust that was learned as drift would be found as thrust the other way once it stops."""
    for element in range(ECC_X if regime == LEO else SMA, ALONG_TRACK):
        most_km = FIRST_GUESS_KM[regime, element]
        drift_km_per_day[element] = min(max(drift_km_per_day[element], -most_km), most_km)
    if regime == LEO:
        fastest_km = fastest_fall_km_per_day(new) if moving else math.inf
        drift_km_per_day[SMA] = min(max(drift_km_per_day[SMA], -fastest_km), 0.0)


@kernel
def learn(track: Record, sums: Record, residual: Floats, new: Record, days: float, moving: bool) -> None:
    """Noise is learned even under thrust, from how the steps differ, so that an object that turns noisy calms down."""
    for element in range(6):
        error_km = abs(residual[element])
        if moving:
            error_km = min(error_km, abs(residual[element] - sums.last_step_km[element]))
        if not moving or SMA < element < ALONG_TRACK:  # these are kept within nature's bounds
            limit_km = CLIP_SIGMAS * track.noise_km[element] * gap_factor(days, element)
            memory_days = min(2 + sums.learned_days, MEMORY) + abs(days)
            sums.drift_km_per_day[element] += min(max(residual[element], -limit_km), limit_km) / memory_days
        track.noise_km[element] = learned_noise_km(
            track.noise_km[element],
            error_km / gap_factor(days, element),
            FLOOR_KM[track.regime, element],
            sums.learned_sets,
        )
        sums.last_step_km[element] = residual[element]
    _keep_natural(sums.drift_km_per_day, track.regime, new, moving)
    sums.learned_sets += 1
    sums.learned_days += abs(days)
