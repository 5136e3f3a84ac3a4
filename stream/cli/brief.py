"""`orbwatch brief`."""

from typing import TYPE_CHECKING

import click

from stream.cli import options, reading

if TYPE_CHECKING:
    from schemas.settings.root import Settings


@click.command(short_help="Tell a period's stories, ranked, and sum up the routine.")
@reading.source
@reading.period
@reading.as_json
@options.pass_settings
def command(settings: "Settings", since: str | None, until: str | None, as_json: bool) -> None:
    """Tell what happened in a period: by default, the last week of the data.

    The events of one happening make one story. Stories come by importance, and the routine is counted after them.
    """
    from stream.reports.answers.brief import brief
    from stream.reports.answers.lines import brief_lines

    period = reading.period_from(since, until)
    with reading.archive_of(settings) as archive:
        found = brief(archive, period)
        lines = brief_lines(found)
        reading.print_answer(archive, [*found.stories, *found.routine], lines, as_json, found.period.first_us)
