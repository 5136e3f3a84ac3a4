"""The paper's scan: with the gate wide open, PairWatch on each of 6,000 low objects against its ten nearest."""

import time
from pathlib import Path

import click
import numpy as np

from benchmarks.pair_support import as_one_arrival, catalog_between, new_monitor
from benchmarks.support import data_option
from monitor.engine import Monitor
from schemas.elsets import in_arrival_order
from schemas.messages.pairs import PAIR_SCORE
from schemas.times import US_PER_DAY
from stream.devices.pool import open_device
from stream.reports.wording import day_of
from stream.weights import load_weights

WIDE_OPEN = {"gate_range_km": 100_000, "gate_speed_m_per_s": 100_000, "gate_stay_h": 0, "horizon_h": 0}
WINDOW_DAYS = 14


@click.command(help=__doc__)
@data_option
@click.option("--objects", default=6000)
@click.option("--date", default="2026-03-01T12:00", help="The time of the scan.")
@click.option("--device", "devices", multiple=True, default=["cpu"], help="Give it again to compare devices.")
def main(data: Path, objects: int, date: str, devices: tuple[str, ...]) -> None:
    now_day = day_of(date)
    sets = catalog_between(data, now_day - WINDOW_DAYS - 1, now_day)
    history, today = (
        sets[sets["known_us"] < (now_day - 1) * US_PER_DAY],
        sets[sets["known_us"] >= (now_day - 1) * US_PER_DAY],
    )
    low = np.unique(today["norad_id"][today["mean_motion_rev_per_day"] > 11.25])
    chosen = np.random.default_rng(0).choice(low, objects, replace=False)
    monitor = new_monitor()
    monitor.process(history[np.isin(history["norad_id"], chosen)], "replay")
    monitor.take_scores()
    monitor.configure(new_monitor(pairs=WIDE_OPEN).settings)

    start_s = time.perf_counter()
    monitor.process(in_arrival_order(as_one_arrival(today[np.isin(today["norad_id"], chosen)], now_day)), "replay")
    search_s = time.perf_counter() - start_s
    print(f"{monitor.object_count:,} objects: search and events {search_s:.1f} s")
    first = None
    for name in devices:
        scanning, device = Monitor.restore(monitor.snapshot(), monitor.settings, load_weights()), open_device(name)
        start_s, start_cpu_s = time.perf_counter(), time.process_time()
        messages = [score.message for score in scanning.take_scores(device) if score.message]
        score_s, cpu_s = time.perf_counter() - start_s, time.process_time() - start_cpu_s
        scores = np.array([message["pairwatch_score"] for message in messages if message["type"] == PAIR_SCORE])
        print(f"  {name}: {len(scores):,} pairs in {score_s:.1f} s ({cpu_s:.0f} s of CPU)")
        print(f"    {search_s + score_s:.0f} s with the search")
        if first is None:
            first = scores
        else:
            apart = np.abs(scores - first)
            print(f"    {np.count_nonzero(apart)} scores differ from those on {devices[0]}, by up to {apart.max():.4f}")


if __name__ == "__main__":
    main()
