"""`orbwatch feeds`."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

import click

from schemas.errors import UserError
from stream.cli import options
from stream.cli.reading import reads_broker, source

if TYPE_CHECKING:
    from schemas.settings.root import Settings
    from stream.feeds.ledger import Ledger


@click.command(short_help="Show the state of each feed, or resume a stopped one.")
@source
@click.option("--resume", "to_resume", multiple=True, metavar="FEED", help="Resume this stopped feed, or `all`.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object for each feed.")
@options.pass_settings
def command(settings: "Settings", to_resume: tuple[str, ...], as_json: bool) -> None:
    """Show the feeds of `run` (--state) or of `publish --poll` (--broker). Either may be running.

    A resumed feed is polled as soon as its provider's limits allow.
    """
    from stream.feeds.listing import as_json_lines, as_table
    from stream.feeds.status import feed_statuses, resume

    with _ledger(settings) as ledger:
        if not feed_statuses(ledger):
            raise UserError("No feed has been polled here yet. Start `orbwatch run` or `orbwatch publish --poll`.")
        if to_resume:
            resumed = resume(ledger, to_resume)
            click.echo(f"Resumed {', '.join(resumed)}." if resumed else "Nothing to resume: not stopped.", err=True)
        click.echo((as_json_lines if as_json else as_table)(feed_statuses(ledger)))


@contextmanager
def _ledger(settings: "Settings") -> Iterator["Ledger"]:
    if reads_broker(settings):
        from stream.kafka.intake.ledger import open_ledger

        with open_ledger(settings.kafka) as kafka_ledger:
            yield kafka_ledger
    else:
        from stream.storage.folder import ledger_file
        from stream.storage.ledger import SqliteLedger

        if not ledger_file(settings.state_folder).is_file():
            raise UserError(f"`orbwatch run` has not used {settings.state_folder}. Give its --state, or a --broker.")
        with closing(SqliteLedger(settings.state_folder)) as sqlite_ledger:
            yield sqlite_ledger
