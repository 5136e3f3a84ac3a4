"""`orbwatch replay` against the cost of SGP4 itself, and long histories against the catalog and the open peer."""

import tempfile
import time
from pathlib import Path

import click
import numpy as np
from maneuver_detect import detect
from maneuver_detect.data.elset import read_tle_file
from maneuver_detect.data.history import build_series
from sgp4.api import WGS72, Satrec

from benchmarks.support import data_option, orbwatch_cost
from stream.files.history import History

REPEATS = 3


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


def peer_seconds(files: list[Path]) -> float:
    start_s = time.perf_counter()
    for file in files:
        detect(build_series(read_tle_file(file)), model="classical")
    return time.perf_counter() - start_s


@click.command()
@data_option
def main(data: Path) -> None:
    catalog, histories = sorted(data.glob("catalog/*.parquet")), sorted(data.glob("maneuvers/*.tle"))
    with tempfile.TemporaryDirectory() as folder:
        events, few_sets = Path(folder, "events.jsonl"), Path(folder, "few.tle")
        few_sets.write_text("".join(histories[0].read_text().splitlines(keepends=True)[:20]))
        orbwatch_cost("demo", "--once", "--port", "0")  # compiles every kernel, if need be
        start_up_s = min(orbwatch_cost("replay", few_sets).wall_s for _ in range(REPEATS))
        histories_s = min(orbwatch_cost("replay", *histories, "--events", events).wall_s for _ in range(REPEATS))
        whole = orbwatch_cost("replay", *catalog, "--satcat", data / "satcat/satcat.csv", "--events", events)
    floor_s, catalog_sets = floor_seconds(catalog)
    with History(histories) as history:
        history_sets = history.set_count
    catalog_us = (whole.wall_s - start_up_s) / catalog_sets * 1e6
    history_us = (histories_s - start_up_s) / history_sets * 1e6
    peer_us = min(peer_seconds(histories) for _ in range(REPEATS)) / history_sets * 1e6

    click.echo(f"catalog replay    {catalog_sets:,} sets in {whole.wall_s:.1f} s, {whole.peak_gb:.2f} GB at most")
    click.echo(f"  bare sgp4       {floor_s:.1f} s: replay takes {whole.wall_s / floor_s:.1f}x that")
    click.echo(f"long histories    {history_us:.0f} us a set, after {start_up_s:.1f} s of start-up")
    click.echo(f"  the catalog     {catalog_us:.0f} us a set: long histories take {history_us / catalog_us:.1f}x that")
    click.echo(f"  maneuver-detect {peer_us:.0f} us a set: orbwatch is {peer_us / history_us:.1f}x as fast")


if __name__ == "__main__":
    main()
