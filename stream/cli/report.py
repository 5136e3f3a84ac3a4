"""`orbwatch report`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from stream.cli import options, reading

if TYPE_CHECKING:
    from schemas.settings.root import Settings


@click.command(short_help="Write up an event, a pair, an object or a fleet.")
@click.argument("subject", nargs=-1)
@reading.source
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default=Path(),
    metavar="DIR",
    help="The folder to write in.  [default: the current one]",
)
@click.option("--days", type=click.IntRange(1, 730), help="Of a pair or object.  [default: 14, and its whole life]")
@reading.period
@click.option("--group", metavar="GROUP", help="fleet:NAME, owner:CODE, mission:CLASS or regime:LEO.")
@click.option("--baseline", metavar="FIRST..LAST", help="A group's earlier period, such as 2026-02-01..2026-03-15.")
@click.option("--recent", metavar="FIRST..LAST", help="The period to compare with it.")
@options.pass_settings
def command(
    settings: "Settings",
    subject: tuple[str, ...],
    out: Path,
    days: int | None,
    since: str | None,
    until: str | None,
    group: str | None,
    baseline: str | None,
    recent: str | None,
) -> None:
    """Write a self-contained, printable HTML file and CSV tables, and print a summary.

    SUBJECT is an event id, an object or any two objects, by catalog number, designator or name. Without it, the report
    compares two periods of a --group, or of the whole catalog. With --until, objects are shown as known then.

    \b
      orbwatch report 5f0c2a9e41d7b3c8
      orbwatch report 25544 49044 --days 30
      orbwatch report --group owner:US --recent 2026-05-01..2026-05-31
    """
    if len(subject) > 2:
        raise click.UsageError("Name one event, one object or two objects. Put quotes around a name with spaces.")
    if len(subject) == 1 and not group and subject[0].lower().startswith(("fleet:", "owner:", "mission:", "regime:")):
        group = subject[0]
        subject = ()
    if subject and (group or baseline or recent):
        raise click.UsageError("--group, --baseline and --recent are for a group's report, which takes no SUBJECT.")
    if days and (since or not subject):
        raise click.UsageError("Give --days or --since, not both." if subject else "--days needs a pair or an object.")
    period = reading.period_from(since, until)

    from schemas.text import printable
    from stream.reports.writing import group_report, subject_report

    with reading.archive_of(settings) as archive:
        if subject:
            report = subject_report(archive, subject, period, days, settings.fleets)
        else:
            report = group_report(archive, group, baseline, recent, period, settings.fleets)
    out.mkdir(parents=True, exist_ok=True)
    for name, content in report.files.items():
        (out / name).write_bytes(content)
    click.echo(report.summary)
    click.echo("\n" + "\n".join(printable(f"Wrote {out / name}") for name in report.files))
