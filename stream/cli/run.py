"""`orbwatch run`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from stream.cli import options

if TYPE_CHECKING:
    from schemas.settings.root import Settings


@click.command(short_help="Watch the live catalog on this machine, with no broker.")
@options.state
@options.once
@options.feeds
@options.outputs
@options.descriptions
@options.serving
@options.weights
@options.pass_settings
def command(settings: "Settings", once: bool, events: Path | None, scores: Path | None) -> None:
    """Poll the providers, print alerts, and serve the page and /metrics.

    It resumes from the state folder, which `orbwatch replay --state` can fill with history first.
    """
    from stream.storage.store import open_store

    if watched := settings.feeds.folder:
        for path in (settings.state_folder, events, scores):
            if path and str(path) != "-" and path.resolve().is_relative_to(watched.resolve()):
                raise click.UsageError(f"{path} is inside the watched folder, where it would be read as input.")
    with open_store(settings.state_folder) as store:
        store.prefetch_checkpoint()
        from stream.embedded.live import run
        from stream.embedded.outputs import OutputPaths

        run(settings, store, OutputPaths(events, scores), once)
