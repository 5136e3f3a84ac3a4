"""Every group's recent days against its baseline and its peers, for every period and measure at once."""

import numpy as np

from monitor.arrays import Bools, Floats, Ints, kernel
from monitor.orbits.mean import REGIMES
from monitor.rates.days import MEASURES
from monitor.rates.groups import SHELLS, Membership
from monitor.rates.history import (
    ANOMALOUS_SETS,
    COLUMNS,
    MEASURE_COUNT,
    PERIODS,
    SETS,
    Bands,
    Period,
    expected_days,
    exposure,
    split,
)
from monitor.rates.statistics import chi_square

UNITS = 1 << 16  # fractions of a day are added as integers, so that the order of the rows cannot matter
PEER_PRIOR_DAYS = 3  # added to what the peers are expected to have, as a few would make their ratio noisy
LEAST_PEERS = 10

# One object's contribution. UNTESTED holds the recent totals of objects that have no baseline yet.
RECENT, BASELINE, UNTESTED, EXPECTED, PEER_FOUND, PEER_EXPECTED, PARTS = range(7)
TESTED_OBJECTS = EXPECTED * COLUMNS + MEASURE_COUNT
UNTESTED_OBJECTS = TESTED_OBJECTS + 1
_EXPOSURES = [exposure.py_func(measure) for measure in range(len(MEASURES))]  # type: ignore[attr-defined]


@kernel
def _sum_by_group(
    bands: Bands,
    period: Period,
    numbers: Ints,
    fleet_masks: Ints,
    fleet_numbers: Ints,
    shells: Ints,
    peer_weights: Floats,
    sums: Ints,  # (groups, SHELLS, PARTS * COLUMNS)
) -> None:
    part = np.zeros((PARTS, COLUMNS), np.int64)
    flat, recent, baseline = part.reshape(-1), part[RECENT], part[BASELINE]
    for row in range(len(numbers)):
        flat[:] = 0
        if split(bands[row], period, recent, baseline):
            for measure in range(MEASURE_COUNT):
                expected = UNITS * expected_days(recent, baseline, measure)
                part[EXPECTED, measure] = round(expected)
                part[PEER_EXPECTED, measure] = round(expected * peer_weights[row])
                part[PEER_FOUND, measure] = round(UNITS * recent[measure] * peer_weights[row])
            flat[TESTED_OBJECTS] = 1
        elif recent[SETS]:
            for column in range(COLUMNS):
                part[UNTESTED, column], recent[column], baseline[column] = recent[column], 0, 0
            flat[UNTESTED_OBJECTS] = 1
        else:
            continue
        for label in range(numbers.shape[1]):
            _add(sums[numbers[row, label], shells[row]], flat)
        for bit in range(len(fleet_numbers)):
            if fleet_masks[row] >> bit & 1:
                _add(sums[fleet_numbers[bit], shells[row]], flat)


@kernel
def _add(total: Ints, part: Ints) -> None:
    for index in range(len(part)):
        total[index] += part[index]


def share(hits: Floats | Ints, trials: Floats | Ints) -> Floats:
    return hits / np.where(trials > 0, trials, np.inf)


class Comparison:
    """Arrays are (periods, groups) or (periods, groups, measures)."""

    def __init__(self, bands: Bands, membership: Membership) -> None:
        by_shell = np.zeros((len(PERIODS), len(membership.groups), SHELLS, PARTS * COLUMNS), np.int64)
        labels = membership.numbers, membership.fleet_masks, membership.fleet_numbers, membership.shells
        for period, sums in zip(PERIODS, by_shell, strict=True):
            _sum_by_group(bands, period, *labels, membership.peer_weights, sums)
        total = by_shell.sum(axis=2)
        recent, baseline = _part(total, RECENT), _part(total, BASELINE)
        self.tested_objects = total[..., TESTED_OBJECTS]
        self.objects = self.tested_objects + total[..., UNTESTED_OBJECTS]
        self.found, self.object_days = recent[..., :MEASURE_COUNT], recent[..., _EXPOSURES]
        self.expected = _part(total, EXPECTED, MEASURE_COUNT) / UNITS

        shown = np.where(self.tested_objects[..., None] > 0, recent, _part(total, UNTESTED))
        self.rate = share(shown[..., :MEASURE_COUNT], shown[..., _EXPOSURES])
        self.baseline_rate = np.minimum(share(self.expected, self.object_days), 1)
        self.set_rate = share(shown[..., ANOMALOUS_SETS], shown[..., SETS])
        self.baseline_set_rate = share(baseline[..., ANOMALOUS_SETS], baseline[..., SETS])

        self.peer_ratio, self.has_peers = _peers(by_shell)
        allowance = np.maximum(self.peer_ratio, 1)
        self.ratio = self.found / np.maximum(self.expected, 1)
        self.ratio_over_peers = self.ratio / allowance
        days = baseline[..., _EXPOSURES]
        self.chi_square = self._chi_square(self.baseline_rate, days)
        self.chi_square_over_peers = self._chi_square(np.minimum(self.baseline_rate * allowance, 1), days)

    def _chi_square(self, baseline_rate: Floats, baseline_days: Ints) -> Floats:
        """Zero unless the rate rose."""
        statistic = chi_square(self.found, self.object_days, baseline_rate * baseline_days, baseline_days)
        return statistic * (self.rate > baseline_rate)


def _part(sums: Ints, part: int, columns: int = COLUMNS) -> Ints:
    return sums[..., part * COLUMNS : part * COLUMNS + columns]


def _peers(by_shell: Ints) -> tuple[Floats, Bools]:
    """The rise of the objects outside each group, weighted to its own shells; and whether there are enough."""
    others = by_shell[:, : len(REGIMES)].sum(axis=1, keepdims=True) - by_shell
    found, expected = (_part(others, part, MEASURE_COUNT) / UNITS for part in (PEER_FOUND, PEER_EXPECTED))
    # The first standard deviation of the peers' rise or fall may be chance.
    beyond_chance = np.sign(found - expected) * np.maximum(np.abs(found - expected) - np.sqrt(expected), 0)
    ratios = 1 + beyond_chance / (expected + PEER_PRIOR_DAYS)
    objects = by_shell[..., TESTED_OBJECTS]
    # By expectation, or by head count for a group that has never had an anomaly.
    weights = _part(by_shell, EXPECTED, MEASURE_COUNT) + objects[..., None]
    with_peers = (objects * (others[..., TESTED_OBJECTS] >= LEAST_PEERS)).sum(axis=2)
    return share((weights * ratios).sum(axis=2), weights.sum(axis=2)), 2 * with_peers > objects.sum(axis=2)
