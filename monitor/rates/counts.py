"""Object-days, and the one way that they are counted: for events, gauges, the page and the fleet report alike."""

from typing import get_args

import numpy as np
from numpy.typing import NDArray

from monitor.arrays import Floats, Ints, Record, Records, kernel
from monitor.restoring import by_field_name
from schemas.messages.rates import Measure

MEASURES: tuple[Measure, ...] = get_args(Measure)
MEASURE_COUNT = len(MEASURES)
ANY, MANEUVER, UPKEEP = (MEASURES.index(name) for name in ("any", "maneuver", "upkeep"))
# An object is in one of these for days on end, so what counts is how many objects are.
IS_LASTING = np.arange(MEASURE_COUNT) > UPKEEP
ACTIVITIES_KNOWN = 1  # the bit of `activities` that would stand for none

OBJECT_DAY = np.dtype(
    [
        ("day", "i4"),  # of stream time, since 1970
        ("norad_id", "i4"),
        ("altitude_km", "f4"),  # these three and the regime are those of the day's last set
        ("eccentricity", "f4"),
        ("inclination_deg", "f4"),
        ("delta_v_m_per_s", "f4"),
        ("residual_km", "f4", 6),  # of the most anomalous set, or zero
        ("element_sets", "u1", 6),  # how many were anomalous in each element
        ("sets", "u1"),  # that were scored
        ("anomalous_sets", "u1"),
        ("anomalous", "u1"),  # the day's verdict, a bit for each measure up to MANEUVER
        ("covered_days", "u1"),  # the time in which the burns fell that this day's sets could bear out
        ("regime", "u1"),
        ("counted", "?"),  # toward rate events: false while the object is new, and for low orbits around a storm
        ("activities", "u2"),  # a bit for each Activity, or zero if they are not known
        ("providers", "u1"),  # a bit for each Provider of its sets, or zero if they are not known
        ("in_constellation", "?"),
    ]
)
# As much of it as counting needs.
DAY_VERDICT = np.dtype(
    [(name, OBJECT_DAY[name]) for name in ("anomalous", "covered_days", "sets", "anomalous_sets", "activities")]
)

# A sum of object-days has a column for the hits of each measure, and then these.
SEEN_DAYS, COVERED_DAYS, ACTIVITY_SEEN_DAYS, ACTIVITY_COVERED_DAYS, SETS, ANOMALOUS_SETS, COLUMNS = range(
    MEASURE_COUNT, MEASURE_COUNT + 7
)
# What each measure's hits are out of. Burns come with time, whether or not a day has sets.
TRIALS = np.where(IS_LASTING, ACTIVITY_SEEN_DAYS, SEEN_DAYS)
TRIALS[[MANEUVER, UPKEEP]] = COVERED_DAYS, ACTIVITY_COVERED_DAYS


@kernel
def hits_of(day: Record) -> int:
    """A bit for each measure."""
    return np.int64(day.anomalous) | np.int64(day.activities) >> 1 << UPKEEP  # type: ignore[return-value]


@kernel
def trials_of(day: Record, column: int) -> int:
    if column >= ACTIVITY_SEEN_DAYS and not day.activities:
        return 0
    return 1 if column in (SEEN_DAYS, ACTIVITY_SEEN_DAYS) else day.covered_days


@kernel
def add_day(sums: NDArray[np.int32], day: Record, sign: int) -> None:  # (COLUMNS,), of DAY_VERDICT
    hits = hits_of(day)
    if hits:
        for measure in range(MEASURE_COUNT):
            sums[measure] += sign * (hits >> measure & 1)
    for column in range(SEEN_DAYS, SETS):
        sums[column] += sign * trials_of(day, column)
    sums[SETS] += sign * day.sets
    sums[ANOMALOUS_SETS] += sign * day.anomalous_sets


@kernel
def _add_by_code(days: Records, codes: Ints, sums: NDArray[np.int32]) -> None:
    for index in range(len(days)):
        add_day(sums[codes[index]], days[index], 1)


def summed(days: Records, codes: Ints, count: int) -> NDArray[np.int32]:  # (count, COLUMNS)
    """The object-days of each code. Leave out those that are not `counted` first."""
    sums = np.zeros((count, COLUMNS), np.int32)
    _add_by_code(by_field_name(days, DAY_VERDICT), codes.astype(np.int64), sums)
    return sums


def share(hits: Floats | Ints, trials: Floats | Ints, if_none: float = 0.0) -> Floats:
    return np.where(is_tried := trials > 0, hits / np.where(is_tried, trials, 1), if_none)


def rates_of(sums: Floats | Ints, if_none: float = 0.0) -> Floats:  # (..., COLUMNS) to (..., measures)
    return np.minimum(share(sums[..., :MEASURE_COUNT], sums[..., TRIALS], if_none), 1)
