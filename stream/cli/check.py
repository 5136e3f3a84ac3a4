"""`orbwatch check`."""

import sys

import click

from stream.files.selection import Selection, selection_options


@click.command()
@click.argument("paths", metavar="FILE...", nargs=-1, required=True)
@click.option("--json", "as_json", is_flag=True, help="Print each accepted set as one line of OMM JSON.")
@selection_options
def command(paths: tuple[str, ...], as_json: bool, selection: Selection) -> None:
    """Validate element sets, and list each rejected record with its place and reason.

    FILE is TLE or OMM in any format, gzip or zip, a folder, or - for standard input. Exits with 1 if any record was
    rejected or a FILE gave no set.
    """
    from schemas.readers.writer import omm_json_lines
    from stream.files.reading import RejectionPrinter, read_sets, without_sets
    from stream.files.tally import Tally
    from stream.process.terminal import printable

    rejections, tally, files = RejectionPrinter(most_shown=None), Tally(), set()
    for file, sets in read_sets(paths, rejections):
        files.add(file)
        selected = selection.apply(sets)
        tally.add(selected, unselected_count=len(sets) - len(selected))
        if as_json:
            sys.stdout.buffer.writelines(omm_json_lines(selected))
    for path in (unusable := without_sets(paths, files)):
        click.echo(f"{printable(path)} has no usable element set.", err=True)
    click.echo(tally.summary(rejections.counts), err=as_json)
    if rejections.counts or unusable or not tally.set_count:
        raise click.exceptions.Exit(1)
