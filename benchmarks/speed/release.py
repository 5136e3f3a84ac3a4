"""Whole commands against those of another CHECKOUT, such as the last release, taking turns in this environment."""

import tempfile
from pathlib import Path

import click
import numpy as np

from benchmarks.support import data_option, orbwatch_cost
from tests.support import ROOT


@click.command(help=__doc__)
@click.argument("checkout", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
@click.argument("more_files", nargs=-1, type=click.Path(exists=True, path_type=Path))
@data_option
@click.option("--rounds", default=3, show_default=True)
def main(checkout: Path, more_files: tuple[Path, ...], data: Path, rounds: int) -> None:
    inputs = {
        "catalog": [*sorted(data.glob("catalog/*.parquet")), "--satcat", data / "satcat/satcat.csv"],
        "belt": [data / "belt/sets.parquet"],
        "maneuvers": sorted(data.glob("maneuvers/*.tle")),
        "navigation": [data / "navigation/sets.parquet"],
        **{file.name: [file] for file in more_files},
    }
    with tempfile.TemporaryDirectory() as folder:

        def compare(name: str, arguments: list, caches: list[str]) -> None:
            def cost(which: Path, cache: str) -> tuple[float, ...]:
                return orbwatch_cost(*arguments, checkout=which, NUMBA_CACHE_DIR=f"{folder}/{which == ROOT}-{cache}")

            costs = np.array([[cost(ROOT, cache), cost(checkout, cache)] for cache in caches])[-rounds:]
            (own_s, own_cpu_s, own_gb), (other_s, other_cpu_s, _) = np.median(costs, axis=0)
            ratios = ", ".join(f"{own / other:.2f}" for own, other in costs[..., 0])
            click.echo(
                f"{name:<12}{own_s:6.1f} s against {other_s:.1f} s ({ratios}); "
                f"CPU {own_cpu_s:.1f} s against {other_cpu_s:.1f} s; {own_gb:.2f} GB"
            )

        compare("first start", ["demo", "--once", "--port", "0"], [*map(str, range(rounds))])
        for name, files in reversed(inputs.items()):
            # An uncounted round compiles what the demo did not reach. For the catalog, the others have.
            caches = ["0"] * (rounds + (name != "catalog"))
            compare(name, ["replay", *files, "--events", Path(folder, "events.jsonl")], caches)


if __name__ == "__main__":
    main()
