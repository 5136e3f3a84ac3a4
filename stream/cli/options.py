"""Options that commands share. A flag made by `setting` overrides one key of the settings."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

FLAGS = "orbwatch.flags"
FILE_TO_READ = click.Path(exists=True, dir_okay=False, path_type=Path)
FILE_TO_WRITE = click.Path(dir_okay=False, writable=True, allow_dash=True, path_type=Path)


def setting(flag: str, key: str, **attributes: Any) -> Decorator:
    """A flag for the setting with this dotted key. The settings model checks its value."""

    def remember(context: click.Context, _: click.Parameter, value: Any) -> None:
        if value not in (None, ()):
            context.meta.setdefault(FLAGS, []).append((flag, key, value))

    return click.option(flag, expose_value=False, callback=remember, default=None, **attributes)


def together(*decorators: Decorator) -> Decorator:
    return lambda function: functools.reduce(lambda inner, decorate: decorate(inner), reversed(decorators), function)


def pass_settings(function: Callable[..., Any]) -> Callable[..., Any]:
    """Load the settings, start the log, and pass the settings as the first argument. Goes last, just above `def`."""

    @click.option("--config", type=FILE_TO_READ, envvar="ORBWATCH_CONFIG", help="A TOML file of settings.")
    @click.option("--set", "assignments", multiple=True, metavar="KEY=VALUE", help="Any setting, by its dotted key.")
    @setting("--log-level", "log_level", metavar="LEVEL", help="debug, info, warning or error.")
    @setting("--log-format", "log_format", metavar="FORMAT", help="text or json.")
    @functools.wraps(function)
    def with_settings(config: Path | None, assignments: tuple[str, ...], **arguments: Any) -> Any:
        import os

        from stream.process.caches import use_caches
        from stream.process.logs import start_logging
        from stream.process.settings import SettingsError, load_settings

        if not all("=" in assignment for assignment in assignments):
            raise click.UsageError("--set takes KEY=VALUE, such as --set port=9000")
        flags = [("--set", *assignment.split("=", 1)) for assignment in assignments]
        try:
            settings = load_settings(config, os.environ, [*flags, *click.get_current_context().meta.get(FLAGS, [])])
        except SettingsError as error:
            raise click.UsageError(str(error)) from error
        start_logging(settings)
        use_caches()
        return function(settings, **arguments)

    return with_settings


def require_broker(settings: Any) -> None:
    if not settings.kafka.brokers:
        raise click.UsageError("Name a Kafka broker with --broker HOST:PORT. `make kafka` starts one.")


state = setting("--state", "state", metavar="DIR", help="The state folder.  [default: orbwatch-state]")
weights = setting("--weights", "weights", type=FILE_TO_READ, help="Weights from `train`, in place of the shipped ones.")
broker = setting("--broker", "kafka.brokers", metavar="HOST:PORT,...", help="The Kafka brokers to connect to.")
serving = together(
    setting("--port", "port", metavar="PORT", help="The port to serve on; 0 picks a free one.  [default: 8642]"),
    setting("--host", "host", metavar="ADDRESS", help="The address to serve on.  [default: 127.0.0.1]"),
)
descriptions = together(
    setting("--satcat", "satcat", type=FILE_TO_READ, help="A SATCAT file: owner, type and launch."),
    setting("--missions", "missions", type=FILE_TO_READ, help="A table of mission classes."),
)
outputs = together(
    click.option("--events", type=FILE_TO_WRITE, help="Write every event message here, one JSON object a line."),
    click.option("--scores", type=FILE_TO_WRITE, help="Write the scores here, one JSON object a line."),
)
feeds = together(
    setting(
        "--group",
        "feeds.celestrak.groups",
        metavar="NAME,...",
        help="CelesTrak's groups to poll.  [default: active, and everything near the belt]",
    ),
    setting("--query", "feeds.celestrak.queries", multiple=True, metavar="KEY=VALUE", help="Also poll this query."),
    setting(
        "--watch",
        "feeds.folder",
        type=click.Path(exists=True, file_okay=False, path_type=Path),
        help="Read live sets from this folder's files, in place of CelesTrak unless --group is given too.",
    ),
)
once = click.option("--once", is_flag=True, help="Exit when the input at hand is processed.")
