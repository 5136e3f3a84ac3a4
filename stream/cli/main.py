"""The `orbwatch` command: finds the subcommands, and turns errors into messages and exit codes."""

import errno
import gc
import importlib
import pkgutil
import sys
from pathlib import Path
from typing import Any

import click

from schemas.errors import UserError
from schemas.text import printable
from stream import __version__

NOT_COMMANDS = {"main", "options", "reading"}
EXIT_INTERRUPTED = 130
GC_EVERY_OBJECTS = 30_000  # at Python's 700, collecting takes a tenth of a replay and of the imports
SWITCH_THREADS_S = 0.0003  # at Python's 5 ms, a thread waits longer for the GIL than its next kernel takes


class Commands(click.Group):
    """Imports a command only when it is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted({module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])} - NOT_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"stream.cli.{cmd_name}").command
        command.name = cmd_name
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except UserError as error:
            raise click.ClickException("\n".join(map(printable, str(error).splitlines()))) from error
        except OSError as error:
            if error.errno == errno.EPIPE:  # click ends quietly when the reader of a pipe has left
                raise
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(printable(f"{place}{error.strerror or error}")) from error
        except KeyboardInterrupt:
            click.echo("\nInterrupted.", err=True)
            ctx.exit(EXIT_INTERRUPTED)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__)
def orbwatch() -> None:
    """Watch the public satellite catalog: who moved, who is closing on whom, and which fleet has left its pattern.

    Start with `orbwatch demo`. This is not collision screening.
    """


def main() -> None:
    gc.set_threshold(GC_EVERY_OBJECTS)
    sys.setswitchinterval(SWITCH_THREADS_S)
    orbwatch(prog_name="orbwatch")
