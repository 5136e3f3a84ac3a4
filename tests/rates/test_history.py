from itertools import pairwise

import numpy as np

from monitor.rates.days import OBJECT_DAY
from monitor.rates.history import BAND_EDGES_DAYS, BANDS, COLUMNS, KEPT_DAY, KEPT_DAYS, push_day


def plain_totals(days):
    days = days[days["counted"]]
    measures = [np.count_nonzero(days["anomalous"] & 1 << bit) for bit in range(8)]
    return [*measures, len(days), *(days[name].sum() for name in ("covered_days", "sets", "anomalous_sets"))]


def test_running_totals_equal_a_recount_after_the_ring_has_wrapped():
    rng = np.random.default_rng(1)
    history = np.zeros((2 * KEPT_DAYS + 5, 3), OBJECT_DAY)
    for name in ("anomalous", "covered_days", "sets", "anomalous_sets"):
        history[name] = rng.integers(1, 256, history.shape)
    has_sets = rng.random(history.shape) < 0.7
    history["counted"] = has_sets & (rng.random(history.shape) < 0.9)
    kept, bands = np.zeros((3, KEPT_DAYS), KEPT_DAY), np.zeros((3, BANDS, COLUMNS), np.int32)
    for number, days in enumerate(history):
        rows = np.flatnonzero(has_sets[number])
        push_day(days[rows], rows, number, kept, bands)
    by_age = history[::-1]
    expected = [[plain_totals(by_age[a:b, row]) for a, b in pairwise(BAND_EDGES_DAYS)] for row in range(3)]
    assert bands.tolist() == expected
