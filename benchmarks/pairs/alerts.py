"""Pair warnings on the real catalog: labeled cases, lead times, injected rendezvous, protection, and stated ranges."""

from collections import defaultdict
from pathlib import Path

import click
import numpy as np

from benchmarks.pairs.support import FIRST_CHASER, WARM_UP_DAYS, by_day, read_cases
from benchmarks.scoring import replayed, score
from benchmarks.support import data_option
from monitor.orbits.propagation import orbits_from_sets
from monitor.output import Json
from monitor.shards import pair_subject
from schemas.elsets import ElementSets
from schemas.messages.pairs import PAIR_EVENT
from schemas.times import US_PER_DAY
from stream.files.history import load_sets
from stream.files.reading import load_satcat
from stream.reports.geometry import relative_motion
from stream.reports.wording import day_of
from stream.simulation.injection import Rendezvous, inject_rendezvous

FLEET_SIZE = 40
FLEET_STEMS = {"flock": (b"FLOCK",), "lemur": (b"LEMUR",), "radar": (b"ICEYE", b"CAPELLA")}

Events = list[list[Json]]  # the messages of each


def pair_events(messages: list[Json]) -> Events:
    events = defaultdict(list)
    for message in messages:
        if message["type"] == PAIR_EVENT:
            events[message["data"]["event_id"]].append(message)
    return list(events.values())


def loud(event: list[Json]) -> list[Json]:
    return [m for m in event if m["data"]["severity"] != "info" and m["data"]["state"] in ("opened", "updated")]


def is_real(event: list[Json]) -> bool:
    return all(named["norad_id"] < FIRST_CHASER for named in event[0]["data"]["objects"])


def warned_days(events: Events) -> dict[str, list[float]]:
    """When each pair had a warning that stood."""
    days = defaultdict(list)
    for event in (event for event in events if event[-1]["data"]["state"] != "retracted"):
        days[event[0]["subject"]] += [day_of(message["time"]) for message in loud(event)]
    return days


def small_fleets(sets: ElementSets) -> dict[str, list[int]]:
    first, fleets = sets[: np.searchsorted(sets["known_us"], sets["known_us"][0] + 2 * US_PER_DAY)], {}
    for name, stems in FLEET_STEMS.items():
        fleets[name] = sorted({int(one["norad_id"]) for one in first if one["name"].startswith(stems)})[-FLEET_SIZE:]
    return fleets


class Hindsight:
    """Ranges by SGP4 on the sets themselves, as a report's plot draws them."""

    def __init__(self, sets: ElementSets, events: Events) -> None:
        named = {one["norad_id"] for event in events for one in event[0]["data"]["objects"]}
        self._sets = sets[np.isin(sets["norad_id"], list(named))]

    def ranges_km(self, subject: str, days: np.ndarray, known_day: float = np.inf) -> np.ndarray:
        known = self._sets[self._sets["known_us"] / US_PER_DAY <= known_day + 1e-5]
        both = (known[known["norad_id"] == int(number)] for number in subject.split("-"))
        orbits = (orbits_from_sets(sets[np.argsort(sets["epoch_us"], kind="stable")]) for sets in both)
        return relative_motion(*orbits, days).range_km

    def covers(self, subject: str, at: Json, known_day: float = np.inf) -> float:
        range_km = self.ranges_km(subject, day_of(at["time"]) + np.array([0, 1e-6]), known_day)[0]
        return (
            np.nan if np.isnan(range_km) else at["range_km"]["low"] - 0.01 <= range_km <= at["range_km"]["high"] + 0.01
        )


def print_ranges(alerts: Events, hindsight: Hindsight, last_day: float) -> None:
    checks = defaultdict(list)
    for message in (message for event in alerts for message in event):
        data, subject, day = message["data"], message["subject"], day_of(message["time"])
        for at in ({"time": data["end_time"], **data}, data["closest_past"], data["closest_forecast"]):
            checks["stated ranges, by the sets then known"].append(hindsight.covers(subject, at, day))
        checks["closest so far, by all later sets"].append(hindsight.covers(subject, data["closest_past"]))
        if loud([message]) and day < day_of(data["closest_forecast"]["time"]) < last_day - 1:
            half = "before May" if message["time"] < "2026-05" else "from May on"
            checks[f"forecasts in warnings {half}"].append(hindsight.covers(subject, data["closest_forecast"]))
    for name, covered in checks.items():
        print(f"{name:40} {np.nanmean(covered):.1%} of {np.isfinite(covered).sum()} within their interval")


def print_cases(events: Events, data: Path, hindsight: Hindsight) -> None:
    warned, leads = warned_days(events), []
    for case in (case for case in read_cases(data / "catalog-cases.csv") if case.expect == "warning"):
        if days := [day for day in warned[case.subject] if case.first_day <= day < case.last_day]:
            span = np.arange(case.first_day, case.last_day, 1 / 720)
            leads.append(span[np.nanargmin(hindsight.ranges_km(case.subject, span))] - min(days))
    print(f"{len(leads)} labeled cases warned, {sum(lead >= 1 for lead in leads)} a day or more before their closest")


def print_injected(events: Events, truth: list[Rendezvous]) -> None:
    warned = warned_days(events)
    first_days = [min(warned[pair_subject(one.chaser_id, one.target_id)], default=np.inf) for one in truth]
    lead_days = np.array([one.first_close_day for one in truth]) - first_days
    print(f"of {len(truth)} injected, {np.isfinite(lead_days).sum()} warned, {(lead_days >= 1).sum()} a day early")


@click.command(help=__doc__)
@data_option
@click.option("--seed", default=2, help="Of the injected rendezvous. The rules were tuned on seed 1.")
def main(data: Path, seed: int) -> None:
    sets, satcat = load_sets([data / "catalog"]), load_satcat(data / "satcat" / "satcat.csv")
    first_day, last_day = sets["known_us"][[0, -1]] / US_PER_DAY
    injection = inject_rendezvous(sets, 200, seed, satcat, first_norad_id=FIRST_CHASER)
    events = pair_events(replayed(by_day(sets, injection.sets), np.concatenate([satcat, injection.satcat])))
    scores = score([m for event in events if is_real(event) for m in event], data, "catalog", "catalog-cases.csv")
    print({name: value for name, value in scores.items() if name.startswith("pair")})
    alerts = [event for event in events if is_real(event) and loud(event)]
    print_injected(events, injection.truth)
    print_cases(alerts, data, hindsight := Hindsight(sets, alerts))
    print_ranges(alerts, hindsight, last_day)

    fleets = small_fleets(sets)
    labeled = {case.subject for case in read_cases(data / "catalog-cases.csv") if case.expect != "quiet"}
    protected = {n: {"norad_ids": f, "protected": True} for n, f in fleets.items()}
    events = pair_events(replayed(by_day(sets), satcat, fleets=protected))
    others = [loud(event) for event in events if loud(event) and event[0]["subject"] not in labeled]
    for name in fleets:
        count = sum(
            name in told[0]["data"]["fleets"] and day_of(told[-1]["time"]) > first_day + WARM_UP_DAYS for told in others
        )
        print(f"protected {name}: {7 * count / (last_day - first_day - WARM_UP_DAYS):.2f} other warnings a week")


if __name__ == "__main__":
    main()
