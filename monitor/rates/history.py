"""A year of each object's days, and running sums of them by age.

Baselines belong to objects, not groups. So a launch or a re-entry changes no group's expectation, and a fleet that is
named today has its baseline at once. Ages count only days on which the feed worked: an outage forgets nothing.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from monitor.arrays import Bools, Floats, Ints, Records, State, allocating_kernel, grown, kernel
from monitor.cores import in_parts
from monitor.rates.counts import (
    ACTIVITY_COVERED_DAYS,
    ACTIVITY_SEEN_DAYS,
    COLUMNS,
    COVERED_DAYS,
    DAY_VERDICT,
    MANEUVER,
    MEASURE_COUNT,
    SEEN_DAYS,
    TRIALS,
    UPKEEP,
    add_day,
    hits_of,
    trials_of,
)
from monitor.restoring import by_field_name

KEPT_DAYS = 364
PART_OBJECTS = 2048
STEPS_PER_DAY = 1024  # expectations in such steps add up exactly, so the order of the rows cannot matter

Sums = NDArray[np.int32]


class Period(NamedTuple):
    """The newest `days`, against those aged from `baseline_from` up to `baseline_to`."""

    days: int
    baseline_from: int
    baseline_to: int
    least_baseline_days: int


FOUR_DAYS, WEEK, FORTNIGHT, FOUR_WEEKS, SLOW, FIRST_FOR_FLEETS = range(6)
PERIODS = (
    Period(4, 7, 91, 10),
    Period(7, 7, 91, 10),
    Period(14, 14, 91, 14),
    Period(28, 28, 182, 21),
    Period(28, 91, KEPT_DAYS, 21),  # its baseline ends a quarter ago, so that a slow rise cannot drag it along
    # A few satellites burn so seldom that they need longer, and a period that fits their rhythm.
    Period(21, 21, 91, 21),
    Period(42, 42, 182, 28),
    Period(63, 63, KEPT_DAYS, 42),
)
AGES = np.unique([period[:3] for period in PERIODS])  # an object has a sum of the days younger than each of these
_PLACES = np.searchsorted(AGES, [period[:3] for period in PERIODS])
_LEAST_BASELINE_DAYS = np.array([period.least_baseline_days for period in PERIODS])


class Stretches(NamedTuple):
    """A group's baseline, cut every way into stretches as long as the recent period."""

    lowest_rate: float
    highest_rate: float
    mean_active_objects: float


@kernel
def push_day(date: int, days: Records, rows: Ints, kept: Records, sums: Sums, dates: Ints, day_count: Ints) -> None:
    """Add a date's OBJECT_DAY rows. The last four arguments are a history's `tables`."""
    number = day_count[0]
    dates[number % KEPT_DAYS], day_count[0] = date, number + 1
    for row in range(len(kept)):
        for place, age in enumerate(AGES):
            if age <= number and kept[row, (number - age) % KEPT_DAYS].sets:
                add_day(sums[row, place], kept[row, (number - age) % KEPT_DAYS], -1)
        kept[row, number % KEPT_DAYS].sets = 0
    for index, row in enumerate(rows):
        day, slot = days[index], kept[row, number % KEPT_DAYS]
        if day.counted:
            slot.anomalous, slot.activities, slot.covered_days = day.anomalous, day.activities, day.covered_days
            slot.sets, slot.anomalous_sets = day.sets, day.anomalous_sets
            for place in range(len(AGES)):
                add_day(sums[row, place], slot, 1)


@kernel
def _recount(kept: Records, number: int, sums: Sums) -> None:
    for row in range(len(kept)):
        age = 0
        for place in range(len(AGES)):
            for column in range(COLUMNS if place else 0):
                sums[row, place, column] = sums[row, place - 1, column]
            while age < min(AGES[place], number):
                age += 1
                if kept[row, (number - age) % KEPT_DAYS].sets:
                    add_day(sums[row, place], kept[row, (number - age) % KEPT_DAYS], 1)


@kernel
def split(sums: Sums, period: int, recent: Ints, baseline: Ints) -> bool:  # (AGES, COLUMNS), (COLUMNS,) twice
    """Fill in one object's sums for the two sides of a period. True if it has enough of both to be tested."""
    recent_end, baseline_start, baseline_end = _PLACES[period, 0], _PLACES[period, 1], _PLACES[period, 2]
    for column in range(COLUMNS):
        recent[column] = sums[recent_end, column]
        baseline[column] = sums[baseline_end, column] - sums[baseline_start, column]
    if baseline[ACTIVITY_COVERED_DAYS] < _LEAST_BASELINE_DAYS[period]:
        for measure in range(UPKEEP, MEASURE_COUNT):
            recent[measure] = baseline[measure] = 0
        for column in (ACTIVITY_SEEN_DAYS, ACTIVITY_COVERED_DAYS):
            recent[column] = baseline[column] = 0
    return recent[SEEN_DAYS] > 0 and baseline[COVERED_DAYS] >= _LEAST_BASELINE_DAYS[period]


