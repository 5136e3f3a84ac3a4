"""Pair warnings on the real catalog: labeled cases, load, injected rendezvous, protection, and PairWatch's part."""

import csv
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np

from benchmarks.pair_support import by_day, known_between, new_monitor
from benchmarks.support import data_option
from monitor.output import Json
from monitor.shards import pair_subject
from schemas.catalog import SatcatRows
from schemas.elsets import ElementSets
from schemas.messages.encoding import encode
from schemas.messages.pairs import PAIR_EVENT
from schemas.times import US_PER_DAY
from stream.files.history import load_sets
from stream.files.reading import load_satcat
from stream.reports.wording import day_of
from stream.simulation.injection import Rendezvous, inject_rendezvous

FIRST_CHASER, FIRST_FLEET_CHASER = 800_001, 810_001
WARM_UP_DAYS = 14
FLEET_SIZE = 40
FLEET_STEMS = {"flock": (b"FLOCK",), "lemur": (b"LEMUR",), "radar": (b"ICEYE", b"CAPELLA")}

Events = list[list[Json]]  # the messages of each


class Case(NamedTuple):
    expect: str
    subject: str
    first_day: float
    last_day: float


def read_cases(path: Path) -> list[Case]:
    rows = [row for row in csv.DictReader(path.read_text().splitlines()) if row["other_norad_id"]]
    subjects = [pair_subject(int(row["norad_id"]), int(row["other_norad_id"])) for row in rows]
    return [Case(r["expect"], s, day_of(r["from"]), day_of(r["to"])) for r, s in zip(rows, subjects, strict=True)]


def replayed(sets: ElementSets, extra: ElementSets | None, satcat: SatcatRows, **settings: object) -> Events:
    monitor, events = new_monitor(satcat, **settings), defaultdict(list)
    for day in by_day(sets, extra):
        for event in monitor.process(day, "replay").events:
            if event.message["type"] == PAIR_EVENT:
                events[event.message["data"]["event_id"]].append(event.message)
    return list(events.values())


def loud_days(event: list[Json]) -> list[float]:
    loud = [m for m in event if m["data"]["severity"] != "info" and m["data"]["state"] in ("opened", "updated")]
    return [day_of(message["time"]) for message in loud]


def is_real(event: list[Json]) -> bool:
    return all(named["norad_id"] < FIRST_CHASER for named in event[0]["data"]["objects"])


def passes(case: Case, events: Events) -> bool:
    own = [event for event in events if event[0]["subject"] == case.subject]
    standing = [event for event in own if event[-1]["data"]["state"] != "retracted"]
    if case.expect == "event":
        over = [e[-1]["data"]["state"] == "closed" and day_of(e[-1]["time"]) < case.first_day for e in standing]
        return any(day_of(e[0]["time"]) < case.last_day and not o for e, o in zip(standing, over, strict=True))
    days = [day for event in (own if case.expect == "quiet" else standing) for day in loud_days(event)]
    return any(case.first_day <= day < case.last_day for day in days) != (case.expect == "quiet")


def load(events: Events, cases: list[Case], first_day: float, last_day: float) -> tuple[float, float]:
    """Unlabeled warnings a day, and warning messages a day."""
    labeled = {case.subject for case in cases if case.expect != "quiet"}
    real = [event for event in events if is_real(event)]
    counts = [sum(first_day <= day < last_day for day in loud_days(event)) for event in real]
    unlabeled = sum(count > 0 and event[0]["subject"] not in labeled for event, count in zip(real, counts, strict=True))
    return unlabeled / (last_day - first_day), sum(counts) / (last_day - first_day)


def warned_days(events: Events, truth: list[Rendezvous]) -> np.ndarray:
    """When each rendezvous first had a warning that stood, or infinity."""
    first: dict[str, float] = {}
    for event in events:
        if event[-1]["data"]["state"] != "retracted":
            first[event[0]["subject"]] = min([first.get(event[0]["subject"], np.inf), *loud_days(event)])
    return np.array([first.get(pair_subject(one.chaser_id, one.target_id), np.inf) for one in truth])


