"""What the commands that only read have in common."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

import click

from stream.cli import options

if TYPE_CHECKING:
    from pydantic import BaseModel

    from schemas.settings.root import Settings
    from stream.archive.period import Period
    from stream.archive.reader import Archive

source = options.together(options.state, options.broker)
period = options.together(
    click.option("--since", metavar="DATE", help="The first day, or a time, in UTC."),
    click.option("--until", metavar="DATE", help="The last day, or a time, in UTC."),
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")


def reads_broker(settings: "Settings") -> bool:
    """Where the settings name both, the broker is read, unless --state is given."""
    flags = {flag for flag, *_ in click.get_current_context().meta.get(options.FLAGS, [])}
    if {"--state", "--broker"} <= flags:
        raise click.UsageError("Give --state or --broker, not both.")
    return bool(settings.kafka.brokers) and "--state" not in flags


def period_from(since: str | None, until: str | None) -> "Period":
    from stream.archive.period import BadPeriod, Period

    try:
        return Period.from_text(since, until)
    except BadPeriod as error:
        raise click.BadParameter(error.problem, param_hint=f"--{error.field}") from None


@contextmanager
def archive_of(settings: "Settings") -> Iterator["Archive"]:
    """That of the state folder, or a copy of the broker's."""
    from stream.archive.reader import open_archive
    from stream.storage.folder import state_file

    with ExitStack() as stack:
        path = state_file(settings.state_folder)
        if reads_broker(settings):
            from stream.kafka.following.mirror import mirrored_archive

            path = stack.enter_context(mirrored_archive(settings))
        yield stack.enter_context(open_archive(path))


def print_answer(
    archive: "Archive", items: Iterable["BaseModel"], lines: Iterable[str], as_json: bool, first_us: int | None = None
) -> None:
    """What limits the answer goes to standard error, so that the lines of JSON stay alone."""
    from stream.reports.answers.coverage import Coverage, missing_past, outage

    coverage = Coverage.of(archive)
    notes = [outage(archive), coverage and coverage.shortfall, first_us is not None and missing_past(archive, first_us)]
    notes.append(archive.mode == "simulated" and "Simulated data: none of these objects is real.")
    for note in filter(None, notes):
        click.echo(note, err=True)
    text = "".join(f"{line}\n" for line in ((item.model_dump_json() for item in items) if as_json else lines))
    click.echo(text, nl=False)
