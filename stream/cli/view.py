"""`orbwatch view`."""

from typing import TYPE_CHECKING

import click

from stream.cli import options, reading

if TYPE_CHECKING:
    from schemas.settings.root import Settings


@click.command(short_help="Serve the web page over a state folder or a broker.")
@reading.source
@options.serving
@options.pass_settings
def command(settings: "Settings") -> None:
    """Serve the read-only web page over a state folder or a broker. A monitor may be writing to either."""
    from stream.page.viewer import view

    view(settings, reading.reads_broker(settings))
