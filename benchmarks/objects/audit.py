"""Checks the figures of object events against the raw sets, with plain SGP4 and none of the monitor's code."""

import json
import random
from collections import Counter, defaultdict
from datetime import datetime
from pathlib import Path

import click
import numpy as np
from sgp4.api import WGS72, Satrec
from sgp4.propagation import gstime

from schemas.elsets import ElementSets
from schemas.times import US_PER_DAY, us_from_datetime
from stream.files.history import load_sets

EARTH_KM = 6378.135
LONGITUDE_DEG, DRIFT_DEG_PER_DAY = 0.05, 0.01  # neither has an interval; SGP4's periodic terms move them this much
SHARE = 0.165  # the 90% interval of a delta-v, for which a change in height or plane has none of its own


def satellite(row: np.void) -> Satrec:
    angles = np.radians([row[f"{name}_deg"] for name in ("arg_perigee", "inclination", "mean_anomaly", "raan")])
    result, motion = Satrec(), row["mean_motion_rev_per_day"] * 2 * np.pi / 1440
    start = (WGS72, "i", 1, row["epoch_us"] / US_PER_DAY + 7306, row["bstar"], 0.0, 0.0, row["eccentricity"])
    result.sgp4init(*start, *angles[:3], motion, angles[3])
    return result


def longitude_and_drift(row: np.void) -> tuple[float, float]:
    """Of the point below the satellite, averaged over the revolution before the epoch and the one after."""
    one, days = satellite(row), (np.arange(96) - 47.5) / 48 / row["mean_motion_rev_per_day"]
    _, km, _ = one.sgp4_array(np.full(96, one.jdsatepoch), one.jdsatepochF + days)
    sidereal = [gstime(one.jdsatepoch + one.jdsatepochF + day) for day in days]
    before, after = np.degrees(np.unwrap(np.arctan2(km[:, 1], km[:, 0]) - sidereal)).reshape(2, -1).mean(axis=1)
    return (before + after) / 2, (after - before) * row["mean_motion_rev_per_day"]


def changes(before: np.void, after: np.void) -> list[tuple[float, float]]:
    """In height (km) and inclination (degrees): as the two sets state them, and beyond SGP4's forecast."""
    old, new = satellite(before), satellite(after)
    stated = (new.a - old.a) * EARTH_KM, np.degrees(new.inclo - old.inclo)
    old.sgp4_tsince((after["epoch_us"] - before["epoch_us"]) / 60e6)
    return [stated, ((new.a - old.am) * EARTH_KM, np.degrees(new.inclo - old.im))]


def disagreements(message: dict, sets: ElementSets) -> list[str]:
    data = message["data"]
    if data["state"] == "retracted" or data["kind"] not in ("maneuver", "adrift"):
        return []
    now_us, start_us, end_us = (
        us_from_datetime(datetime.fromisoformat(text))
        for text in (message["time"], data["start_time"], data["end_time"])
    )
    known = sets[(sets["norad_id"] == int(message["subject"])) & (sets["known_us"] <= now_us + 1e6)]
    known = known[np.argsort(known["epoch_us"], kind="stable")]
    befores, afters = known[known["epoch_us"] <= start_us + 1e6][-3:], known[known["epoch_us"] >= end_us - 1e6][:8]
    if data["from_longitude_deg"] is not None:  # a move is measured up to the newest set
        afters = np.append(afters, known[-2:])
    faults = []

    def check(name: str, stated: float, values: list[float], tolerance: float) -> None:
        if values and not min(values) - tolerance <= stated <= max(values) + tolerance:
            faults.append(f"{name} is {stated}, and the sets give {min(values):.4g} to {max(values):.4g}")

    def near(longitude_deg: float, stated_deg: float) -> float:
        return stated_deg + (longitude_deg - stated_deg + 180) % 360 - 180

    if (stated := data["longitude_deg"]) is not None:
        places = [longitude_and_drift(row) for row in known[known["epoch_us"] > known["epoch_us"][-1] - 2e6]]
        check("longitude_deg", stated, [near(place[0], stated) for place in places], LONGITUDE_DEG)
        check("drift_deg_per_day", data["drift_deg_per_day"], [place[1] for place in places], DRIFT_DEG_PER_DAY)
    if (stated := data["from_longitude_deg"]) is not None:
        around = np.concatenate([befores, known[known["epoch_us"] > start_us][:1]])
        check(
            "from_longitude_deg",
            stated,
            [near(longitude_and_drift(row)[0], stated) for row in around],
            3 * LONGITUDE_DEG,
        )
    if data["change"] is None:
        return faults
    seen = [change for before in befores for after in afters for change in changes(before, after)]
    for index, (name, least) in enumerate((("semi_major_axis_km", 0.003), ("inclination_deg", 0.005))):
        stated = data["change"][name]
        check(name, stated, [change[index] for change in seen], SHARE * abs(stated) + least)
    return faults


@click.command()
@click.argument("events", type=click.Path(exists=True, path_type=Path))
@click.argument("files", nargs=-1, required=True)
@click.option("--sample", default=2000, help="How many `info` messages to check, beside every warning.")
def main(events: Path, files: tuple[str, ...], sample: int) -> None:
    """Audit the EVENTS of a replay of the FILEs."""
    by_severity = defaultdict(list)
    for message in map(json.loads, events.read_text().splitlines()):
        if message["type"] == "orbwatch.object.v1" and message["data"]["kind"] in ("maneuver", "adrift"):
            by_severity[message["data"]["severity"]].append(message)
    by_severity["info"] = random.Random(0).sample(by_severity["info"], min(sample, len(by_severity["info"])))
    sets = load_sets(files)
    sets = sets[np.argsort(sets["norad_id"], kind="stable")]
    norad_ids = sets["norad_id"].copy()
    for severity, messages in by_severity.items():
        counts: Counter[bool] = Counter()
        for message in messages:
            first, last = np.searchsorted(norad_ids, int(message["subject"]) + np.arange(2, dtype=np.int32))
            faults = disagreements(message, sets[first:last])
            counts[not faults] += 1
            if faults:
                click.echo(f"  {message['subject']} {message['data']['summary']}: {'; '.join(faults)}")
        click.echo(f"{severity}: {counts[True]} of {len(messages)} messages agree")


if __name__ == "__main__":
    main()
