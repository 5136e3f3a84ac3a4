"""Rate warnings on the real catalog: as it is, with its feed thinned or stopped, and with burns added to its sets."""

from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import NamedTuple, get_args
from unittest.mock import patch

import click
import numpy as np

from benchmarks.rates.scenarios import GROUP_SIZE, first_warnings, rate_messages, settings_with
from benchmarks.support import data_option
from monitor.arrays import Records
from monitor.engine import Monitor
from monitor.orbits.mean import TWO_PI
from monitor.orbits.propagation import orbits_from_sets
from monitor.output import Json
from schemas.elsets import ElementSets
from schemas.settings.detection import DetectionSettings
from schemas.settings.rates import RateRule
from schemas.times import US_PER_DAY
from stream.files.history import load_sets
from stream.files.reading import load_missions, load_satcat
from stream.reports.wording import day_of
from stream.simulation.motion import speed_m_per_s
from stream.storage.snapshots import decode_state, encode_state
from stream.weights import load_weights

FIRST_TESTED_DAY = 35  # after the first arrival
FEED_FAULTS, STOP_DAYS, THIN_DAYS = 20, 3, (14, 21)
DAYS_AFTER_A_FAULT = 21
SAME_WARNING_DAYS = 14  # a fault may delay or hasten a real warning

TRIPLED_FLEETS, STOPPED_FLEETS, STEADY_FLEETS = 12, 10, 12
BURN_INTERVALS_DAYS = (7, 14, 21)
BURN_M_PER_S = (0.1, 0.5)
TRIPLING_DAYS, STOPPING_DAYS = (40, 125), (75, 130)


