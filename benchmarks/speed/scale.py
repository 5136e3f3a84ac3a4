"""Time and memory for each object in a simulated catalog, and in one ten times as large and as crowded."""

import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import click

from monitor.catalog.records import WINDOW_SETS
from monitor.engine import Monitor
from schemas.settings.detection import DetectionSettings
from stream.simulation.catalog import catalog_craft
from stream.simulation.demo import demo_catalog
from stream.simulation.sky import Sky
from stream.weights import load_weights


def cost(objects: int, days: int) -> tuple[float, float, float]:
    """CPU seconds in the monitor, the process's peak GB (the simulator's included), and the share of full windows."""
    Monitor(DetectionSettings(), load_weights()).process(demo_catalog(object_count=10).sets, "simulated")
    sky, monitor = Sky(catalog_craft(objects, seed=7), seed=7), Monitor(DetectionSettings(), load_weights())
    monitor.describe(sky.satcat, sky.missions)
    seconds = 0.0
    for sets in sky.days(days):
        start_s = time.process_time()
        monitor.process(sets, "simulated")
        seconds += time.process_time() - start_s
    full_share = (monitor.tracks.objects["sets"] >= WINDOW_SETS).sum() / monitor.object_count
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6, full_share


@click.command()
@click.option("--objects", default=30_000, show_default=True)
@click.option("--days", default=4, show_default=True, help="For the comparison of sizes.")
@click.option("--full-days", default=60, show_default=True, help="For the memory with full windows.")
def main(objects: int, days: int, full_days: int) -> None:
    per_object = []
    for count, span_days in ((objects, full_days), (objects, days), (10 * objects, days)):
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            seconds, peak_gb, full_share = pool.submit(cost, count, span_days).result()
        per_object.append((seconds / count, peak_gb / count))
        click.echo(
            f"{count:7,} objects, {span_days:2} days: {seconds:6.1f} s, {peak_gb:5.2f} GB, {full_share:.0%} full"
        )
    (small_s, small_gb), (large_s, large_gb) = per_object[1:]
    click.echo(
        f"each object, at 10x the size: {large_s / small_s:.2f}x the time, {large_gb / small_gb:.2f}x the memory"
    )


if __name__ == "__main__":
    main()
