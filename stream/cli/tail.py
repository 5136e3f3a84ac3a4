"""`orbwatch tail`."""

from contextlib import suppress
from typing import TYPE_CHECKING

import click

from stream.alerts.options import filter_options
from stream.archive.options import reads_broker, source
from stream.cli import options

if TYPE_CHECKING:
    from schemas.settings.root import Settings
    from stream.alerts.filters import AlertFilter


@click.command(short_help="Follow alerts from a state folder or a broker.")
@source
@filter_options("warning")
@click.option("--json", "as_json", is_flag=True, help="Print each message as one line of JSON.")
@click.option("--new", "only_new", is_flag=True, help="Skip the stored messages.")
@click.option("--once", is_flag=True, help="Exit after the stored messages.")
@options.pass_settings
def command(settings: "Settings", wanted: "AlertFilter", as_json: bool, only_new: bool, once: bool) -> None:
    """Print the stored alerts, then each new one as it comes.

    An event is followed from the message in which it reaches --severity to its end. It must match every filter that is
    given, and any one value of each.
    """
    from schemas.messages.encoding import encode
    from stream.alerts.following import follow_broker, follow_state
    from stream.alerts.lines import alert_line
    from stream.process.signals import StopSignals
    from stream.storage.folder import state_file

    if only_new and once:
        raise click.UsageError("--new with --once would print nothing.")
    if reads_broker(settings):
        messages = follow_broker(settings.kafka, wanted, only_new, once)
    else:
        messages = follow_state(state_file(settings.state_folder), wanted, only_new, once)
    with StopSignals(), suppress(*() if once else (KeyboardInterrupt,)):
        for message in messages:
            click.echo(encode(message) if as_json else alert_line(message))
