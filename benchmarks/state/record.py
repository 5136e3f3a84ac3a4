"""The record on the real catalog: its size, what it gives back, rebuilds, and what each command costs as it grows."""

import filecmp
import shutil
import sqlite3
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from datetime import datetime
from pathlib import Path

import click
import orjson
import pyarrow.parquet as pq

from benchmarks.support import data_option, orbwatch_cost
from monitor.output import Event, Json
from schemas.elsets import ELSET
from schemas.times import US_PER_DAY, datetime_from_us, us_from_datetime
from stream.archive.exporting import Export
from stream.archive.reader import open_archive
from stream.archive.rows import converted
from stream.archive.writer import ArchiveWriter
from stream.files.history import load_sets
from stream.storage.folder import state_file

ISS = "25544"
TIMES_LONGER = 10


def show_cost(label: str, *arguments: str | Path) -> None:
    cost = orbwatch_cost(*arguments)
    click.echo(f"  {label:34}{cost.wall_s:7.1f} s {cost.cpu_s:7.1f} s of CPU {cost.peak_gb:5.2f} GB")


def show_commands(state: Path, place: Path) -> None:
    for label, table, *filters in (
        ("export one object's sets", "sets", "--object", ISS),
        ("export one object's burns", "burns", "--object", ISS),
        ("export all sets", "sets"),
        ("export all burns", "burns"),
        ("export all events", "events"),
    ):
        show_cost(label, "export", table, *filters, "--state", state, "--out", place / f"{label}.parquet")
    show_cost("backup", "backup", "--state", state, "--out", place / "backup")
    shutil.rmtree(place / "backup")


def whole_catalog(data: Path, place: Path) -> None:
    months, satcat = sorted(data.glob("catalog/*.parquet")), ("--satcat", data / "satcat/satcat.csv")
    state, events = place / "state", place / "events.jsonl"
    show_cost("replay into a state", "replay", *months, *satcat, "--state", state, "--events", events)
    click.echo(f"  the state takes {state_file(state).stat().st_size / 1e6:.0f} MB")
    show_commands(state, place)
    exported, again = place / "export all sets.parquet", place / "again.jsonl"
    show_cost("replay the exported sets", "replay", exported, *satcat, "--events", again)
    click.echo(f"  their events are the same: {filecmp.cmp(events, again, shallow=False)}")
    orbwatch_cost("export", "sets", "--until", "2026-02-07", "--state", state, "--out", place / "january.parquet")
    given, kept = (
        load_sets([path])[["norad_id", "epoch_us"]].tolist() for path in (months[0], place / "january.parquet")
    )
    click.echo(f"  January's sets that are missing: {len(set(given) - set(kept)):,} of {len(set(given)):,}")
    burns = pq.read_table(place / "export one object's burns.parquet").to_pylist()
    click.echo(f"  burns of the ISS: {', '.join(format(burn['burn_time'], '%d %b') for burn in burns)}")


def april_added_to_may(data: Path, place: Path) -> None:
    april, may = data / "catalog/2026-04.parquet", data / "catalog/2026-05.parquet"
    state, satcat = place / "state", ("--satcat", data / "satcat/satcat.csv")
    orbwatch_cost("replay", april, may, *satcat, "--events", place / "in-order.jsonl")
    orbwatch_cost("replay", may, *satcat, "--state", state)
    show_cost("rebuild with April", "rebuild", april, "--state", state)
    orbwatch_cost("export", "events", "--state", state, "--out", place / "rebuilt.jsonl")
    click.echo(
        f"  the same messages as in order: {filecmp.cmp(place / 'in-order.jsonl', place / 'rebuilt.jsonl', False)}"
    )


def ten_times_longer(data: Path, place: Path) -> None:
    """The first two months, and then those with nine copies of their sets and messages before them."""
    state, longer = place / "state", place / "longer"
    orbwatch_cost("replay", *sorted(data.glob("catalog/*.parquet"))[:2], "--state", state)
    shutil.copytree(state, longer)
    with ProcessPoolExecutor(1) as pool:  # a command's peak memory is at least that of the process that starts it
        pool.submit(lengthen, state, longer).result()
    for folder in (state, longer):
        click.echo(f" {folder.name}: {state_file(folder).stat().st_size / 1e6:.0f} MB")
        show_commands(folder, place)
        for command in (("belt",), ("near", ISS), ("brief",), ("replay", data / "cosmos-2612-iceye-x36.tle")):
            show_cost(command[0], *command, "--state", folder)


def lengthen(state: Path, longer: Path) -> None:
    with open_archive(state_file(state)) as archive, closing(sqlite3.connect(state_file(longer))) as connection:
        writer, span_us = ArchiveWriter(connection), 50 * US_PER_DAY
        for copy in range(1, TIMES_LONGER):
            for rows in archive.record.in_order():
                sets = converted(rows, ELSET)
                sets["known_us"] -= copy * span_us
                sets["epoch_us"] -= copy * span_us
                writer.add_sets(sets, "replay")
            writer.add_events(Event.of(earlier(body, copy, span_us), False) for body, _ in Export(archive).messages())
            connection.commit()


def earlier(body: bytes, copy: int, span_us: int) -> Json:
    message = orjson.loads(body)
    data = message["data"]
    data["event_id"] = f"{copy:x}{data['event_id'][:-1]}"
    for holder in (message, data, *data.get("burns", ())):
        for key in ("time", "start_time", "end_time", "burn_time"):
            if holder.get(key):
                time_us = us_from_datetime(datetime.fromisoformat(holder[key])) - copy * span_us
                holder[key] = f"{datetime_from_us(time_us):%FT%TZ}"
    data["state"] = data["state"].replace("updated", "closed").replace("opened", "closed")
    return message


PARTS = {"catalog": whole_catalog, "rebuild": april_added_to_may, "growth": ten_times_longer}


@click.command()
@data_option
@click.option("--keep", type=click.Path(path_type=Path), help="Leave the states in this folder.")
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
def main(data: Path, keep: Path | None, parts: tuple[str, ...]) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        for part in parts or PARTS:
            click.echo(part)
            (place := Path(keep or temporary, part)).mkdir(parents=True)
            PARTS[part](data, place)


if __name__ == "__main__":
    main()
