"""`orbwatch check`."""

from pathlib import Path

import click

from stream.cli.options import FILE_TO_READ
from stream.files.selection import Selection, input_options


@click.command(short_help="Validate input files, or print their sets as OMM JSON.")
@click.argument("paths", metavar="FILE...", nargs=-1)
@click.option("--json", "as_json", is_flag=True, help="Print each accepted set as one line of OMM JSON.")
@click.option("--satcat", type=FILE_TO_READ, help="Validate a SATCAT file.")
@click.option("--missions", type=FILE_TO_READ, help="Validate a table of mission classes.")
@input_options
def command(
    paths: tuple[str, ...], as_json: bool, satcat: Path | None, missions: Path | None, selection: Selection
) -> None:
    """Validate element sets, and list each rejected record with its place and reason.

    FILE is TLE or OMM in any format, packed or not, a folder, or - for standard input. Exits with 1 if any record was
    rejected or a FILE gave no set.
    """
    if not (paths or satcat or missions):
        raise click.UsageError("Give a FILE to check, or - for standard input.")
    from stream.files.checking import check_missions, check_satcat, check_sets

    verdicts = [check_sets(paths, selection, as_json)] if paths else []
    verdicts += [check_satcat(satcat)] if satcat else []
    verdicts += [check_missions(missions)] if missions else []
    for summary, _ in verdicts:
        click.echo(summary, err=as_json)
    if not all(is_clean for _, is_clean in verdicts):
        raise click.exceptions.Exit(1)
