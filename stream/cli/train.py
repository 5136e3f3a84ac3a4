"""`orbwatch train`."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import click

from stream.cli import options
from stream.files.selection import Selection, input_options

if TYPE_CHECKING:
    from schemas.settings.root import Settings


@click.command()
@click.argument("paths", metavar="FILE...", nargs=-1, required=True)
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    default="weights.safetensors",
    show_default=True,
    help="Where to write the weights.",
)
@click.option(
    "--only",
    type=click.Choice(["anchor-ae", "pairwatch"], case_sensitive=False),
    help="Train one model, and copy the other from the present weights.",
)
@click.option(
    "--leave-out",
    type=options.FILE_TO_READ,
    help="A table with the columns norad_id and other_norad_id. PairWatch sees none of its objects.",
)
@options.weights
@input_options
@options.pass_settings
def command(
    settings: "Settings",
    paths: tuple[str, ...],
    out: Path,
    only: str | None,
    leave_out: Path | None,
    selection: Selection,
) -> None:
    """Rebuild the models' weights from history.

    PairWatch needs a few weeks of the whole catalog. Give the result to the other commands with --weights.
    """
    from schemas.errors import UserError
    from schemas.text import printable
    from stream.files.history import load_sets
    from stream.training.left_out import read_left_out
    from stream.training.past import Past
    from stream.training.recipe import new_anchor_ae, new_pairwatch
    from stream.weights import load_weights, save_weights, weights_hash

    if only != "anchor-ae" and not find_spec("torch"):
        raise UserError(
            "Training PairWatch needs PyTorch. Install orbwatch with its `train` extra (from its folder: "
            "pip install '.[train]'), or keep the present PairWatch with --only anchor-ae."
        )
    # Training takes minutes, so find out first that the result can be kept and will overwrite only weights.
    if not (out.parent.is_dir() and os.access(out.parent, os.W_OK)):
        raise UserError(f"Cannot write {out}: its folder is missing or read-only.")
    if out.exists():
        try:
            load_weights(out)
        except UserError:
            raise UserError(
                f"{out} holds something other than usable weights. Remove it or choose another --out."
            ) from None
    left_out = read_left_out(leave_out) if leave_out else set()
    weights = load_weights(settings.weights)
    if not len(sets := load_sets(paths, selection)):
        raise UserError("The input has no usable element set.")

    past = Past(sets)
    if only != "pairwatch":
        weights |= new_anchor_ae(past, weights, settings.training)
    if only != "anchor-ae":
        weights = new_pairwatch(past, weights, left_out, settings.training)
    save_weights(weights, out)
    click.echo(f"Wrote {printable(str(out))}, with weights {weights_hash(weights)[:12]}.")
