"""Every call into the sgp4 library."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, repeat
from typing import Any

import numpy as np
from sgp4.api import WGS72, Satrec

from monitor.arrays import Floats, Records
from monitor.orbits.mean import ORBIT, TWO_PI
from monitor.restoring import row_reader
from schemas.earth import EARTH_RADIUS_KM
from schemas.elsets import ELSET, ElementSets
from schemas.times import US_PER_DAY

MINUTES_PER_DAY = 1440
UNIX_EPOCH_JULIAN_DATE = 2_440_587.5
DAYS_FROM_SGP4_EPOCH_TO_1970 = 7306
PLACEHOLDER_NUMBER = 1  # sgp4 takes no catalog number over 339999, and never uses it

_COPIED = ("mean_motion_rev_per_day", "eccentricity", "bstar", "provider")
_ANGLES = ("inclination", "raan", "arg_perigee", "mean_anomaly")
_MEASURED = ["sma_km", "sma_km_per_day", "eccentricity_per_day", *(f"{name}_rad_per_day" for name in _ANGLES)]
RATES = np.dtype([(name, ORBIT[name]) for name in _MEASURED])
_ELEMENTS = (
    *("epoch_day", "bstar", "eccentricity", "arg_perigee_rad", "inclination_rad", "mean_anomaly_rad"),
    *("mean_motion_rev_per_day", "raan_rad"),
)
_read_elements = row_reader(ORBIT, _ELEMENTS)


def _init_arguments(elements: Sequence[Any]) -> tuple[Any, ...]:
    """From the fields that `_ELEMENTS` names, of one set or as columns."""
    epoch_day, bstar, eccentricity, perigee, inclination, anomaly, rev_per_day, node = elements
    epoch, rad_per_minute = epoch_day + DAYS_FROM_SGP4_EPOCH_TO_1970, rev_per_day * (TWO_PI / MINUTES_PER_DAY)
    shape = eccentricity, perigee, inclination, anomaly, rad_per_minute, node
    return WGS72, "i", PLACEHOLDER_NUMBER, epoch, bstar, 0.0, 0.0, *shape


def _arguments_of_each(orbits: Records) -> Iterator[tuple[Any, ...]]:
    columns = _init_arguments([orbits[name] for name in _ELEMENTS])
    return zip(*(c.tolist() if isinstance(c, np.ndarray) else repeat(c) for c in columns), strict=False)


def satellites(orbits: Records) -> list[Satrec]:
    result = [Satrec() for _ in range(len(orbits))]
    for satellite, arguments in zip(result, _arguments_of_each(orbits), strict=True):
        satellite.sgp4init(*arguments)
    return result


def state_at(orbits: Records, index: int, day: float) -> tuple[Sequence[float], Sequence[float]]:
    """TEME position (km) and velocity (km/s) by one set of a contiguous array; NaN if it has come down."""
    elements, satellite = _read_elements(orbits, index), Satrec()
    satellite.sgp4init(*_init_arguments(elements))
    _, position_km, velocity_km_per_s = satellite.sgp4_tsince((day - elements[0]) * MINUTES_PER_DAY)
    return position_km, velocity_km_per_s


def orbits_from_sets(sets: ElementSets, rates: Records | None = None) -> Records:  # (sets,) of ORBIT
    """`rates` are the sets' `secular_rates`, if those are at hand. `sma_km` is NaN where SGP4 cannot propagate."""
    orbits = np.zeros(len(sets), ORBIT)
    orbits["epoch_day"] = sets["epoch_us"] / US_PER_DAY
    orbits["known_day"] = sets["known_us"] / US_PER_DAY
    for name in _COPIED:
        orbits[name] = sets[name]
    for name in _ANGLES:
        orbits[f"{name}_rad"] = np.radians(sets[f"{name}_deg"])
    orbits[_MEASURED] = _measured_rates(orbits) if rates is None else rates
    return orbits


def secular_rates(sets: ElementSets) -> Records:  # (sets,) of RATES
    return orbits_from_sets(sets)[_MEASURED].astype(RATES)


