"""Rate warnings on the real catalog: how many it raises as it is, and whether burns added to its sets are found."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import click
import numpy as np

from benchmarks.rate_scenarios import GROUP_SIZE, first_warnings, settings_with
from benchmarks.support import data_option
from monitor.engine import Monitor
from monitor.orbits.mean import TWO_PI
from monitor.orbits.propagation import orbits_from_sets
from monitor.output import Json
from schemas.elsets import ElementSets, arrival_bounds
from schemas.messages.rates import RATE_EVENT
from schemas.times import US_PER_DAY
from stream.files.history import load_sets
from stream.files.reading import load_missions, load_satcat
from stream.reports.wording import day_of
from stream.simulation.motion import speed_m_per_s
from stream.weights import load_weights

FLEETS = 12
BURN_INTERVALS_DAYS = (7, 14, 21)
BURN_M_PER_S = (0.1, 0.5)
ONSET_DAYS = (40, 125)  # after the first arrival
LARGEST_FAMILY = 300  # megaconstellations are left out of the run with added burns, to save time


def replay(sets: ElementSets, data: Path, **settings: object) -> Iterator[tuple[Monitor, list[Json]]]:
    monitor = Monitor(settings_with(**settings), load_weights())
    monitor.describe(load_satcat(data / "satcat/satcat.csv"), load_missions(data / "satcat/ucs-2023-05-01.csv"))
    for start, end in pairwise(arrival_bounds(sets)):
        events = monitor.process(sets[start:end], "replay").events
        yield monitor, [event.message for event in events if event.message["type"] == RATE_EVENT]


def as_it_is(sets: ElementSets, data: Path) -> None:
    messages: list[Json] = []
    firing: set[tuple[str, str]] = set()
    firings = 0
    for monitor, new in replay(sets, data):
        messages += new
        before, firing = firing, {(one.dimension, one.group) for one in monitor.rate_verdicts() if one.is_warning}
        firings += len(firing - before)
    warnings, weeks = first_warnings(messages), np.ptp(sets["known_us"]) / US_PER_DAY / 7
    for warning in warnings:
        leaders = ", ".join(contributor["name"] for contributor in warning["data"]["contributors"][:3])
        print(warning["time"][:10], warning["data"]["summary"], f"({leaders})")
    loud = [m for m in messages if m["data"]["severity"] == "warning" and m["data"]["state"] != "closed"]
    print(f"\n{f'In {weeks:.1f} weeks':<40}{'count':>6}{'a week':>8}")
    rows = {"warnings": len(warnings), "warning messages": len(loud), "times a verdict gauge turned to 1": firings}
    for name, count in rows.items():
        print(f"{name:<40}{count:>6}{count / weeks:>8.2f}")


def add_burns(rng: np.random.Generator, sets: ElementSets, interval_days: float, onset_day: float) -> ElementSets:
    """One object's sets, had it also burned along its track at about this interval, and thrice as often from a day."""
    orbits = orbits_from_sets(sets)
    epoch_days = orbits["epoch_day"]
    day, sign = epoch_days.min() - rng.uniform(0, interval_days), 1
    height, swept_days = np.zeros(len(sets)), np.zeros(len(sets))  # as shares of the semi-major axis
    while True:
        day += interval_days * rng.uniform(0.5, 1.5)
        burn_day = day if day < onset_day else onset_day + (day - onset_day) / 3
        if burn_day > epoch_days.max():
            break
        step = 2 * sign * rng.uniform(*BURN_M_PER_S) / np.nanmedian(speed_m_per_s(orbits))
        height += step * (epoch_days > burn_day)
        swept_days += step * np.maximum(epoch_days - burn_day, 0)
        sign = -1 if height[epoch_days.argmax()] > 0 else 1
    sets = sets.copy()
    turns = {
        "mean_anomaly_deg": -1.5 * TWO_PI * np.median(sets["mean_motion_rev_per_day"]),
        "raan_deg": -3.5 * np.nanmedian(orbits["raan_rad_per_day"]),
    }
    for name, rad_per_day in turns.items():
        sets[name] = (sets[name] + np.degrees(rad_per_day * swept_days)) % 360
    sets["mean_motion_rev_per_day"] *= 1 - 1.5 * height
    return sets


def with_added_burns(sets: ElementSets, data: Path, seed: int) -> None:
    rng = np.random.default_rng(seed)
    norad_ids, first, counts = np.unique(sets["norad_id"], return_index=True, return_counts=True)
    stems, sizes = np.unique(sets["name"][first].astype("S5"), return_inverse=True, return_counts=True)[1:]
    kept = sizes[stems] <= LARGEST_FAMILY
    sets = sets[np.isin(sets["norad_id"], norad_ids[kept])]
    # Tracked throughout and in low orbit, where most fleets are.
    candidates = norad_ids[kept & (counts > 150)]
    candidates = np.intersect1d(candidates, sets["norad_id"][sets["mean_motion_rev_per_day"] > 12])
    members = rng.choice(candidates, (FLEETS, GROUP_SIZE), replace=False)
    onsets = sets["known_us"][0] // US_PER_DAY + np.linspace(*ONSET_DAYS, FLEETS).round()
    intervals = np.resize(BURN_INTERVALS_DAYS, FLEETS)
    all_ids = np.ascontiguousarray(sets["norad_id"])
    for fleet, interval_days, onset_day in zip(members, intervals, onsets, strict=True):
        for norad_id in fleet:
            own = np.flatnonzero(all_ids == norad_id)
            sets[own] = add_burns(rng, sets[own], interval_days, onset_day)

    fleets = {str(number): {"norad_ids": fleet.tolist()} for number, fleet in enumerate(members)}
    warnings = first_warnings([message for _, new in replay(sets, data, fleets=fleets) for message in new])
    print(f"{'fleet':>5}{'days between burns':>20}{'onset':>12}  days from the onset to each warning")
    for name, interval_days, onset_day in zip(fleets, intervals, onsets, strict=True):
        delays = [f"{day_of(w['time']) - onset_day:.1f}" for w in warnings if w["subject"] == f"fleet:{name}"]
        print(f"{name:>5}{interval_days:>20}{np.datetime64(int(onset_day), 'D')!s:>12}  {', '.join(delays) or 'none'}")


@click.command(help=__doc__)
@data_option
@click.option("--only", type=click.Choice(["as-is", "added"]), help="Run one half.")
@click.option("--seed", default=3, show_default=True, help="Chooses the fleets and their burns.")
def main(data: Path, only: str | None, seed: int) -> None:
    sets = load_sets(sorted(data.glob("catalog/*.parquet")))
    if only != "added":
        as_it_is(sets, data)
    if only != "as-is":
        with_added_burns(sets, data, seed)


if __name__ == "__main__":
    main()