class Catalog(NamedTuple):
    sets: ElementSets
    data: Path

    @property
    def first_day(self) -> int:
        return int(self.sets["known_us"][0] // US_PER_DAY)

    def monitor(self, settings: DetectionSettings) -> Monitor:
        monitor, folder = Monitor(settings, load_weights()), self.data / "satcat"
        monitor.describe(load_satcat(folder / "satcat.csv"), load_missions(folder / "ucs-2023-05-01.csv"))
        return monitor

    def between(self, first_day: float, end_day: float) -> ElementSets:
        return self.sets[slice(*np.searchsorted(self.sets["known_us"], np.multiply([first_day, end_day], US_PER_DAY)))]


def capped(sets: ElementSets, largest_family: int) -> ElementSets:
    """A random part of each large family of names, to save time."""
    norad_ids, last = np.unique(sets["norad_id"][::-1], return_index=True)
    _, stems, sizes = np.unique(sets["name"][::-1][last].astype("S5"), return_inverse=True, return_counts=True)
    kept = np.random.default_rng(1).random(len(norad_ids)) < largest_family / sizes[stems]
    return sets[np.isin(sets["norad_id"], norad_ids[kept])]


def replay(monitor: Monitor, sets: ElementSets) -> list[Json]:
    days = np.split(sets, np.flatnonzero(np.diff(sets["known_us"] // US_PER_DAY)) + 1)
    return [message for day in days for message in rate_messages(monitor, day)]


def line_of(message: Json) -> str:
    return f"{message['time'][:10]}  {message['data']['summary']}"


def flag_over(threshold: float, _models: Records, _workspace: Records, outcomes: Records, _whose: int) -> None:
    """Stands in for the Anchor AE, with a threshold on its input."""
    outcomes["error_sigmas"] = np.abs(outcomes["scaled"])
    outcomes["anomalous"] = (outcomes["error_sigmas"] > threshold) @ (1 << np.arange(6))


def as_it_is(catalog: Catalog, _: int) -> None:
    messages = replay(catalog.monitor(settings_with()), catalog.sets)
    warnings = {message["data"]["event_id"] for message in first_warnings(messages)}
    for message in messages:
        if message["data"]["event_id"] in warnings:
            leaders = ", ".join(str(each["norad_id"]) for each in message["data"]["contributors"][:5])
            print(f"{message['data']['state']:<8}{message['data']['severity']:<8}{line_of(message)} ({leaders})")
    print(f"{len(warnings)} warnings in {np.ptp(catalog.sets['known_us']) / US_PER_DAY / 7:.1f} weeks")


def each_rule_off(catalog: Catalog, _: int) -> None:
    for rule in (None, *get_args(RateRule)):
        settings = settings_with(rates={"disabled_rules": [rule] if rule else []})
        told = [message["data"] for message in replay(catalog.monitor(settings), catalog.sets)]
        count = sum(data["severity"] != "info" and data["state"] != "closed" for data in told)
        print(f"without {rule or 'none':<14}{count:>4} warning messages")


def faulty(sets: ElementSets, day: int, stop_days: int, thin_days: int) -> ElementSets:
    """Nothing comes for `stop_days`, and then for `thin_days` only each object's last set of the day."""
    ages = sets["known_us"] // US_PER_DAY - day
    is_kept = ages >= stop_days + thin_days
    is_kept[len(sets) - 1 - np.unique((ages << 32 | sets["norad_id"])[::-1], return_index=True)[1]] = True
    return sets[is_kept & (ages >= stop_days)]


def with_feed_faults(catalog: Catalog, seed: int) -> None:
    """Each run branches from a snapshot of the whole feed's."""
    rng, last_day = np.random.default_rng(seed), int(catalog.sets["known_us"][-1] // US_PER_DAY)
    days = np.sort(rng.choice(np.arange(catalog.first_day + FIRST_TESTED_DAY, last_day - 14), FEED_FAULTS, False))
    monitor, whole, branches = catalog.monitor(settings_with()), [], []
    for number, (before, day) in enumerate(zip([catalog.first_day, *days], days, strict=False)):
        whole += replay(monitor, catalog.between(before, day))
        stop_days, thin_days = STOP_DAYS * (number % 3 != 0), int(rng.choice(THIN_DAYS)) * (number % 3 != 1)
        sets = catalog.between(day, day + stop_days + thin_days + DAYS_AFTER_A_FAULT)
        parts = {name: decode_state(encode_state(state)) for name, state in monitor.snapshot().items()}
        messages = replay(
            Monitor.restore(parts, monitor.settings, load_weights()), faulty(sets, day, stop_days, thin_days)
        )
        branches.append((day, stop_days, thin_days, first_warnings(whole + messages)))
    known = first_warnings(whole + replay(monitor, catalog.between(days[-1], np.inf)))
    runs_with_more = 0
    for day, stop_days, thin_days, warnings in branches:
        more = [warning for warning in warnings if not any(_is_same(warning, other) for other in known)]
        runs_with_more += bool(more)
        print(
            f"{np.datetime64(int(day), 'D')}: stopped {stop_days}, thinned {thin_days:>2} days",
            *map(line_of, more),
            sep="\n  ",
        )
    print(f"{runs_with_more} of {FEED_FAULTS} runs have a warning that the whole feed, with its {len(known)}, has not")


def _is_same(warning: Json, other: Json) -> bool:
    is_alike = (warning["subject"], warning["data"]["kind"]) == (other["subject"], other["data"]["kind"])
    return is_alike and abs(day_of(warning["time"]) - day_of(other["time"])) <= SAME_WARNING_DAYS


def burn_days(
    rng: np.random.Generator, first_day: float, interval_days: float, onset_day: float, factor: float
) -> Iterator[float]:
    """At about this interval, and from the onset `factor` times as often."""
    day = first_day - rng.uniform(0, interval_days)
    while (day := day + interval_days * rng.uniform(0.5, 1.5)) < onset_day or factor:
        yield day if day < onset_day else onset_day + (day - onset_day) / factor


def add_burns(
    rng: np.random.Generator, sets: ElementSets, interval_days: float, onset_day: float, factor: float
) -> ElementSets:
    """One object's sets, had it also burned along its track."""
    orbits = orbits_from_sets(sets)
    epoch_days, sign = orbits["epoch_day"], 1
    height, swept_days = np.zeros(len(sets)), np.zeros(len(sets))  # as shares of the semi-major axis
    for burn_day in burn_days(rng, epoch_days.min(), interval_days, onset_day, factor):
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


def with_added_burns(catalog: Catalog, seed: int) -> None:
    """Fleets of random low objects. They keep their real burns, so a tripled fleet's total rises less than threefold.

    The fleets that stop are of objects with hardly a burn of their own, so that their upkeep does stop.
    """
    rng, sets = np.random.default_rng(seed), catalog.sets.copy()
    order = np.argsort(sets["norad_id"], kind="stable")
    norad_ids, starts = np.unique(sets["norad_id"][order], return_index=True)
    places = dict(zip(norad_ids.tolist(), np.split(order, starts[1:]), strict=True))
    motions = {norad_id: sets["mean_motion_rev_per_day"][own] for norad_id, own in places.items()}
    low = [norad_id for norad_id, motion in motions.items() if len(motion) > 150 and motion.min() > 12]
    passive = [norad_id for norad_id in low if np.diff(motions[norad_id]).min() > -5e-5]
    sizes = np.resize([GROUP_SIZE, 12], STOPPED_FLEETS)
    stopping = np.split(rng.choice(passive, sizes.sum(), False), sizes.cumsum()[:-1])
    others = rng.choice(
        np.setdiff1d(low, np.concatenate(stopping)), (TRIPLED_FLEETS + STEADY_FLEETS, GROUP_SIZE), False
    )
    plans = {
        "tripled": (3, others[:TRIPLED_FLEETS], TRIPLING_DAYS),
        "stopped": (0, stopping, STOPPING_DAYS),
        "steady": (1, others[TRIPLED_FLEETS:], TRIPLING_DAYS),
    }
    fleets, truths = {}, {}
    for what, (factor, members, onsets) in plans.items():
        for number, onset in enumerate(np.linspace(*onsets, len(members)).round() + catalog.first_day):
            name, interval_days = f"{what} {number + 1}", BURN_INTERVALS_DAYS[number % len(BURN_INTERVALS_DAYS)]
            fleets[name], truths[name] = {"norad_ids": members[number].tolist()}, (interval_days, onset)
            for own in (places[norad_id] for norad_id in members[number]):
                sets[own] = add_burns(rng, sets[own], interval_days, onset, factor)

    warnings = first_warnings(replay(catalog.monitor(settings_with(fleets=fleets)), sets))
    print(f"{'fleet':<12}{'size':>5}{'interval':>10}{'onset':>12}  days from the onset to each warning")
    for name, (interval_days, onset) in truths.items():
        own = [warning for warning in warnings if warning["subject"] == f"fleet:{name}"]
        delays = [f"{day_of(w['time']) - onset:.1f} {w['data']['kind'][5:]} in {w['data']['measure']}" for w in own]
        size, date = len(fleets[name]["norad_ids"]), np.datetime64(int(onset), "D")
        print(f"{name:<12}{size:>5}{interval_days:>10}{date!s:>12}  {', '.join(delays) or 'none'}")


PARTS = {"as-is": as_it_is, "rules": each_rule_off, "feed": with_feed_faults, "added": with_added_burns}


@click.command(help=__doc__)
@click.argument("part", type=click.Choice(list(PARTS)))
@data_option
@click.option("--cap", type=int, help="Keep only about this many satellites of each constellation.")
@click.option("--seed", default=3, show_default=True, help="Chooses the dates, the fleets and their burns.")
@click.option("--threshold", type=float, help="For `as-is` and `added`: flag residuals this large, with no Anchor AE.")
def main(part: str, data: Path, cap: int | None, seed: int, threshold: float | None) -> None:
    sets = load_sets(sorted(data.glob("catalog/*.parquet")))
    with patch("monitor.stages.score_and_learn", partial(flag_over, threshold)) if threshold else nullcontext():
        PARTS[part](Catalog(capped(sets, cap) if cap else sets, data), seed)


if __name__ == "__main__":
    main()
