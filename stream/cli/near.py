"""`orbwatch near`."""

from typing import TYPE_CHECKING

import click

from stream.cli import options, reading

if TYPE_CHECKING:
    from schemas.settings.root import Settings


@click.command(short_help="List the objects in or near an object's orbit.")
@click.argument("words", metavar="OBJECT", nargs=-1, required=True)
@reading.source
@reading.as_json
@options.pass_settings
def command(settings: "Settings", words: tuple[str, ...], as_json: bool) -> None:
    """List the objects that could enter the orbit of OBJECT for 250 m/s or less, each with its next slow pass.

    OBJECT is a catalog number, a designator or a name. This is not collision screening: fast crossings are left out.
    """
    from stream.reports.answers.lines import near_lines
    from stream.reports.answers.near import near
    from stream.reports.lookup import Lookup

    with reading.archive_of(settings) as archive:
        found = near(archive, Lookup(archive).norad_id(" ".join(words)))
        reading.print_answer(archive, found.neighbors, near_lines(found), as_json)
