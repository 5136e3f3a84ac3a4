"""The choice between a state folder and a broker, for the commands that only read."""

from typing import TYPE_CHECKING

import click

from stream.cli import options

if TYPE_CHECKING:
    from schemas.settings.root import Settings

source = options.together(options.state, options.broker)


def reads_broker(settings: "Settings") -> bool:
    """Where the settings name both, the broker is read, unless --state is given."""
    flags = {flag for flag, *_ in click.get_current_context().meta.get(options.FLAGS, [])}
    if {"--state", "--broker"} <= flags:
        raise click.UsageError("Give --state or --broker, not both.")
    return bool(settings.kafka.brokers) and "--state" not in flags