def _measured_rates(orbits: Records) -> Records:  # (sets,) of RATES
    """Over one revolution, where SGP4's periodic drag terms cancel."""
    rates = np.empty(len(orbits), RATES)
    period_days = 1 / orbits["mean_motion_rev_per_day"]
    s = Satrec()
    init, propagate = s.sgp4init, s.sgp4_tsince
    flat: list[float] = []
    for arguments, minutes in zip(_arguments_of_each(orbits), (period_days * MINUTES_PER_DAY).tolist(), strict=True):
        init(*arguments)
        flat += (s.error or propagate(minutes)[0], s.a, s.am, s.em, s.im, s.Om, s.om, s.mm)
    error, sma, next_sma, eccentricity, *angles = np.fromiter(flat, float, len(flat)).reshape(-1, 8).T

    rates["sma_km"] = np.where(error == 0, sma * EARTH_RADIUS_KM, np.nan)
    rates["sma_km_per_day"] = (next_sma - sma) * EARTH_RADIUS_KM / period_days
    rates["eccentricity_per_day"] = (eccentricity - np.maximum(orbits["eccentricity"], 1e-6)) / period_days
    for name, angle_rad in zip(_ANGLES, angles, strict=True):
        turned_rad = (angle_rad - orbits[f"{name}_rad"] + np.pi) % TWO_PI - np.pi
        rates[f"{name}_rad_per_day"] = (turned_rad + (TWO_PI if name == "mean_anomaly" else 0)) / period_days
    return rates


def sets_from_orbits(orbits: Records) -> ElementSets:
    """The published elements again. The caller adds who they belong to."""
    sets = np.zeros(len(orbits), ELSET)
    sets["epoch_us"] = np.rint(orbits["epoch_day"] * US_PER_DAY)
    sets["known_us"] = np.rint(orbits["known_day"] * US_PER_DAY)
    for name in _COPIED:
        sets[name] = orbits[name]
    for name in _ANGLES:
        sets[f"{name}_deg"] = np.degrees(orbits[f"{name}_rad"]).round(10)
    return sets


def _joined_states(used: list[Satrec], bounds: list[int], days: Floats) -> tuple[Floats, Floats]:
    """Each satellite's states from its bound up to the next, checked all at once."""
    whole_days = np.floor(days)
    dates, fractions = whole_days + UNIX_EPOCH_JULIAN_DATE, days - whole_days
    parts = [s.sgp4_array(dates[a:b], fractions[a:b]) for s, (a, b) in zip(used, pairwise(bounds), strict=True)]
    errors, position_km, velocity_km_per_s = map(np.concatenate, zip(*parts, strict=True))
    # Long after a decay SGP4's drag polynomial turns around and puts the object far out, with no error code.
    ceiling_km = 1.15 * EARTH_RADIUS_KM * np.repeat([s.alta + 1 for s in used], np.diff(bounds))
    lost = (errors != 0) | (np.einsum("ij,ij->i", position_km, position_km) > ceiling_km**2)
    position_km[lost] = velocity_km_per_s[lost] = np.nan
    return position_km, velocity_km_per_s


def states(satellite: Satrec, days: Floats) -> tuple[Floats, Floats]:  # (times, 3) each
    """TEME position (km) and velocity (km/s), or NaN where the object has no position."""
    return _joined_states([satellite], [0, len(days)], days)


def window_states(orbits: Records, days: Floats, nearest: bool = False) -> tuple[Floats, Floats]:  # (times, 3) each
    """States at ascending times, each from the newest set at or before it, else the earliest; or from the nearest."""
    order = np.argsort(orbits["epoch_day"], kind="stable")
    starts = orbits["epoch_day"][order]
    bounds = np.append(np.searchsorted(days, (starts + np.roll(starts, 1)) / 2 if nearest else starts), len(days))
    bounds[0] = 0
    used = np.flatnonzero(np.diff(bounds))
    return _joined_states(satellites(orbits.take(order[used])), [*bounds[used].tolist(), len(days)], days)