def small_fleets(first_sets: ElementSets) -> dict[str, list[int]]:
    fleets = {}
    for name, stems in FLEET_STEMS.items():
        members = {int(one["norad_id"]) for one in first_sets if one["name"].startswith(stems)}
        fleets[name] = sorted(members)[-FLEET_SIZE:]
    return fleets


def print_detection(name: str, events: Events, cases: list[Case], truth: list[Rendezvous], *days: float) -> None:
    tallies = [[passes(c, events) for c in cases if c.expect == expect] for expect in ("warning", "event", "quiet")]
    lead_days = np.array([one.first_close_day for one in truth]) - warned_days(events, truth)
    unlabeled, messages = load(events, cases, *days)
    print(
        f"{name:20} warning, event, quiet cases {', '.join(f'{sum(t)}/{len(t)}' for t in tallies)};"
        f" a day: {unlabeled:.2f} unlabeled, {messages:.2f} messages;"
        f" of {len(truth)} injected: {np.isfinite(lead_days).sum()} warned, {(lead_days >= 1).sum()} a day early"
    )


@click.command(help=__doc__)
@data_option
@click.option("--seed", default=2, help="Of the injected rendezvous. The rules were tuned on seed 1.")
@click.option("--cold-start", default="2026-04-01", help="The date of a second cold start.")
@click.option("--warnings", type=click.File("wb"), help="Write the default replay's real warnings here.")
def main(data: Path, seed: int, cold_start: str, warnings: click.utils.LazyFile | None) -> None:
    sets, satcat = load_sets([data / "catalog"]), load_satcat(data / "satcat" / "satcat.csv")
    cases = read_cases(data / "catalog-cases.csv")
    first_day, last_day = sets["known_us"][[0, -1]] // US_PER_DAY + [0, 1]
    counted = first_day + WARM_UP_DAYS, last_day
    fleets = small_fleets(known_between(sets, first_day, first_day + 2))
    members = [norad_id for fleet in fleets.values() for norad_id in fleet]
    anywhere = inject_rendezvous(sets, 200, seed, satcat, first_norad_id=FIRST_CHASER)
    at_fleets = inject_rendezvous(sets, 60, seed + 1000, satcat, members, FIRST_FLEET_CHASER)
    extra = np.concatenate([anywhere.sets, at_fleets.sets])
    extra = extra[np.argsort(extra["known_us"], kind="stable")]
    satcat = np.concatenate([satcat, anywhere.satcat, at_fleets.satcat])

    default = replayed(sets, extra, satcat)
    print_detection("default", default, cases, anywhere.truth, *counted)
    if warnings:
        warnings.writelines(
            encode(m) + b"\n" for event in default if is_real(event) and loud_days(event) for m in event
        )
    again_day = day_of(cold_start)
    again = replayed(known_between(sets, again_day, again_day + WARM_UP_DAYS), None, satcat)
    for events, day in ((default, first_day), (again, again_day)):
        unlabeled, messages = load(events, cases, day, day + WARM_UP_DAYS)
        name = f"from {np.datetime64(int(day), 'D')}"
        print(f"{name:20} first {WARM_UP_DAYS} days, a day: {unlabeled:.2f} unlabeled, {messages:.2f} messages")

    protected = replayed(
        sets, extra, satcat, fleets={n: {"norad_ids": f, "protected": True} for n, f in fleets.items()}
    )
    for name, fleet in fleets.items():
        filtered = [event for event in protected if name in event[-1]["data"]["fleets"]]
        weekly = 7 * load(filtered, cases, *counted)[0]
        print(f"{'protected ' + name:20} {len(fleet)} objects: {weekly:.2f} unlabeled warnings a week")
    with_, without = (warned_days(events, at_fleets.truth) for events in (protected, default))
    print(
        f"{'protected':20} of {len(with_)} injected: {np.isfinite(with_).sum()} warned ({np.isfinite(without).sum()}"
        f" unprotected), {(with_ < without).sum()} earlier, {(with_ > without).sum()} later"
    )
    physics = replayed(sets, extra, satcat, pairs={"use_pairwatch": False})
    print_detection("without PairWatch", physics, cases, anywhere.truth, *counted)


if __name__ == "__main__":
    main()
