"""`orbwatch rebuild`."""

from typing import TYPE_CHECKING

import click

from stream.cli import options

if TYPE_CHECKING:
    from schemas.settings.root import Settings


@click.command(short_help="Compute the state again from its record, with more history or other settings.")
@click.argument("files", nargs=-1, metavar="[FILE]...")
@options.state
@click.option("--without", multiple=True, metavar="INPUT", help="Leave out a feed, a file or a folder; * matches any.")
@options.descriptions
@options.weights
@options.pass_settings
def command(settings: "Settings", files: tuple[str, ...], without: tuple[str, ...]) -> None:
    """Compute the state again from every set that it has received and from these files, with today's settings.

    Stop `run` first. The old state stays whole until the new one replaces it. Nobody is paged for the past, and each
    open warning is continued or closed.
    """
    from stream.embedded.rebuild import rebuild

    rebuild(settings, files, without)
