"""A month of the real catalog from `replay`, and from three workers under faults. Does any event differ?"""

import sys
import tempfile
import time
from pathlib import Path

import click

from benchmarks.kafka.speed import Month, month_options, replay
from stream.files.history import load_sets
from stream.files.reading import load_satcat
from tests.kafka.chaos import FULL_PLAN, run_under_faults
from tests.kafka.history import batches
from tests.kafka.rig import Broker, Deployment

CHECKPOINTS = 8  # more than by default, so that faults also strike while one is written


@click.command(help=__doc__)
@month_options
@click.option("--seed", default=1, help="Chooses the victims and the moments.")
def main(data: Path, month: str, days: int | None, seed: int) -> None:
    chosen = Month(data, month, days)
    sets = load_sets(chosen.paths, chosen.selection)

    with (
        tempfile.TemporaryDirectory() as name,
        Broker(folder := Path(name), heap="512m") as broker,
        Deployment(broker.address, folder, patience_s=3_600, checkpoint_sets=len(sets) // CHECKPOINTS) as deployment,
    ):
        expected = set(replay(deployment, chosen.arguments)[1])
        start = time.perf_counter()
        deployment.publish(satcat=load_satcat(chosen.satcat))
        history = [batches(part, 3) for part in batches(sets, len(FULL_PLAN) + 1)]
        struck = run_under_faults(deployment, broker, history, FULL_PLAN, seed)
        delivered = deployment.values_of("events")

    print(f"{len(sets):,} sets under faults in {time.perf_counter() - start:.0f} s")
    for fault, count in struck.items():
        print(f"  {fault:<28}{count:>8}")
    print(f"  {'event messages in replay':<28}{len(expected):>8,}")
    print(f"  {'missing from Kafka':<28}{len(expected - set(delivered)):>8,}")
    print(f"  {'not in replay':<28}{len(set(delivered) - expected):>8,}")
    print(f"  {'sent more than once':<28}{len(delivered) - len(set(delivered)):>8,}")
    sys.exit(set(delivered) != expected)


if __name__ == "__main__":
    main()
