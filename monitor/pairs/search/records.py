"""The rows that the search keeps, and the gate as kernels read it."""

import numpy as np

from monitor.arrays import Floats, Ints, Record, Records, kernel
from monitor.catalog.records import BurnStatus
from monitor.orbits.mean import HIGH_ORBIT_KM
from schemas.earth import EARTH_RADIUS_KM
from schemas.settings.pairs import PairSettings

HIGH_ORBIT_SCALE = 3.0  # sets of high orbits are kilometers off, and a station-keeping box is about 150 km wide
OLDEST_SET_DAYS = 10.0  # an older set no longer says where along its orbit an object is
RECENT_BURN_DAYS = 10.0
GATE_MARGIN = 1.1  # mean elements differ a little from SGP4, and a pair at the edge is better kept than lost

PAIRING = np.dtype(
    [
        ("searched_day", "f8"),
        ("shared_day", "f8"),  # epoch of the newest set that it shared with its stack
        ("anchor", "i8"),  # the row whose sets stand for its docked stack; its own if it flies alone
        ("guests", "i8"),  # how many other rows have this one as their anchor
        ("in_constellation", "?"),
    ],
    align=True,
)

NEIGHBOR = np.dtype([("closest_km", "f4"), ("row", "i4"), ("filled", "?")], align=True)

GATE = np.dtype([(name, "f8") for name in ("range_km", "speed_m_per_s", "stay_days", "horizon_days")])


def gate_of(settings: PairSettings) -> Records:  # (1,) of GATE
    days = settings.gate_stay_h / 24, settings.horizon_h / 24
    return np.array([(GATE_MARGIN * settings.gate_range_km, GATE_MARGIN * settings.gate_speed_m_per_s, *days)], GATE)


@kernel
def ascending(values: Floats) -> Ints:
    """The one sort that the kernels share, as each kind of sort takes a second or two to compile."""
    return np.argsort(values, kind="mergesort")


@kernel
def range_scale(sma_km: float) -> float:
    return HIGH_ORBIT_SCALE if sma_km > HIGH_ORBIT_KM else 1.0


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
