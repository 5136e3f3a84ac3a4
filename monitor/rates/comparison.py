"""Every group's recent days against its baseline and its peers, for every period and measure at once."""

from collections.abc import Mapping
from functools import cached_property, reduce
from itertools import product
from operator import iadd

import numpy as np

from monitor.arrays import Bools, Floats, Ints, kernel
from monitor.cores import in_parts
from monitor.orbits.mean import REGIMES
from monitor.rates.counts import (
    ANOMALOUS_SETS,
    COLUMNS,
    COVERED_DAYS,
    IS_LASTING,
    MEASURE_COUNT,
    SEEN_DAYS,
    SETS,
    TRIALS,
    rates_of,
    share,
)
from monitor.rates.facts import Counts, Ending, Normal, Trend
from monitor.rates.groups import SHELLS, Membership
from monitor.rates.history import (
    AGES,
    FIRST_FOR_FLEETS,
    PART_OBJECTS,
    PERIODS,
    WEEK,
    History,
    Sums,
    expected_days,
    split,
)

UNITS = 1 << 16  # fractions of a day are added as integers, so that the order of the rows cannot matter
PEER_PRIOR_DAYS = 3  # added to what the peers are expected to have, as a few would make their ratio noisy
LEAST_PEERS = 10

EXPECTED, PEER_FOUND, PEER_EXPECTED, PARTS = range(4)
_WEEK_AGE = int(np.searchsorted(AGES, PERIODS[WEEK].days))
_BASELINE_PLACES = np.searchsorted(AGES, [period[1:3] for period in PERIODS])


@kernel
def _groups_of(numbers: Ints, fleet_mask: int, fleet_numbers: Ints, groups: Ints) -> int:
    count = len(numbers)
    for label in range(count):
        groups[label] = numbers[label]
    for bit in range(len(fleet_numbers)):
        if fleet_mask >> bit & 1:
            groups[count] = fleet_numbers[bit]
            count += 1
    return count


@kernel
def _sum_by_group(
    sums: Sums,
    numbers: Ints,
    fleet_masks: Ints,
    shells: Ints,
    peer_weights: Floats,
    fleet_numbers: Ints,
    scratch: Ints,  # for one object's two sides and its groups
    members: Ints,  # (groups, AGES, COLUMNS), whether or not they can be tested
    seen: Ints,  # (groups,): objects, in the last week
    sides: Ints,  # (periods, groups, recent or baseline, COLUMNS), of the objects that can be tested
    tested: Ints,  # (periods, groups, SHELLS)
    by_shell: Ints,  # (periods, groups, SHELLS, measures, PARTS)
) -> None:
    recent, baseline, room = scratch[:COLUMNS], scratch[COLUMNS : 2 * COLUMNS], scratch[2 * COLUMNS :]
    for row in range(len(numbers)):
        own, shell, weight = sums[row], shells[row], peer_weights[row]
        if not own[-1, SEEN_DAYS]:
            continue
        groups = room[: _groups_of(numbers[row], fleet_masks[row], fleet_numbers, room)]
        for group in groups:
            seen[group] += own[_WEEK_AGE, SEEN_DAYS] > 0
            for place in range(len(AGES)):
                for column in range(COLUMNS):
                    members[group, place, column] += own[place, column]
        for period in range(len(sides)):
            if not split(own, period, recent, baseline):
                continue
            for group in groups:
                tested[period, group, shell] += 1
                for column in range(COLUMNS):
                    sides[period, group, 0, column] += recent[column]
                    sides[period, group, 1, column] += baseline[column]
            for measure in range(MEASURE_COUNT):
                if recent[measure] or baseline[measure]:
                    found, expected = UNITS * recent[measure], UNITS * expected_days(recent, baseline, measure)
                    for group in groups:
                        by_shell[period, group, shell, measure, EXPECTED] += int(expected)
                        by_shell[period, group, shell, measure, PEER_FOUND] += int(found * weight)
                        by_shell[period, group, shell, measure, PEER_EXPECTED] += int(expected * weight)


def _anomalous_share(sums: Ints) -> Floats:
    return share(sums[..., ANOMALOUS_SETS], sums[..., SETS])


