"""How long `--help` takes, and how long `run` takes to start and stop on a full state."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click

from schemas.settings.root import Settings
from stream.embedded.live import CHECKPOINT_WHEN_IDLE_AFTER_WORK_S
from stream.embedded.outputs import Outputs
from stream.embedded.stored import StoredRunner
from stream.metrics.registry import Metrics
from stream.simulation.catalog import catalog_craft
from stream.simulation.sky import Sky
from stream.storage.store import open_store
from stream.weights import load_weights

ORBWATCH = [sys.executable, "-m", "stream"]


def show(what: str, wall_s: float, cpu_s: float) -> None:
    click.echo(f"{what:52}{wall_s:8.2f}{cpu_s:8.2f}")


def time_process(what: str, arguments: list[str], ready_text: str = "") -> None:
    """To its end, or to the log line that says it is ready, when it is killed."""
    start = time.perf_counter()
    process = subprocess.Popen([*ORBWATCH, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    assert process.stderr
    lines = []
    for line in process.stderr:
        lines.append(line)
        if ready_text and ready_text in line:
            os.kill(process.pid, signal.SIGKILL)
            break
    wall_s = time.perf_counter() - start
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) > 0:
        raise click.ClickException("".join(lines))
    show(what, wall_s, usage.ru_utime + usage.ru_stime)


@click.command()
@click.option("--objects", default=30_000, show_default=True)
@click.option("--days", default=35, show_default=True, help="35 days fill the windows.")
def main(objects: int, days: int) -> None:
    click.echo(f"{'seconds':52}{'wall':>8}{'CPU':>8}")
    time_process("--help", ["--help"])
    sky = Sky(catalog_craft(objects, seed=1), seed=1)
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as nothing:
        restart = ["run", "--state", folder, "--watch", nothing, "--port", "0"]
        with open_store(Path(folder)) as store:
            runner = StoredRunner(store, Settings(), load_weights(), Metrics("run"))
            runner.start(Outputs(say=lambda _: None), sky.satcat, sky.missions)
            for sets in sky.days(days):
                runner.process(sets, "replay")
            runner.monitor.take_scores()  # `run` takes them as it goes
            wall, cpu = time.perf_counter(), time.process_time()
            runner.save_if_due(0)
            show("checkpoint, as at a clean stop", time.perf_counter() - wall, time.process_time() - cpu)
            checkpoint_bytes = store.connection.execute("SELECT sum(length(chunk)) FROM checkpoint").fetchone()[0]
        time_process("restart after a clean stop", restart, "Continuing from")

        with open_store(Path(folder)) as store:
            runner = StoredRunner(store, Settings(), load_weights(), Metrics("run"))
            runner.start(Outputs(say=lambda _: None))
            cpu, set_count = time.process_time(), 0
            while time.process_time() - cpu < CHECKPOINT_WHEN_IDLE_AFTER_WORK_S:
                runner.process(sets := sky.sets(1), "live")
                set_count += len(sets)
        time_process(f"restart after a kill, {set_count:,} sets in the journal", restart, "Continuing from")
        click.echo(f"checkpoint {checkpoint_bytes / 1e6:.0f} MB, file {store.path.stat().st_size / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
