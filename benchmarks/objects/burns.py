"""Burn detection against operators' logs, also with the thresholds chosen without each satellite in turn."""

import csv
from itertools import product
from pathlib import Path
from statistics import median

import click
import numpy as np

from benchmarks.scoring import replayed, score
from benchmarks.support import data_option
from monitor.output import Json
from stream.files.history import load_sets
from stream.reports.wording import day_of

GRID = {"report_sigmas": (6, 8, 11), "slow_report_sigmas": (1.5, 2, 3)}
LONE_DAYS = 3


def delta_v_errors(messages: list[Json], logged: list[dict[str, str]]) -> list[float]:
    """As shares, of the burns over 0.05 m/s with no other near. One that was missed counts as 1."""
    ends = {message["data"]["event_id"]: message for message in messages}.values()
    found = [
        (m["subject"], burn) for m in ends if m["data"]["state"] != "retracted" for burn in m["data"].get("burns", ())
    ]
    errors = []
    for row in logged:
        day, size = day_of(row["start_time"]), float(row["delta_v_m_s"] or 0)
        near = [
            other
            for other in logged
            if other["norad_id"] == row["norad_id"] and abs(day_of(other["start_time"]) - day) < LONE_DAYS
        ]
        if size > 0.05 and len(near) == 1:
            told = [
                burn
                for subject, burn in found
                if subject == row["norad_id"] and abs(day_of(burn["burn_time"]) - day) < LONE_DAYS
            ]
            errors.append(min((abs(burn["delta_v_m_per_s"]["value"] / size - 1) for burn in told), default=1))
    return errors


def counts(messages: list[Json], logged: list[dict[str, str]], data: Path) -> np.ndarray:  # (satellites, 3)
    """Matched, reported and logged burns."""
    rows = []
    for norad_id in sorted({row["norad_id"] for row in logged}):
        result = score([m for m in messages if m["subject"] == norad_id], data, "maneuvers", "maneuvers/labels.csv")
        matched = round(result["recall"] * len(logged))
        rows.append((matched, round(matched / result["precision"]), sum(row["norad_id"] == norad_id for row in logged)))
    return np.array(rows)


def f1(rows: np.ndarray) -> float:
    matched, reported, logged = rows.sum(axis=0)
    return 2 * matched / (reported + logged)


@click.command(help=__doc__)
@data_option
def main(data: Path) -> None:
    for folder, pattern in (("navigation", "*.parquet"), ("maneuvers", "*.tle")):
        sets = load_sets((data / folder).glob(pattern))
        messages = replayed([sets])
        for hours in ("72", "12"):
            result = score(messages, data, "maneuvers", f"{folder}/labels.csv", "--within-hours", hours)
            click.echo(f"{folder}, within {hours} h: {result}")
    logged = list(csv.DictReader((data / "maneuvers/labels.csv").read_text().splitlines()))
    errors = delta_v_errors(messages, logged)
    click.echo(f"median delta-v error {median(errors):.1%} on {len(errors)} lone burns over 0.05 m/s")
    without = score(replayed([sets], objects={"use_anchor_ae": False}), data, "maneuvers", "maneuvers/labels.csv")
    click.echo(f"without the Anchor AE: F1 {without['f1']}")

    choices = [dict(zip(GRID, values, strict=True)) for values in product(*GRID.values())]
    tables = [counts(replayed([sets], objects=choice), logged, data) for choice in choices]
    held_out = [max(tables, key=lambda table: f1(np.delete(table, out, 0)))[out] for out in range(len(tables[0]))]
    click.echo(f"leaving one satellite out: F1 {f1(np.array(held_out)):.3f}")


if __name__ == "__main__":
    main()
