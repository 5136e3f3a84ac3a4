"""Memory and state size over a simulated year, with launches and objects that go silent."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import click
from prometheus_client import ProcessCollector

from schemas.settings.root import Settings
from stream.embedded.outputs import Outputs
from stream.embedded.stored import StoredRunner
from stream.metrics.registry import Metrics
from stream.simulation.catalog import catalog_craft
from stream.simulation.sky import Sky
from stream.storage.store import open_store
from stream.weights import load_weights

STEP_DAYS = 26
STEPS = 14


class Sizes(NamedTuple):
    day: int
    objects: int
    memory_mb: float
    state_mb: float  # as arrays
    checkpoint_mb: float
    file_mb: float  # with the archive


def sizes_over_a_year(folder: Path, object_count: int) -> Iterator[Sizes]:
    sky = Sky(catalog_craft(object_count, seed=1, launches_over_days=STEPS * STEP_DAYS), seed=1)
    with open_store(folder) as store:
        runner = StoredRunner(store, Settings(), load_weights(), Metrics("run"))
        runner.start(Outputs(say=lambda _: None), sky.satcat, sky.missions)
        for step in range(1, STEPS + 1):
            for sets in sky.days(STEP_DAYS):
                runner.process(sets, "live")
            runner.save_if_due(0)
            process = {family.name: family.samples[0].value for family in ProcessCollector(registry=None).collect()}
            byte_counts = (
                process.get("process_resident_memory_bytes", float("nan")),  # Linux only
                sum(array.nbytes for part in runner.monitor.snapshot().values() for array in part.values()),
                store.connection.execute("SELECT sum(length(chunk)) FROM checkpoint").fetchone()[0],
                store.path.stat().st_size,
            )
            yield Sizes(step * STEP_DAYS, runner.monitor.object_count, *(count / 1e6 for count in byte_counts))


@click.command()
@click.option("--objects", default=1000, show_default=True)
def main(objects: int) -> None:
    click.echo("".join(f"{name:>15}" for name in Sizes._fields))
    with tempfile.TemporaryDirectory() as folder:
        for sizes in sizes_over_a_year(Path(folder), objects):
            click.echo("".join(f"{round(value, 1):15}" for value in sizes))


if __name__ == "__main__":
    main()