class Comparison:
    """Arrays are (periods, groups) or (periods, groups, measures), unless they are of the last week alone."""

    def __init__(self, history: History, membership: Membership, endings: Mapping[Trend, Ending]) -> None:
        self.periods = PERIODS if len(membership.fleet_numbers) else PERIODS[:FIRST_FOR_FLEETS]
        shape = len(self.periods), len(membership.groups)

        def summed(start: int, end: int) -> tuple[Ints, Ints, Ints, Ints, Ints]:
            rows = slice(start, end)
            labels = membership.numbers[rows], membership.fleet_masks[rows], membership.shells[rows]
            members, seen = np.zeros((shape[1], len(AGES), COLUMNS), np.int64), np.zeros(shape[1], np.int64)
            sides, tested = np.zeros((*shape, 2, COLUMNS), np.int64), np.zeros((*shape, SHELLS), np.int64)
            sums = members, seen, sides, tested, np.zeros((*shape, SHELLS, MEASURE_COUNT, PARTS), np.int64)
            rest = membership.peer_weights[rows], membership.fleet_numbers, np.empty(2 * COLUMNS + shape[1], np.int64)
            _sum_by_group(history.sums[rows], *labels, *rest, *sums)
            return sums

        count = len(membership.numbers)
        halves = zip(*in_parts(summed, count, max(count // 2 + 1, PART_OBJECTS)), strict=True)
        members, self.objects, sides, self._tested, self._by_shell = (reduce(iadd, both) for both in halves)
        recent, baseline = sides[:, :, 0], sides[:, :, 1]

        trials = recent[..., TRIALS]
        expected = np.minimum(self._by_shell[..., EXPECTED].sum(axis=2) / UNITS, trials)
        # Those that came down in the baseline are gone by now, and would leave a steady turnover looking like a rise.
        starts, ends = _BASELINE_PLACES[: len(self.periods)].T
        pooled = rates_of(members[:, ends] - members[:, starts]).swapaxes(0, 1)
        expected = np.maximum(expected, pooled * IS_LASTING * trials)
        self.normals: dict[tuple[int, int, int], Normal] = {}
        for trend, ending in sorted(endings.items()):
            for normal, (index, period) in product(ending.normals, enumerate(self.periods)):
                place = index, membership.number_of(trend.group), normal.measure
                is_beyond = trend.sign * (normal.rate * trials[place] - expected[place]) > 0
                if is_beyond and history.day_count - normal.day_count < period.baseline_to:
                    expected[place], self.normals[place] = normal.rate * trials[place], normal

        self.counts = Counts(recent[..., :MEASURE_COUNT], trials, expected, baseline[..., TRIALS])
        self.tested_objects = self._tested.sum(axis=2)
        self._sides, self._week = sides, members[:, _WEEK_AGE]

    @cached_property
    def feed_ratio(self) -> Floats:
        sets_a_day = share(self._sides[..., SETS], self._sides[..., COVERED_DAYS])
        return share(sets_a_day[..., 0], sets_a_day[..., 1], 1)

    @cached_property
    def set_rate(self) -> Floats:
        return _anomalous_share(self._sides[:, :, 0])

    @cached_property
    def baseline_set_rate(self) -> Floats:
        return _anomalous_share(self._sides[:, :, 1])

    @cached_property
    def week_rates(self) -> Floats:
        """This and the next are for gauges, which show a group with no baseline too."""
        return np.where(self.counts.trials[WEEK] > 0, self.counts.rate[WEEK], rates_of(self._week))

    @cached_property
    def week_set_rate(self) -> Floats:
        return np.where(self.tested_objects[WEEK] > 0, self.set_rate[WEEK], _anomalous_share(self._week))

    def peers(self, group: int) -> tuple[Floats, Bools]:  # (periods, measures), (periods,)
        """The change of the objects outside the group, weighted to its own shells; and whether there are enough."""
        own, objects = self._by_shell[:, group], self._tested[:, group]
        others = (self._by_shell[:, : len(REGIMES)].sum(axis=1) - own) / UNITS
        found, expected = others[..., PEER_FOUND], others[..., PEER_EXPECTED]
        # The first standard deviation of the peers' rise or fall may be chance.
        beyond_chance = np.sign(found - expected) * np.maximum(np.abs(found - expected) - np.sqrt(expected), 0)
        ratios = 1 + beyond_chance / (expected + PEER_PRIOR_DAYS)
        weights = own[..., EXPECTED] + objects[..., None]  # by head count where the group has never had a hit
        has_others = self._tested[:, : len(REGIMES)].sum(axis=1) - objects >= LEAST_PEERS
        has_peers = 2 * (objects * has_others).sum(axis=1) > objects.sum(axis=1)
        return share((weights * ratios).sum(axis=1), weights.sum(axis=1), 1), has_peers
