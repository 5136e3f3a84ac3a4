"""`orbwatch topics`."""

from typing import TYPE_CHECKING

import click

from stream.cli import options

if TYPE_CHECKING:
    from schemas.settings.root import Settings


@click.command(short_help="List, check or create the Kafka topics.")
@options.broker
@click.option("--create", is_flag=True, help="Create the topics that are missing.")
@click.option("--json", "as_json", is_flag=True, help="Print the list as JSON.")
@options.pass_settings
def command(settings: "Settings", create: bool, as_json: bool) -> None:
    """List the Kafka topics, with the settings and ACLs that they need.

    With a broker, also check the topics that it has.
    """
    import json

    from stream.kafka.cluster.listing import as_text, listing

    if create:
        options.require_broker(settings)
    listed = listing(settings.kafka)
    click.echo(json.dumps(listed, indent=2) if as_json else as_text(listed))
    if settings.kafka.brokers:
        from stream.kafka.cluster.admin import prepare_topics
        from stream.kafka.cluster.running import run
        from stream.kafka.cluster.topics import TOPICS

        run(prepare_topics(settings.kafka, TOPICS, create))
