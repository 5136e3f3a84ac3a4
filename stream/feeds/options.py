"""The feeds' flags, for the commands that poll."""

from pathlib import Path

import click

from stream.cli import options

feed_options = options.together(
    options.setting(
        "--group", "feeds.celestrak.groups", metavar="NAME,...", help="CelesTrak's groups to poll.  [default: active]"
    ),
    options.setting(
        "--watch",
        "feeds.folder",
        type=click.Path(exists=True, file_okay=False, path_type=Path),
        help="Read live sets from this folder's files, in place of CelesTrak unless --group is given too.",
    ),
)
