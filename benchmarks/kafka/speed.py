"""A month of the real catalog through Kafka against `replay`, and two workers against one."""

import os
import signal
import subprocess
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path

import click
import numpy as np

from benchmarks.support import data_option
from monitor.engine import Monitor
from monitor.orbits.propagation import secular_rates
from monitor.shards import SHARD_COUNT, Shards
from schemas.settings.detection import DetectionSettings
from schemas.times import us_from_datetime
from stream.cli.options import together
from stream.files.history import History
from stream.files.reading import load_satcat
from stream.files.selection import EVERYTHING, Selection
from stream.kafka.worker.duties import SEQUENCER_SHARD
from stream.weights import load_weights
from tests.kafka.rig import Broker, Deployment

BURST_S = 5
CORES = sorted(os.sched_getaffinity(0))

month_options = together(
    data_option,
    click.option("--month", default="2026-02", show_default=True, help="Or several, as `2026-0[4-6]`."),
    click.option("--days", type=int, help="Only its first days."),
)


class Month:
    def __init__(self, data: Path, month: str, days: int | None) -> None:
        self.paths, self.satcat = sorted(data.glob(f"catalog/{month}.parquet")), data / "satcat" / "satcat.csv"
        self.selection, self.arguments = EVERYTHING, [*self.paths, "--satcat", self.satcat]
        if days is not None:
            until = datetime.fromisoformat(f"{self.paths[0].stem}-01") + timedelta(days=days)
            self.selection = Selection(before_us=us_from_datetime(until) + 1)
            self.arguments += ["--until", until.isoformat()]


def replay(deployment: Deployment, arguments: list) -> tuple[float, list[bytes]]:
    events = deployment.folder / "replayed.jsonl"
    start = time.perf_counter()
    deployment.run("replay", *arguments, "--events", events)
    return time.perf_counter() - start, events.read_bytes().splitlines()


def against_replay(deployment: Deployment, arguments: list) -> tuple[float, float, float]:
    """The seconds of `replay`, of `publish` and one worker started together, and of those up to the last event."""
    replay_s, events = replay(deployment, arguments)
    start = time.time()
    deployment.worker()
    deployment.run("publish", *arguments, "--wait")
    kafka_s, records = time.time() - start, deployment.records("events")
    assert [record.value for record in records] == events, "Kafka and replay gave different events"
    return replay_s, kafka_s, records[-1].timestamp / 1000 - start


def drain_s(broker: Broker, arguments: list, worker_count: int, broker_cores: list[int]) -> float:
    """Each worker has one core."""
    with Deployment(broker.address, broker.folder, patience_s=3_600, session_timeout_s=45) as deployment:
        workers = [deployment.worker(launcher=["taskset", "-c", core]) for core in CORES[:worker_count]]
        for worker in workers:
            worker.says(r"Working for shards \[\d+(, \d+){%d}\]" % (SHARD_COUNT // worker_count - 1))  # noqa: UP031
        for worker in workers:
            worker.popen.send_signal(signal.SIGSTOP)  # so that all the input is waiting when the clock starts
        deployment.run("publish", *arguments)
        confine(broker, broker_cores)
        start = time.perf_counter()
        for worker in workers:
            worker.popen.send_signal(signal.SIGCONT)
        deployment.drain(*workers)
        seconds = time.perf_counter() - start
    confine(broker, CORES)
    return seconds


def confine(broker: Broker, cores: list[int]) -> None:
    command = [
        "taskset",
        "--all-tasks",
        "--pid",
        "--cpu-list",
        ",".join(map(str, cores)),
        str(broker.process.popen.pid),
    ]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def spread(values: np.ndarray) -> str:
    return f"{np.median(values):.2f} ({values.min():.2f} to {values.max():.2f})"


def show_against_replay(broker: Broker, arguments: list, rounds: int) -> None:
    seconds = []
    for _ in range(rounds):
        with Deployment(broker.address, broker.folder, patience_s=3_600) as deployment:
            seconds.append(against_replay(deployment, arguments))
    replay_s, kafka_s, events_s = np.array(seconds).T
    print(
        f"replay {np.median(replay_s):.1f} s; publish and one worker {np.median(kafka_s):.1f} s, with the same events"
    )
    print(f"  Kafka / replay = {spread(kafka_s / replay_s)}")
    print(f"  up to the last event, before the scores that replay does not work out: {spread(events_s / replay_s)}")


def show_two_workers(broker: Broker, arguments: list, rounds: int) -> None:
    """The broker needs a core too. Two workers always share theirs with it, and one is timed both ways."""
    setups = (2, CORES[:2]), (1, CORES[:1]), (1, CORES[:2])
    two_s, *ones_s = np.array([[drain_s(broker, arguments, *setup) for setup in setups] for _ in range(rounds)]).T
    print(f"two workers and the broker on two cores {np.median(two_s):.1f} s")
    for where, one_s in zip(("and the broker on one core", "on one core, the broker on another"), ones_s, strict=True):
        print(f"  one worker {where} {np.median(one_s):.1f} s: speed-up = {spread(one_s / two_s)}")


def core_s(month: Month, selection: Selection, shards: Shards) -> tuple[float, int, int]:
    """CPU seconds, sets and objects. Scores are taken once, as at the end of a backlog."""
    monitor, seconds = Monitor(DetectionSettings(), load_weights(), shards), 0.0
    monitor.describe(load_satcat(month.satcat))
    with History(month.paths, selection) as history:
        for sets in history.chunks(200_000):
            rates = None if SEQUENCER_SHARD in shards.owned else secular_rates(sets)
            start = time.process_time()
            monitor.process(sets, "replay", rates)
            seconds += time.process_time() - start
        start = time.process_time()
        monitor.take_scores()
        return seconds + time.process_time() - start, history.set_count, monitor.object_count


def repeated_share(month: Month) -> None:
    core_s(month, Selection(norad_id_ranges=((25_000, 26_000),)), Shards())  # loads the kernels
    all_s, set_count, object_count = core_s(month, month.selection, Shards())
    repeated_s = core_s(month, month.selection, Shards(frozenset()))[0]
    share = repeated_s / all_s
    print(f"the monitor on {set_count:,} sets of {object_count:,} objects: {all_s:.1f} s with all shards")
    print(f"  with none {repeated_s:.1f} s, which every worker repeats: {share:.0%}")
    print(f"  so two workers can be at most {2 / (1 + share):.2f} times as fast as one")
    sets_per_s = set_count / repeated_s
    print(f"  no number of workers passes {sets_per_s:,.0f} sets a second,")
    print(f"  or takes a new set of each of more than {sets_per_s * BURST_S:,.0f} objects in {BURST_S} s")


@click.command(help=__doc__)
@month_options
@click.option("--only", type=click.Choice(["replay", "workers", "repeated"]))
@click.option("--rounds", default=3, show_default=True)
def main(data: Path, month: str, days: int | None, only: str | None, rounds: int) -> None:
    chosen = Month(data, month, days)
    if only in (None, "repeated"):
        repeated_share(chosen)
    if only == "repeated":
        return
    with tempfile.TemporaryDirectory() as name, Broker(Path(name), heap="512m") as broker:
        print(f"medians of {rounds} rounds, with the range of each ratio")
        if only in (None, "replay"):
            show_against_replay(broker, chosen.arguments, rounds)
        if only in (None, "workers"):
            show_two_workers(broker, chosen.arguments, rounds)


if __name__ == "__main__":
    main()
