import numpy as np

from monitor.rates.counts import OBJECT_DAY
from monitor.rates.history import AGES, KEPT_DAYS, History, push_day


def plain_sums(days):
    days = days[days["counted"]]
    known = days[days["activities"] != 0]
    return [
        *(np.count_nonzero(days["anomalous"] & 1 << bit) for bit in range(8)),
        *(np.count_nonzero(days["activities"] & 1 << bit) for bit in range(1, 10)),
        *(len(days), days["covered_days"].sum(), len(known), known["covered_days"].sum()),
        *(days["sets"].sum(), days["anomalous_sets"].sum()),
    ]


def test_running_sums_equal_a_recount_after_the_ring_has_wrapped_and_after_a_restart():
    rng = np.random.default_rng(1)
    days = np.zeros((2 * KEPT_DAYS + 5, 3), OBJECT_DAY)
    for name in ("anomalous", "covered_days", "sets", "anomalous_sets"):
        days[name] = rng.integers(1, 256, days.shape)
    days["activities"] = rng.integers(1, 1024, days.shape) * (rng.random(days.shape) < 0.8)
    has_sets = rng.random(days.shape) < 0.7
    days["counted"] = has_sets & (rng.random(days.shape) < 0.9)
    history, restarted = History(), History()
    history.grow(3)
    for day, of_day in enumerate(days):
        rows = np.flatnonzero(has_sets[day])
        push_day(day, of_day[rows], rows, *history.tables)
    restarted.restore(history.snapshot(), history.day_count)
    expected = [[plain_sums(days[-age:, row]) for age in AGES] for row in range(3)]
    assert history.sums[:3].tolist() == restarted.sums.tolist() == expected
