"""What is usual for an object: its noise and drift, learned from its own sets."""

import math

import numpy as np

from monitor.arrays import Floats, Record, kernel
from monitor.burns.trail import FASTEST_NATURAL_RISE_KM_PER_DAY
from monitor.catalog.records import ALONG_TRACK, SMA
from monitor.orbits.mean import LEO

# By regime (LEO, MEO, GEO, HEO) and element. The floor is near the last digit of a TLE.
FLOOR_KM = np.array(
    [
        [0.0002, 0.005, 0.005, 0.015, 0.015, 0.03],
        [0.001, 0.02, 0.02, 0.05, 0.05, 0.1],
        [0.01, 0.1, 0.1, 0.1, 0.1, 0.5],
        [0.01, 0.1, 0.1, 0.1, 0.1, 0.5],
    ]
)
FIRST_GUESS_KM = np.array(
    [
        [0.02, 0.15, 0.15, 0.1, 0.1, 1.5],
        [0.02, 0.5, 0.5, 0.5, 0.5, 1.5],
        [0.1, 1.0, 1.0, 1.0, 1.0, 5.0],
        [0.5, 3.0, 3.0, 3.0, 3.0, 20.0],
    ]
)
MEMORY_SETS = 25
DRIFT_MEMORY_DAYS = 10.0
CLIP_SIGMAS = 3.0  # a burn or a bad set teaches no more than a residual of this size
SHORTEST_GAP_DAYS = 0.5  # below this a residual is the noise of the two fits, whatever the gap
SIGMA_PER_MEAN_ERROR = math.sqrt(math.pi / 2)


@kernel
def gap_factor(days: float, element: int) -> float:
    """How a prediction's error grows with its length, against one day."""
    growth = max(abs(days), 1.0)
    return growth * math.sqrt(growth) if element == ALONG_TRACK else math.sqrt(growth)


@kernel
def learned_noise_km(noise_km: float, error_km: float, floor_km: float, learned_sets: int) -> float:
    weight = 1 / min(3 + learned_sets / 2, MEMORY_SETS)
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
def learn(track: Record, trail: Record, step: Floats, days: float, moving: bool) -> None:
    """Noise is learned even under thrust, from how the steps differ, so that an object that turns noisy calms down."""
    for element in range(6):
        error_km = abs(step[element])
        if moving:
            error_km = min(error_km, abs(step[element] - trail.last_step_km[element]))
        else:
            limit_km = CLIP_SIGMAS * track.noise_km[element] * gap_factor(days, element)
            memory_days = min(2 + trail.learned_days, DRIFT_MEMORY_DAYS) + abs(days)
            trail.drift_km_per_day[element] += min(max(step[element], -limit_km), limit_km) / memory_days
        track.noise_km[element] = learned_noise_km(
            track.noise_km[element],
            error_km / gap_factor(days, element),
            FLOOR_KM[track.regime, element],
            trail.learned_sets,
        )
        trail.last_step_km[element] = step[element]
    if track.regime == LEO:
        trail.drift_km_per_day[SMA] = min(trail.drift_km_per_day[SMA], FASTEST_NATURAL_RISE_KM_PER_DAY)
    trail.learned_sets += 1
    trail.learned_days += abs(days)
