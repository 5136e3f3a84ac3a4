"""The figures of an object event, as its message gives them."""

import math
from dataclasses import dataclass
from datetime import datetime

from monitor.activity.facts import Activity
from monitor.activity.maneuvers import Maneuver
from monitor.alerts.wording import SIGMAS_FOR_90_PERCENT
from monitor.burns.facts import Burn
from monitor.catalog.tracks import Tracks
from monitor.objects.scores import ELEMENTS_OF_MASK
from monitor.orbits.belt import longitudes_and_drifts
from monitor.orbits.mean import GEO
from schemas.earth import EARTH_RADIUS_KM
from schemas.messages.common import Element
from schemas.times import datetime_from_day


@dataclass
class Place:
    """Where an object is, by its newest set."""

    altitude_km: float
    longitude_deg: float | None
    drift_deg_per_day: float | None


@dataclass
class Estimate:
    value: float
    low: float
    high: float


@dataclass
class Change:
    semi_major_axis_km: float
    eccentricity: float
    inclination_deg: float
    plane_deg: float


@dataclass
class BurnFigures:
    burn_time: datetime
    start_time: datetime
    end_time: datetime
    delta_v_m_per_s: Estimate
    change: Change
    low_thrust: bool


@dataclass
class ManeuverFigures(Place):
    activity: str | None
    burn_time: datetime | None
    burns: list[BurnFigures]
    from_longitude_deg: float | None
    delta_v_m_per_s: Estimate | None
    direction: str | None
    change: Change | None
    low_thrust: bool
    confirmed: bool
    anomalous_elements: list[Element]
    anomaly_sigmas: float
    times_usual_burn: float | None


def _digits(value: float) -> float:
    return float(f"{value:.4g}")


def place_of(tracks: Tracks, row: int) -> tuple[float, float | None, float | None]:
    """The fields of a Place."""
    altitude_km = round(tracks.latest["sma_km"].item(row) - EARTH_RADIUS_KM, 1)
    if tracks.objects["regime"].item(row) != GEO:
        return altitude_km, None, None
    longitude, drift = longitudes_and_drifts(tracks.latest[row : row + 1])[0].tolist()
    return altitude_km, round(longitude, 2), round(drift, 3)


def direction_of(burn: Burn) -> str:
    if 2 * burn.plane_m_per_s**2 > burn.delta_v_m_per_s**2:
        return "plane"
    if burn.reshaped and burn.shape_km > 2 * abs(burn.height_km):
        return "shape"
    return "raise" if (burn.excursion_km or burn.height_km) > 0 else "lower"


def _burn_figures(burn: Burn, sma_km: float) -> BurnFigures:
    value, error = burn.delta_v_m_per_s, SIGMAS_FOR_90_PERCENT * burn.error_m_per_s
    angles_deg = math.degrees(burn.inclination_change_rad), math.degrees(burn.turn_km / sma_km)
    return BurnFigures(
        datetime_from_day(burn.burn_day),
        datetime_from_day(burn.start_day),
        datetime_from_day(burn.end_day),
        Estimate(_digits(value), _digits(max(value - error, 0)), _digits(value + error)),
        Change(*map(_digits, (burn.height_km, burn.shape_km / sma_km, *angles_deg))),
        burn.is_low_thrust,
    )


def maneuver_figures(maneuver: Maneuver, tracks: Tracks, row: int) -> ManeuverFigures:
    total, course, place = maneuver.total, maneuver.course, place_of(tracks, row)
    sma_km = (course.sma_km + course.from_sma_km) / 2 if course else place[0] + EARTH_RADIUS_KM
    whole, has_burned = _burn_figures(total, sma_km), maneuver.activity != Activity.ADRIFT
    return ManeuverFigures(
        *place,
        activity=maneuver.activity.name.lower() if maneuver.activity else None,
        burn_time=whole.burn_time if has_burned else None,
        burns=[whole if burn is total else _burn_figures(burn, sma_km) for burn in maneuver.burns],
        from_longitude_deg=round(course.from_longitude_deg, 2) if course and course.in_belt else None,
        delta_v_m_per_s=whole.delta_v_m_per_s if has_burned else None,
        direction=direction_of(total) if has_burned else None,
        change=whole.change if has_burned else None,
        low_thrust=whole.low_thrust,
        confirmed=total.seconded and total.stands,
        anomalous_elements=ELEMENTS_OF_MASK[total.anomalous],
        anomaly_sigmas=round(total.anomaly_sigmas, 1),
        times_usual_burn=_digits(total.delta_v_m_per_s / total.habit_m_per_s) if total.habit_m_per_s else None,
    )
