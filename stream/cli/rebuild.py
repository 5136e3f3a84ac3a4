"""`orbwatch rebuild`."""

import re
from typing import TYPE_CHECKING

import click

from stream.cli import options
from stream.files.selection import Selection, input_options

if TYPE_CHECKING:
    from schemas.settings.root import Settings


@click.command(short_help="Compute the state again from its record, with more history or other settings.")
@click.argument("files", nargs=-1, metavar="[FILE]...")
@options.state
@options.broker
@click.option("--to-prefix", metavar="NAME", help="On Kafka: the new prefix to build the state under.")
@click.option("--without", multiple=True, metavar="INPUT", help="Leave out a feed, a file or a folder; * matches any.")
@options.descriptions
@options.weights
@input_options
@options.pass_settings
def command(
    settings: "Settings", files: tuple[str, ...], without: tuple[str, ...], to_prefix: str | None, selection: Selection
) -> None:
    """Compute the state again from every set that it has received and from these files, with today's settings.

    Stop `run` first. The old state stays whole until the new one replaces it. Nobody is paged for the past, and each
    open warning is continued or closed.

    On Kafka, give --broker and --to-prefix. To move a state folder to Kafka, give --state and --broker.
    """
    flags = {flag for flag, *_ in click.get_current_context().meta.get(options.FLAGS, [])}
    from_folder = "--state" in flags or not (settings.kafka.brokers or to_prefix)
    if from_folder and not to_prefix and "--broker" not in flags:
        from stream.embedded.rebuild import rebuild

        return rebuild(settings, files, without, selection)

    from schemas.settings.kafka import PREFIX_PATTERN

    options.require_broker(settings)
    if not from_folder and to_prefix in (None, settings.kafka.prefix):
        raise click.UsageError(f"The state under {settings.kafka.prefix} stays as it is. Give a new --to-prefix NAME.")
    if to_prefix and not re.fullmatch(PREFIX_PATTERN, to_prefix):
        raise click.BadParameter("a prefix has letters, digits, dots, dashes and underscores", param_hint="--to-prefix")

    from stream.kafka.record.rebuilding import rebuild_into

    return rebuild_into(settings, files, without, selection, to_prefix or settings.kafka.prefix, from_folder)
