"""`orbwatch backup`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from stream.cli import options

if TYPE_CHECKING:
    from schemas.settings.root import Settings


@click.command(short_help="Copy a state folder, while `run` goes on.")
@options.state
@click.option("--out", required=True, type=click.Path(path_type=Path), metavar="DIR", help="A new or empty folder.")
@options.pass_settings
def command(settings: "Settings", out: Path) -> None:
    """Write a consistent copy of the state folder. `run` need not stop.

    The copy is a state folder itself. To restore it, stop `run`, and put the copy in the old folder's place.
    """
    from stream.storage.backup import back_up

    back_up(settings.state_folder, out)
    click.echo(f"Copied {settings.state_folder} to {out}.")
