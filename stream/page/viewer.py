"""The page on its own, with no monitor in the process."""

import time
from contextlib import ExitStack, suppress
from pathlib import Path

import click

from schemas.settings.root import Settings
from stream.archive.reader import open_archive
from stream.metrics.registry import Metrics
from stream.metrics.server import serve_in_thread
from stream.page.app import add_page, warm_up
from stream.process.signals import StopSignals
from stream.storage.folder import state_file


def view(settings: Settings, from_broker: bool) -> None:
    with StopSignals(), suppress(KeyboardInterrupt), ExitStack() as stack:

        def serve(path: Path) -> None:
            with open_archive(path):  # refuse at the start what no page could show
                metrics = Metrics("view")
            warm_up()
            metrics.not_ready = None
            server = serve_in_thread(metrics, settings.host, settings.port, lambda app: add_page(app, path, settings))
            click.echo(f"The page is at {stack.enter_context(server).url} (Ctrl-C stops it)")

        if from_broker:
            from stream.kafka.following.mirror import mirrored_archive

            # Not before the copy has caught up: half of it would show no open alert where there are some.
            stack.enter_context(mirrored_archive(settings, follow=serve))
        else:
            serve(state_file(settings.state_folder))
            while True:
                time.sleep(3600)
