"""`orbwatch drill`."""

from typing import TYPE_CHECKING

import click

from stream.cli import options, reading

if TYPE_CHECKING:
    from schemas.settings.root import Settings


@click.command(short_help="Send a test alert down every path to a person.")
@reading.source
@click.option(
    "--wait",
    "wait_s",
    type=click.FloatRange(min=0),
    default=30,
    show_default=True,
    metavar="SECONDS",
    help="How long the monitor and the receivers may take.",
)
@options.pass_settings
def command(settings: "Settings", wait_s: float) -> None:
    """Send an alert that is marked as a test to each receiver, `tail`, the alert topics and the alert rules.

    It goes through the running monitor, and passes every filter. Exits 1 if the monitor or a receiver does not take it.
    """
    from stream.alerts.drilling import drill_folder, run_drill

    if reading.reads_broker(settings):
        from stream.alerts.drill import drill_messages
        from stream.kafka.cluster.running import run
        from stream.kafka.following.outbox import read_places, send_drill

        def start(drill_id: str, time_us: int) -> None:
            run(send_drill(settings.kafka, drill_messages(drill_id, time_us, list(settings.fleets))))
            click.echo("Sent to the alert topics.")

        outcomes = run_drill(settings, start, lambda: run(read_places(settings.kafka)), wait_s)
    else:
        outcomes = drill_folder(settings, wait_s)
    for outcome in outcomes:
        click.echo(outcome.text)
    if not all(outcome.is_good for outcome in outcomes):
        raise click.ClickException("The drill did not get through on every path.")
    click.echo("Now ask whoever is on call whether it reached them.")
