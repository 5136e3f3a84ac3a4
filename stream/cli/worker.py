"""`orbwatch worker`."""

from typing import TYPE_CHECKING

import click

from stream.cli import options

if TYPE_CHECKING:
    from schemas.settings.root import Settings


@click.command(short_help="Watch the catalog on Kafka; start more to scale out.")
@options.broker
@options.weights
@options.serving
@options.pass_settings
def command(settings: "Settings") -> None:
    """Watch the catalog on Kafka. Start more workers to share the work.

    A worker keeps nothing on its disk, and may be stopped or killed at any time.
    """
    options.require_broker(settings)

    from stream.kafka.cluster.running import run
    from stream.kafka.worker.app import run_worker

    run(run_worker(settings))
