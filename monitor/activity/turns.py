"""Which turns of a plane are upkeep."""

import math

from monitor.activity.tuning import NORTH_SOUTH_KEEPING_M_PER_S, UPKEEP_TURN_DEG
from monitor.orbits.mean import GEO, LEO

SUN_SYNCHRONOUS_KM = 12_352.0  # the node keeps pace with the Sun where cos i = -(a / this)^3.5 (Vallado, section 11.4)


def is_upkeep_turn(
    regime: int, sma_km: float, from_rad: float, to_rad: float, turn_rad: float, m_per_s: float, in_constellation: bool
) -> bool:
    """From one inclination to another. `turn_rad` is the whole angle between the planes, which the node adds to."""
    near_rad = math.radians(UPKEEP_TURN_DEG)
    if regime == GEO:
        return m_per_s < NORTH_SOUTH_KEEPING_M_PER_S and to_rad < from_rad + 2 * near_rad
    if in_constellation and turn_rad < near_rad:
        return True
    if regime != LEO:
        return False
    synchronous_rad = math.acos(-((sma_km / SUN_SYNCHRONOUS_KM) ** 3.5))
    return max(abs(from_rad - synchronous_rad), abs(to_rad - synchronous_rad), turn_rad / 2) < near_rad
