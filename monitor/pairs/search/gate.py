"""The gate, and each object's nearest pairs among those that pass it."""

import math

from monitor.arrays import Bool, Record, Records, kernel
from monitor.pairs.motion.closest import closest_approach, least_possible_km, least_possible_m_per_s
from monitor.pairs.motion.relative import Relative, range_scale
from monitor.pairs.search.records import speed_gate_m_per_s


@kernel
def gated_closest_km(
    first: Record,
    second: Record,
    motion: Relative,
    eager: Bool,
    gate: Record,
    now_day: float,
    horizon_days: float,
    nearer_than_km: float,
) -> float:
    """The closest approach within the horizon, or infinity if the pair does not pass."""
    gate_km = gate.range_km * range_scale(motion.sma_km)
    limit_km = min(gate_km, nearer_than_km)
    limit_m_per_s = speed_gate_m_per_s(gate, motion.sma_km) if eager else gate.speed_m_per_s
    if least_possible_km(motion, horizon_days) > limit_km or least_possible_m_per_s(motion, limit_km) > limit_m_per_s:
        return math.inf
    drift = motion.drift_km_per_day, motion.drift_km_per_day + motion.drift_km_per_day2 * horizon_days
    slowest = 0.0 if drift[0] * drift[1] < 0 else min(abs(drift[0]), abs(drift[1]))
    if not eager and slowest * gate.stay_days > 2 * gate_km:
        return math.inf
    approach = closest_approach(first, second, motion, now_day, now_day + horizon_days)
    return approach.range_km if approach.range_km <= limit_km and approach.speed_m_per_s <= limit_m_per_s else math.inf


@kernel
def farthest_km(nearest: Records) -> float:
    """What a pair must beat to enter the list."""
    return nearest[-1].closest_km if nearest[-1].filled else math.inf


@kernel
def keep_nearest(nearest: Records, row: int, closest_km: float) -> None:
    """Insert into a list that is sorted by range and drops its farthest."""
    place = len(nearest)
    while place > 0 and (not nearest[place - 1].filled or nearest[place - 1].closest_km > closest_km):
        place -= 1
        if place + 1 < len(nearest):
            nearest[place + 1] = nearest[place]
    if place < len(nearest):
        kept = nearest[place]
        kept.row, kept.filled, kept.closest_km = row, True, closest_km
