"""The paper's scan: with the gate wide open, PairWatch on each of 6,000 low objects against its ten nearest."""

import time
from pathlib import Path

import click
import numpy as np

from benchmarks.pairs.support import as_one_arrival, catalog_between, new_monitor
from benchmarks.support import data_option
from schemas.elsets import in_arrival_order
from schemas.messages.pairs import PAIR_SCORE
from schemas.times import US_PER_DAY
from stream.reports.wording import day_of
from tests.models.test_weights import RELEASED_WEIGHTS

WIDE_OPEN = {"gate_range_km": 100_000, "gate_speed_m_per_s": 100_000, "gate_stay_h": 0, "horizon_h": 0}
WINDOW_DAYS = 14


@click.command(help=__doc__)
@data_option
@click.option("--objects", default=6000)
@click.option("--date", default="2026-03-01T12:00", help="The time of the scan.")
@click.option("--weights", type=Path, default=RELEASED_WEIGHTS, help="With the hourly form. Speed is the same for any.")
def main(data: Path, objects: int, date: str, weights: Path) -> None:
    now_day = day_of(date)
    sets = catalog_between(data, now_day - WINDOW_DAYS - 1, now_day)
    history, today = (
        sets[sets["known_us"] < (now_day - 1) * US_PER_DAY],
        sets[sets["known_us"] >= (now_day - 1) * US_PER_DAY],
    )
    low = np.unique(today["norad_id"][today["mean_motion_rev_per_day"] > 11.25])
    chosen = np.random.default_rng(0).choice(low, objects, replace=False)
    monitor = new_monitor(weights=weights)
    monitor.process(history[np.isin(history["norad_id"], chosen)], "replay")
    monitor.take_scores()
    monitor.configure(new_monitor(pairs=WIDE_OPEN).settings)

    start_s = time.perf_counter()
    monitor.process(in_arrival_order(as_one_arrival(today[np.isin(today["norad_id"], chosen)], now_day)), "replay")
    search_s, start_s, start_cpu_s = time.perf_counter() - start_s, time.perf_counter(), time.process_time()
    scores = monitor.take_scores()
    score_s, cpu_s = time.perf_counter() - start_s, time.process_time() - start_cpu_s
    windows = sum(score.message is not None and score.message["type"] == PAIR_SCORE for score in scores)
    print(f"{monitor.object_count:,} objects: {search_s + score_s:.0f} s, of which search and events {search_s:.1f} s")
    print(f"  {windows:,} pairs scored in {score_s:.1f} s ({cpu_s:.0f} s of CPU)")


if __name__ == "__main__":
    main()