@kernel
def expected_days(recent: Ints, baseline: Ints, measure: int) -> float:
    if not baseline[measure]:
        return 0.0
    scale = recent[TRIALS[measure]] / baseline[TRIALS[measure]]
    if measure < MANEUVER:  # these mix noise, which comes with sets, and burns, which come with time
        scale = max(scale, recent[COVERED_DAYS] / baseline[COVERED_DAYS])
    return np.rint(baseline[measure] * scale * STEPS_PER_DAY) / STEPS_PER_DAY


@allocating_kernel
def _by_object(sums: Sums, rows: Ints, period: int, measure: int) -> tuple[Floats, Floats]:
    found, expected = np.zeros(len(rows)), np.zeros(len(rows))
    recent, baseline = np.empty(COLUMNS, np.int64), np.empty(COLUMNS, np.int64)
    for index, row in enumerate(rows):
        if split(sums[row], period, recent, baseline):
            found[index], expected[index] = recent[measure], expected_days(recent, baseline, measure)
    return found, expected


@allocating_kernel
def _by_day(kept: Records, rows: Ints, slots: Ints, measure: int, length: int) -> Ints:
    """For each slot: hits, trials, and the objects with a hit in the stretch that ends there."""
    daily = np.zeros((3, len(slots)), np.int64)
    for row in rows:
        last_hit = -length
        for index, slot in enumerate(slots):
            day = kept[row, slot]
            if day.sets:
                daily[1, index] += trials_of(day, TRIALS[measure])
                if hits_of(day) >> measure & 1:
                    daily[0, index] += 1
                    last_hit = index
            daily[2, index] += index - last_hit < length
    return daily


class History:
    def __init__(self) -> None:
        self._kept = np.zeros((0, KEPT_DAYS), DAY_VERDICT)  # a ring; a day with no sets does not count
        self._dates = np.zeros(KEPT_DAYS, np.int64)
        self.row_count = 0
        self.sums = np.zeros((0, len(AGES), COLUMNS), np.int32)
        self._day_count = np.zeros(1, np.int64)

    @property
    def day_count(self) -> int:
        return self._day_count.item()

    @property
    def tables(self) -> tuple[Records, Sums, Ints, Ints]:
        return self._kept[: self.row_count], self.sums, self._dates, self._day_count

    def grow(self, row_count: int) -> None:
        self.row_count = row_count
        self._kept, self.sums = grown(self._kept, row_count), grown(self.sums, row_count)

    def span(self, from_age: int, to_age: int) -> tuple[int, int]:
        """The first of the days of those ages, and the day after the last."""
        dates = self._dates[self._slots(min(from_age, self.day_count - 1), to_age)]
        return int(dates[-1]), int(dates[0]) + 1

    def by_object(self, rows: Ints, period: int, measure: int) -> tuple[Floats, Floats]:
        """Days found and expected. Both are zero for an object that cannot be tested."""
        return _by_object(self.sums, rows, period, measure)

    def in_activity(self, rows: Ints, period: int) -> Bools:
        return self.sums[rows, _PLACES[period, 0], UPKEEP + 1 : MEASURE_COUNT].sum(axis=1) > 0

    def stretches(self, rows: Ints, period: Period, measure: int) -> Stretches:
        slots = self._slots(period.baseline_from, period.baseline_to)
        length = min(period.days, len(slots))
        parts = in_parts(lambda a, b: _by_day(self._kept, rows[a:b], slots, measure, length), len(rows), PART_OBJECTS)
        daily = np.sum(parts, axis=0)
        hits, trials = (np.convolve(counts, np.ones(length), "valid") for counts in daily[:2])
        is_full = trials >= trials.max() / 2  # one that the feed or a storm left nearly empty says little
        rates = hits[is_full] / np.maximum(trials[is_full], 1)
        return Stretches(float(rates.min()), float(rates.max()), float(daily[2, length - 1 :][is_full].mean()))

    def forget(self, rows: Ints) -> None:
        self._kept[rows], self.sums[rows] = np.zeros(1, DAY_VERDICT), 0

    def rewind(self, today: int) -> None:
        self._dates = np.minimum(self._dates, today - 1)

    def snapshot(self) -> State:
        return {"kept": self._kept[: self.row_count], "day_ring": self._dates}

    def restore(self, state: State, day_count: int) -> None:
        self._kept, self._dates = by_field_name(state["kept"], DAY_VERDICT), np.array(state["day_ring"])
        self.row_count, self._day_count[0] = len(self._kept), day_count
        self.sums = np.zeros((len(self._kept), len(AGES), COLUMNS), np.int32)
        _recount(self._kept, day_count, self.sums)

    def _slots(self, from_age: int, to_age: int) -> Ints:
        return (self.day_count - 1 - np.arange(from_age, min(to_age, self.day_count))) % KEPT_DAYS
