"""What counts as a pass."""

from monitor.pairs.motion.closest import Approach
from schemas.messages.answers import Pass
from schemas.times import datetime_from_day
from stream.archive.reader import CatalogObject

LOW_PASS_KM, HIGH_PASS_KM = 100, 300  # how near a pass is, in low and in high orbits
OLDEST_SET_DAYS = 21  # no pass is forecast from an older set


def described_pass(other: CatalogObject, approach: Approach) -> Pass:
    return Pass(
        norad_id=other.norad_id,
        name=other.name,
        time=datetime_from_day(approach.day),
        range_km=round(approach.range_km, 1),
        relative_speed_m_per_s=round(approach.speed_m_per_s, 1),
    )
