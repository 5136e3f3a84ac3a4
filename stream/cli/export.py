"""`orbwatch export`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from stream.alerts.options import filter_options
from stream.cli import options, reading

if TYPE_CHECKING:
    from schemas.settings.alerts import FilterSettings
    from schemas.settings.root import Settings
    from stream.archive.exporting import Format, Table

FORMATS: dict[str, "Format"] = {".csv": "csv", ".parquet": "parquet", ".jsonl": "jsonl", ".ndjson": "jsonl"}


@click.command(short_help="Write element sets, burns or events as CSV, Parquet or JSON Lines.")
@click.argument("table", type=click.Choice(["sets", "burns", "events"]))
@click.option("--out", required=True, type=options.FILE_TO_WRITE, help="It ends in .csv, .parquet or .jsonl.")
@options.state
@options.broker
@filter_options(default_severity="info")
@reading.period
@options.pass_settings
def command(
    settings: "Settings", table: "Table", out: Path, wanted: "FilterSettings", since: str | None, until: str | None
) -> None:
    """Write a table of what the monitor has received or found.

    \b
    sets    every element set, in OMM's columns. `replay` and `publish` read them back.
    burns   each burn, or run of thrust, that was not retracted.
    events  every event message.

    --since and --until go by a set's epoch, a burn's moment and a message's time, and include both days.
    """
    if (format := FORMATS.get(out.suffix.lower())) is None:
        raise click.BadParameter(f"{out} must end in .csv, .parquet or .jsonl", param_hint="--out")
    if not out.parent.is_dir():
        raise click.BadParameter(f"the folder {out.parent} does not exist", param_hint="--out")
    period = reading.period_from(since, until)

    from schemas.times import datetime_from_us
    from stream.archive.exporting import Export
    from stream.archive.selection import Selection

    partial = out.with_name(f".{out.name}.partial")
    with reading.archive_of(settings) as archive:
        selection = Selection.of(archive, wanted, settings.fleets)
        for line in selection.understood:
            click.echo(line, err=True)
        if (whole_us := archive.whole_since_us) is not None and period.first_us < whole_us:
            click.echo(f"The record is whole only from {datetime_from_us(whole_us):%Y-%m-%d %H:%M}Z on.", err=True)
        try:
            with partial.open("wb") as file:
                row_count = Export(archive, selection, period).write(table, format, file)
            partial.replace(out)
        finally:
            partial.unlink(missing_ok=True)
    click.echo(f"Wrote {row_count:,} rows to {out}.")
