"""`orbwatch replay`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from stream.cli import options
from stream.files.selection import Selection, input_options

if TYPE_CHECKING:
    from schemas.settings.root import Settings


@click.command(short_help="Run history through the monitor at full speed.")
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@options.setting("--state", "state", metavar="DIR", help="Keep the state here, for `run`, `view` or a later replay.")
@options.outputs
@options.descriptions
@input_options
@options.weights
@click.option("--port", type=click.IntRange(0, 65_535), metavar="PORT", help="Serve /metrics while it runs.")
@options.pass_settings
def command(
    settings: "Settings",
    files: tuple[str, ...],
    events: Path | None,
    scores: Path | None,
    selection: Selection,
    port: int | None,
) -> None:
    """Run history through the monitor at full speed, in the order that it became known, and print the alerts.

    A FILE is TLE or OMM in any format, packed or not, a folder of such files, or - for standard input.
    """
    from stream.embedded.outputs import OutputPaths
    from stream.embedded.replay import replay

    replay(settings, files, selection, OutputPaths(events, scores), port)
