"""`orbwatch tail`."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING, Any

import click

from stream.alerts.options import filter_options
from stream.cli import options, reading

if TYPE_CHECKING:
    from schemas.settings.alerts import FilterSettings
    from schemas.settings.root import Settings
    from stream.archive.selection import Selection


@click.command(short_help="Follow alerts from a state folder or a broker.")
@reading.source
@filter_options("warning")
@click.option("--since", metavar="DATE", help="Skip the messages before this day or time, in UTC.")
@click.option("--json", "as_json", is_flag=True, help="Print each message as one line of JSON.")
@click.option("--new", "only_new", is_flag=True, help="Skip the stored messages.")
@click.option("--once", is_flag=True, help="Exit after the stored messages.")
@options.pass_settings
def command(
    settings: "Settings", wanted: "FilterSettings", since: str | None, as_json: bool, only_new: bool, once: bool
) -> None:
    """Print the stored alerts, then each new one as it comes.

    An event is followed from the message in which it reaches --severity to its end. It must match every filter that is
    given, and any one value of each.
    """
    from schemas.messages.encoding import encode
    from schemas.times import us_from_datetime
    from stream.alerts.filters import Follower, lowest_peak
    from stream.alerts.lines import alert_line
    from stream.process.signals import StopSignals

    if only_new and once:
        raise click.UsageError("--new with --once would print nothing.")
    first_us = reading.period_from(since, None).first_us
    with StopSignals(), suppress(*() if once else (KeyboardInterrupt,)):
        follower = Follower(_understand(settings, wanted, once), set())
        for message, peak in _messages(settings, lowest_peak(wanted), first_us, only_new, once):
            if follower.passes(message, peak) and us_from_datetime(datetime.fromisoformat(message["time"])) >= first_us:
                click.echo(encode(message) if as_json else alert_line(message))


def _messages(
    settings: "Settings", lowest_peak: int, first_us: int, only_new: bool, once: bool
) -> Iterator[tuple[Any, int]]:
    if not reading.reads_broker(settings):
        from stream.alerts.folder import follow_state

        return follow_state(settings.state_folder, lowest_peak, first_us, only_new, once)
    from stream.kafka.following.events import follow_events
    from stream.kafka.following.outbox import peak_of

    messages = follow_events(settings.kafka, lowest_peak > 0, from_start=not only_new, stop_at_end=once)
    return ((message, peak_of(message, lowest_peak)) for message in messages)


def _understand(settings: "Settings", wanted: "FilterSettings", once: bool) -> "Selection":
    from schemas.text import printable
    from stream.alerts.filters import KnownObjects, understand

    if not (wanted.objects or wanted.owners or wanted.fleets):
        catalog = KnownObjects([], {})
    elif reading.reads_broker(settings):
        from stream.kafka.cluster.running import run
        from stream.kafka.following.catalog import read_catalog

        catalog = KnownObjects(*run(read_catalog(settings.kafka)))
    else:
        with reading.archive_of(settings) as archive:
            catalog = KnownObjects(archive.objects(), archive.fleets())
    selection = understand(catalog, wanted, settings.fleets, may_wait=not once)
    for line in selection.understood:
        click.echo(printable(line), err=True)
    return selection
