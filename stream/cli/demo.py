"""`orbwatch demo`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from stream.cli import options

if TYPE_CHECKING:
    from schemas.settings.root import Settings


@click.command(short_help="Watch a simulated catalog, offline.")
@options.once
@options.outputs
@options.serving
@options.weights
@options.pass_settings
def command(settings: "Settings", once: bool, events: Path | None, scores: Path | None) -> None:
    """Run a simulated catalog through the real monitor, print its alerts, and serve the page. Needs no network."""
    from stream.embedded.demo import demo
    from stream.embedded.outputs import OutputPaths

    demo(settings, OutputPaths(events, scores), once)
