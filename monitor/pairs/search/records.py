"""The rows that the search keeps, and the gate as kernels read it."""

from typing import NamedTuple

import numpy as np

from monitor.arrays import Record, Records, kernel
from monitor.catalog.records import BurnStatus
from monitor.orbits.mean import HIGH_ORBIT_KM
from schemas.earth import EARTH_RADIUS_KM
from schemas.settings.pairs import PairSettings

OLDEST_SET_DAYS = 10.0  # an older set no longer says where along its orbit an object is
RECENT_BURN_DAYS = 10.0
GATE_MARGIN = 1.1  # mean elements differ a little from SGP4, and a pair at the edge is better kept than lost
# Matching a plane costs too much in a high orbit, so a visitor there often stays with its own.
HIGH_ORBIT_SPEED_MARGIN = 2.0

SEARCHED = np.dtype(
    [
        ("searched_day", "f8"),
        ("visited_day", "f8"),  # when it first was the mover of a pair that was news; 0 if it never was
        ("is_traveling", "?"),  # along the geostationary belt
    ],
    align=True,
)
NEIGHBOR = np.dtype([("closest_km", "f4"), ("row", "i4"), ("filled", "?")], align=True)
GATE = np.dtype([(name, "f8") for name in ("range_km", "speed_m_per_s", "stay_days", "horizon_days")])


class Catalog(NamedTuple):
    """What the pair kernels read of other components, a row for each object."""

    objects: Records
    windows: Records
    latest: Records
    burns: Records
    entries: Records
    doing: Records


def gate_of(settings: PairSettings) -> Records:  # (1,) of GATE
    days = settings.gate_stay_h / 24, settings.horizon_h / 24
    return np.array([(GATE_MARGIN * settings.gate_range_km, GATE_MARGIN * settings.gate_speed_m_per_s, *days)], GATE)


@kernel
def speed_gate_m_per_s(gate: Record, sma_km: float) -> float:
    return gate.speed_m_per_s * (HIGH_ORBIT_SPEED_MARGIN if sma_km > HIGH_ORBIT_KM else 1.0)


@kernel
def has_position(orbit: Record, day: float) -> bool:
    age_days = day - orbit.epoch_day
    perigee_km = (orbit.sma_km + orbit.sma_km_per_day * max(age_days, 0.0)) * (1 - orbit.eccentricity)
    return age_days < OLDEST_SET_DAYS and perigee_km > EARTH_RADIUS_KM + 100


@kernel
def stands(burn: Record, since_day: float) -> bool:
    found = burn.status == BurnStatus.TENTATIVE.value or burn.status == BurnStatus.CONFIRMED.value
    return found and burn.end_day >= since_day


@kernel
def burned_m_per_s(burns: Records, since_day: float) -> float:
    total = 0.0
    for burn in burns:
        if stands(burn, since_day):
            total += burn.delta_v_m_per_s
    return total
