"""A year of each object's days, and running totals of them by age.

Baselines belong to objects, not groups. So a launch or a re-entry changes no group's expectation, and a fleet that is
named today has its baseline at once. Days are counted only when the feed worked: an outage forgets nothing.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from monitor.arrays import Floats, Ints, Record, Records, kernel
from monitor.rates.days import MANEUVER, MEASURES

BAND_EDGES_DAYS = (0, 4, 7, 28, 91, 364)
KEPT_DAYS = BAND_EDGES_DAYS[-1]
BANDS = len(BAND_EDGES_DAYS) - 1
MEASURE_COUNT = len(MEASURES)
STEPS_PER_DAY = 1024  # expectations in such steps add up exactly, so the order of the rows cannot matter

Bands = NDArray[np.int32]


class Period(NamedTuple):
    """Bands from the newest up to `recent_end`, against those from `baseline_start` up to `baseline_end`."""

    recent_end: int
    baseline_start: int
    baseline_end: int
    least_baseline_days: int
    dispersion: float  # see `judging`


# Four days find a step soonest, and the week a smaller one. The four weeks' baseline ends a quarter ago, so that a slow
# rise cannot drag it along.
PERIODS = (Period(1, 2, 4, 10, 1.0), Period(2, 2, 4, 10, 1.0), Period(3, 4, 5, 21, 1.5))
WEEK = 1

KEPT_DAY = np.dtype([("anomalous", "u1"), ("covered_days", "u1"), ("sets", "u1"), ("anomalous_sets", "u1")])
# Columns of a band's totals, after one for each measure.
SEEN_DAYS, COVERED_DAYS, SETS, ANOMALOUS_SETS, COLUMNS = range(MEASURE_COUNT, MEASURE_COUNT + 5)


@kernel
def _add(totals: Bands, day: Record, sign: int) -> None:
    for measure in range(MEASURE_COUNT):
        totals[measure] += sign * (day.anomalous >> measure & 1)
    totals[SEEN_DAYS] += sign
    totals[COVERED_DAYS] += sign * day.covered_days
    totals[SETS] += sign * day.sets
    totals[ANOMALOUS_SETS] += sign * day.anomalous_sets


@kernel
def push_day(
    days: Records,  # of OBJECT_DAY
    rows: Ints,
    number: int,  # of days pushed before
    kept: Records,  # (rows, KEPT_DAYS) of KEPT_DAY, a ring
    bands: Bands,  # (rows, BANDS, COLUMNS)
) -> None:
    for row in range(len(kept)):
        for band in range(BANDS):
            aging = kept[row, (number - BAND_EDGES_DAYS[band + 1]) % KEPT_DAYS]
            if aging.sets:
                _add(bands[row, band], aging, -1)
                if band + 1 < BANDS:
                    _add(bands[row, band + 1], aging, 1)
        kept[row, number % KEPT_DAYS].sets = 0
    for index, row in enumerate(rows):
        day, slot = days[index], kept[row, number % KEPT_DAYS]
        if day.counted:
            slot.anomalous, slot.covered_days = day.anomalous, day.covered_days
            slot.sets, slot.anomalous_sets = day.sets, day.anomalous_sets
            _add(bands[row, 0], slot, 1)


@kernel
def split(bands: Bands, period: Period, recent: Ints, baseline: Ints) -> bool:  # (BANDS, COLUMNS), (COLUMNS,) twice
    """Fill in one object's totals for the two sides of a period. True if it has enough of both to be tested."""
    for column in range(COLUMNS):
        recent[column] = baseline[column] = 0
        for band in range(period.recent_end):
            recent[column] += bands[band, column]
        for band in range(period.baseline_start, period.baseline_end):
            baseline[column] += bands[band, column]
    return recent[SEEN_DAYS] > 0 and baseline[COVERED_DAYS] >= period.least_baseline_days


@kernel
def exposure(measure: int) -> int:
    """The column of object-days: burns come with time, whether or not a day has sets."""
    return COVERED_DAYS if measure == MANEUVER else SEEN_DAYS


@kernel
def expected_days(recent: Ints, baseline: Ints, measure: int) -> float:
    """Other anomalies mix burns with noise, which comes with sets, so they get the larger of the two forecasts."""
    scale = recent[COVERED_DAYS] / baseline[COVERED_DAYS]
    scale = max(scale, recent[exposure(measure)] / baseline[exposure(measure)])
    return np.rint(baseline[measure] * scale * STEPS_PER_DAY) / STEPS_PER_DAY


@kernel
def by_object(bands: Bands, rows: Ints, period: Period, measure: int) -> tuple[Floats, Floats]:
    """Anomalous days found and expected. Both are zero for an object that cannot be tested."""
    found, expected = np.zeros(len(rows)), np.zeros(len(rows))
    recent, baseline = np.empty(COLUMNS, np.int64), np.empty(COLUMNS, np.int64)
    for index, row in enumerate(rows):
        if split(bands[row], period, recent, baseline):
            found[index], expected[index] = recent[measure], expected_days(recent, baseline, measure)
    return found, expected


@kernel
def busiest_rate(kept: Records, rows: Ints, number: int, period: Period, measure: int) -> float:
    """The highest rate of these objects in any stretch of the baseline that is as long as the recent period."""
    first_age, end_age = BAND_EDGES_DAYS[period.baseline_start], min(BAND_EDGES_DAYS[period.baseline_end], number)
    hits, days = np.zeros(end_age - first_age + 1), np.zeros(end_age - first_age + 1)
    for row in rows:
        for age in range(first_age, end_age):
            day = kept[row, (number - 1 - age) % KEPT_DAYS]
            if day.sets:
                hits[age - first_age + 1] += day.anomalous >> measure & 1
                days[age - first_age + 1] += day.covered_days if measure == MANEUVER else 1
    length = min(BAND_EDGES_DAYS[period.recent_end], end_age - first_age)
    hits, days = hits.cumsum(), days.cumsum()
    hits, days = hits[length:] - hits[:-length], days[length:] - days[:-length]
    # A stretch that the feed or a storm left nearly empty says little.
    return (hits / np.maximum(days, max(days.max() / 2, 1))).max()
