"""`orbwatch publish`."""

from typing import TYPE_CHECKING

import click

from stream.cli import options
from stream.files.selection import Selection, input_options

if TYPE_CHECKING:
    from schemas.settings.root import Settings


@click.command(short_help="Send files, or the providers' live data, to Kafka.")
@click.argument("files", nargs=-1, metavar="[FILE]...")
@options.broker
@click.option("--wait", is_flag=True, help="Wait until the workers have delivered the events of these files.")
@click.option("--poll", is_flag=True, help="After any files, keep sending the providers' live data.")
@options.feeds
@options.descriptions
@input_options
@options.serving
@options.pass_settings
def command(settings: "Settings", files: tuple[str, ...], wait: bool, poll: bool, selection: Selection) -> None:
    """Send files to the workers as history, in the order that it became known; with --poll, live data.

    A FILE is anything that `replay` reads. History must come before any live data.
    """
    options.require_broker(settings)
    if not (files or poll or settings.satcat or settings.missions):
        raise click.UsageError("Nothing to publish: give a FILE, --poll, --satcat or --missions.")

    from stream.kafka.intake.publishing import publish

    publish(settings, files, selection, poll, wait)
