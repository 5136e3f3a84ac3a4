"""Burn detection against operators' logs: F1, also with each satellite held out, delta-v, and the AE's part."""

import csv
from collections import defaultdict
from collections.abc import Iterable
from itertools import product
from pathlib import Path
from statistics import median
from typing import NamedTuple

import click
import numpy as np

from benchmarks.support import data_option
from monitor.engine import Monitor
from monitor.output import Output
from schemas.elsets import ElementSets
from schemas.messages.objects import OBJECT_EVENT
from schemas.settings.detection import DetectionSettings
from schemas.settings.objects import ObjectSettings
from schemas.times import US_PER_DAY
from stream.files.history import load_sets
from stream.reports.wording import day_of
from stream.weights import load_weights

NEAR_DAYS, LATEST_DAYS = 3, 10
GRID = {"report_sigmas": (6, 8, 12), "slow_report_sigmas": (2.5, 3, 4), "confirm_sigmas": (2.5, 3, 4)}


class Burn(NamedTuple):
    day: float
    delta_v_m_per_s: float
    told_day: float = 0.0


Burns = dict[int, list[Burn]]  # by catalog number


def logged_burns(path: Path) -> Burns:
    burns: Burns = defaultdict(list)
    for row in csv.DictReader(path.read_text().splitlines()):
        burns[int(row["norad_id"])].append(Burn(day_of(row["start_time"]), float(row["delta_v_m_s"] or "nan")))
    return burns


def replayed(sets: ElementSets, **settings: float) -> Output:
    return Monitor(DetectionSettings(objects=ObjectSettings(**settings)), load_weights()).process(sets, "replay")


def reported_burns(output: Output) -> tuple[Burns, float]:
    """The maneuver events that stood for ten days or for good, and the share that did not."""
    stories = defaultdict(list)
    for event in output.events:
        if event.message["type"] == OBJECT_EVENT:
            stories[event.message["data"]["event_id"]].append(event.message)
    claims = [story for story in stories.values() if story[0]["data"]["kind"] == "maneuver"]
    burns: Burns = defaultdict(list)
    for story in claims:
        told_day, last = day_of(story[0]["time"]), story[-1]["data"]
        if last["state"] != "retracted" or day_of(story[-1]["time"]) - told_day > LATEST_DAYS:
            middle_day = (day_of(last["start_time"]) + day_of(last["end_time"])) / 2
            burns[int(story[0]["subject"])].append(Burn(middle_day, last["delta_v_m_per_s"]["value"], told_day))
    return burns, 1 - sum(map(len, burns.values())) / len(claims)


def anomalous_runs(sets: ElementSets, output: Output) -> Burns:
    """The Anchor AE as the whole detector: an anomalous set more than three days after the last is a burn."""
    burns: Burns = defaultdict(list)
    last_day: dict[int, float] = defaultdict(float)
    for norad_id, epoch_us in sets[output.outcomes["anomalous"] != 0][["norad_id", "epoch_us"]].tolist():
        day = epoch_us / US_PER_DAY
        if day - last_day[norad_id] > NEAR_DAYS:
            burns[norad_id].append(Burn(day - 0.5, np.nan, day))
        last_day[norad_id] = day
    return burns


def matched(logged: list[Burn], reported: list[Burn]) -> dict[int, Burn]:
    """One to one, nearest first: the report for each index into the log."""
    found: dict[int, Burn] = {}
    for gap_days, index, report in sorted((abs(r.day - b.day), i, r) for i, b in enumerate(logged) for r in reported):
        in_time = gap_days <= NEAR_DAYS and report.told_day - logged[index].day <= LATEST_DAYS
        if in_time and index not in found and report not in found.values():
            found[index] = report
    return found


def counts(logged: Burns, reported: Burns) -> np.ndarray:  # (satellites, 3): matched, reported, logged
    return np.array([(len(matched(b, reported[n])), len(reported[n]), len(b)) for n, b in logged.items()])


def f1(rows: Iterable[np.ndarray]) -> float:
    hits, reported, logged = np.sum(list(rows), axis=0)
    return 2 * hits / (reported + logged)


@click.command()
@data_option
def main(data: Path) -> None:
    sets, logged = load_sets(data.glob("maneuvers/*.tle")), logged_burns(data / "maneuvers/labels.csv")
    output = replayed(sets)
    reported, withdrawn_share = reported_burns(output)
    delays_h, errors = [], []
    for norad_id, burns in logged.items():
        found = matched(burns, reported[norad_id])
        delays_h += [24 * (report.told_day - burns[index].day) for index, report in found.items()]
        for index, burn in enumerate(burns):
            if burn.delta_v_m_per_s > 0.05 and sum(abs(other.day - burn.day) <= NEAR_DAYS for other in burns) == 1:
                errors.append(abs(found[index].delta_v_m_per_s / burn.delta_v_m_per_s - 1) if index in found else 1)
    hits, reports, total = counts(logged, reported).sum(axis=0)
    click.echo(
        f"defaults: F1 {f1(counts(logged, reported)):.3f}, precision {hits / reports:.3f}, recall {hits / total:.3f}"
    )
    click.echo(f"  median delay {median(delays_h):.1f} h, {withdrawn_share:.1%} of reports withdrawn")
    click.echo(f"  median delta-v error {median(errors):.1%} on {len(errors)} lone burns over 0.05 m/s")

    without = reported_burns(replayed(sets, use_anchor_ae=False))[0]
    click.echo(f"without the Anchor AE: F1 {f1(counts(logged, without)):.3f}")
    click.echo(f"the Anchor AE alone:   F1 {f1(counts(logged, anomalous_runs(sets, output))):.3f}")

    choices = [dict(zip(GRID, values, strict=True)) for values in product(*GRID.values())]
    tables = [counts(logged, reported_burns(replayed(sets, **choice))[0]) for choice in choices]
    held_out = [max(tables, key=lambda table: f1(np.delete(table, out, 0)))[out] for out in range(len(logged))]
    click.echo(f"leaving one satellite out: F1 {f1(held_out):.3f}")
    click.echo(f"  over all {len(choices)} settings: F1 {min(map(f1, tables)):.3f} to {max(map(f1, tables)):.3f}")


if __name__ == "__main__":
    main()
