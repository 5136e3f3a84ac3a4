"""`orbwatch view`."""

from typing import TYPE_CHECKING

import click

from stream.archive.options import reads_broker, source
from stream.cli import options

if TYPE_CHECKING:
    from schemas.settings.root import Settings


@click.command(short_help="Serve the web page over a state folder or a broker.")
@source
@options.serving
@options.pass_settings
def command(settings: "Settings") -> None:
    """Serve the read-only web page over a state folder or a broker. A monitor may be writing to either."""
    from stream.page.viewer import view

    view(settings, reads_broker(settings))
