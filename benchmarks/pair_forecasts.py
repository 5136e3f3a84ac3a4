"""How often the 90% interval of a forecast range holds the range that later sets give, where neither object burned."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np

from benchmarks.pair_search import kept_pairs
from benchmarks.pair_support import by_day, catalog_between, new_monitor
from benchmarks.support import data_option
from monitor.engine import Monitor
from monitor.orbits.mean import LEO
from monitor.orbits.propagation import satellites, states
from monitor.pairs.episodes.ranges import range_at
from schemas.messages.pairs import PAIR_EVENT
from stream.reports.wording import day_of
from tests.scenes import row_of, standing_burns

WARM_UP_DAYS = 10
SETTLE_DAYS = 3  # until sets on both sides of a forecast's time have come, and a burn before it would show


class Forecast(NamedTuple):
    group: str
    rows: tuple[int, int]
    since_day: float  # the older of its two sets
    day: float
    low_km: float
    high_km: float


def found_km(monitor: Monitor, forecast: Forecast) -> float | None:
    """By SGP4, from the sets nearest in time. None if one burned, or has no set within a day."""
    positions = []
    for row in forecast.rows:
        burns, window = standing_burns(monitor, row), monitor.tracks.window(row)
        nearest = window[[np.abs(window["epoch_day"] - forecast.day).argmin()]]
        burned = (burns["end_day"] > forecast.since_day - 1) & (burns["start_day"] < forecast.day + 1)
        if (
            burned.any()
            or abs(nearest["epoch_day"][0] - forecast.day) > 1
            or nearest["epoch_day"][0] <= forecast.since_day
        ):
            return None
        positions.append(states(satellites(nearest)[0], np.array([forecast.day]))[0])
    return float(np.linalg.norm(positions[0] - positions[1]))


def forecast_of(
    monitor: Monitor, group: str, rows: tuple[int, int], day: float, range_km: dict[str, float]
) -> Forecast:
    since_day = monitor.tracks.latest["epoch_day"][list(rows)].min()
    return Forecast(group, rows, since_day, day, range_km["low"], range_km["high"])


@click.command(help=__doc__)
@data_option
@click.option("--start", default="2026-04-20")
@click.option("--days", default=40)
def main(data: Path, start: str, days: int) -> None:
    monitor, first_day = new_monitor(pairs={"use_pairwatch": False}), day_of(start)
    waiting: list[Forecast] = []
    covered = defaultdict(list)
    for sets in by_day(catalog_between(data, first_day, first_day + days)):
        events = monitor.process(sets, "replay").events
        now_day = monitor.pairs.near.now_day
        for forecast in waiting:
            if forecast.day < now_day - SETTLE_DAYS and (range_km := found_km(monitor, forecast)) is not None:
                covered[forecast.group].append(forecast.low_km <= range_km <= forecast.high_km)
        waiting = [forecast for forecast in waiting if forecast.day >= now_day - SETTLE_DAYS]
        for data_ in (event.message["data"] for event in events if event.message["type"] == PAIR_EVENT):
            a, b = (row_of(monitor, named["norad_id"]) for named in data_["objects"])
            closest = data_["closest_forecast"]
            if "stack" not in data_["relationships"]:
                waiting.append(
                    forecast_of(monitor, "event messages", (a, b), day_of(closest["time"]), closest["range_km"])
                )
        for rows in kept_pairs(monitor) if now_day > first_day + WARM_UP_DAYS else ():
            in_fleet = any(map(monitor.pairs.in_constellation, rows))
            kind = (
                "constellations" if in_fleet else "low" if monitor.tracks.objects["regime"][rows[0]] == LEO else "high"
            )
            for ahead_days in (1, 3):
                range_km = range_at(monitor.tracks, monitor.pairs.near.pairings, *rows, now_day + ahead_days)[
                    "range_km"
                ]
                waiting.append(
                    forecast_of(monitor, f"{kind}, {ahead_days} d ahead", rows, now_day + ahead_days, range_km)
                )
    covered["all"] = [hit for hits in covered.values() for hit in hits]
    for group, hits in sorted(covered.items()):
        print(f"{group:28} {len(hits):6,} forecasts, {np.mean(hits):.1%} covered")


if __name__ == "__main__":
    main()
