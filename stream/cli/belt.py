"""`orbwatch belt`."""

from typing import TYPE_CHECKING

import click

from stream.cli import options, reading

if TYPE_CHECKING:
    from schemas.settings.root import Settings


@click.command(short_help="List the geosynchronous belt: who holds, who moves, and whom they pass.")
@reading.source
@click.option("--until", metavar="DATE", help="As it stood at the end of this day, or at this time, in UTC.")
@reading.as_json
@options.pass_settings
def command(settings: "Settings", until: str | None, as_json: bool) -> None:
    """List each object in or near the geosynchronous belt, movers first.

    \b
    holding    It stays at its longitude.
    drifting   It moves along the belt.
    adrift     It held a longitude by burns, has stopped, and drifts freely.
    graveyard  It is 250 km or more above the belt.

    Passes are those of the next 30 days within 300 km, if nobody burns.
    """
    from stream.reports.answers.belt import belt
    from stream.reports.answers.lines import belt_lines

    period = reading.period_from(None, until)
    with reading.archive_of(settings) as archive:
        found = belt(archive, period)
        reading.print_answer(archive, found.objects, belt_lines(found), as_json)
