"""`orbwatch replay` against the cost of SGP4 itself, and long histories against the open peer."""

import io
import tempfile
import time
from contextlib import redirect_stdout, suppress
from pathlib import Path
from timeit import repeat
from unittest.mock import patch

import click
import numpy as np
from maneuver_detect import detect
from maneuver_detect.data.elset import read_tle_file
from maneuver_detect.data.history import build_series
from sgp4.api import WGS72, Satrec

from benchmarks.support import data_option, orbwatch_cost
from stream.cli.main import main as orbwatch_main
from stream.files.history import History

REPEATS = 5


def floor_seconds(files: list[Path]) -> tuple[float, int]:
    """Bare sgp4 on one core: initialize each set and propagate it to 24 hourly states. Reading is not timed."""
    satellite, hours, seconds = Satrec(), np.arange(24) / 24, 0.0
    with History(files) as history:
        for sets in history.chunks():
            angles = {name: np.radians(sets[f"{name}_deg"]) for name in ("arg_perigee", "inclination", "mean_anomaly")}
            epochs = sets["epoch_us"] / 86_400e6 + 7306
            columns = [sets["bstar"], 0 * epochs, 0 * epochs, sets["eccentricity"], *angles.values()]
            columns += [sets["mean_motion_rev_per_day"] * np.pi / 720, np.radians(sets["raan_deg"])]
            rows = np.column_stack([epochs, *columns]).tolist()
            dates = np.repeat(epochs[:, None] + 2_433_281.5, 24, axis=1)
            start_s = time.perf_counter()
            for row, date in zip(rows, dates, strict=True):
                satellite.sgp4init(WGS72, "i", 1, *row)
                satellite.sgp4_array(date, hours)
            seconds += time.perf_counter() - start_s
        return seconds, history.set_count


def run_peer(files: list[Path]) -> None:
    for file in files:
        detect(build_series(read_tle_file(file)), model="classical")


def run_orbwatch(files: list[Path], events: Path) -> None:
    arguments = ["orbwatch", "replay", *map(str, files), "--events", str(events), "--log-level", "error"]
    with patch("sys.argv", arguments), redirect_stdout(io.StringIO()), suppress(SystemExit):
        orbwatch_main()
    assert events.stat().st_size


@click.command()
@data_option
def main(data: Path) -> None:
    catalog, histories = sorted(data.glob("catalog/*.parquet")), sorted(data.glob("maneuvers/*.tle"))
    with tempfile.TemporaryDirectory() as folder, History(histories) as history:
        events = Path(folder, "events.jsonl")
        # Both from the files to their results, in a process that has loaded its code.
        peer_us, own_us = (
            min(repeat(run, number=1, repeat=REPEATS, setup="gc.enable()")) / history.set_count * 1e6
            for run in (lambda: run_peer(histories), lambda: run_orbwatch(histories, events))
        )
        command_s = min(orbwatch_cost("replay", *histories, "--events", events).wall_s for _ in range(REPEATS))
        whole = orbwatch_cost("replay", *catalog, "--satcat", data / "satcat/satcat.csv", "--events", events)
    floor_s, catalog_sets = floor_seconds(catalog)

    click.echo(f"catalog replay    {catalog_sets:,} sets in {whole.wall_s:.1f} s, {whole.peak_gb:.2f} GB at most")
    click.echo(f"  bare sgp4       {floor_s:.1f} s: replay takes {whole.wall_s / floor_s:.2f}x that")
    click.echo(f"long histories    {own_us:.0f} us a set; the whole command takes {command_s:.1f} s")
    click.echo(f"  maneuver-detect {peer_us:.0f} us a set: orbwatch is {peer_us / own_us:.2f}x as fast")


if __name__ == "__main__":
    main()
