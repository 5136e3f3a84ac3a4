"""Kills `replay --state` and `run` at random moments, fills their disk, and checks that nothing is lost."""

import os
import random
import resource
import signal
import sqlite3
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from itertools import pairwise
from pathlib import Path

import click
import numpy as np
import orjson

from monitor.engine import Monitor
from monitor.tracking.records import Admission
from schemas.elsets import ElementSets, arrival_bounds, in_arrival_order
from schemas.readers.writer import omm_json_lines
from schemas.settings.detection import DetectionSettings
from schemas.times import US_PER_DAY
from stream.archive.tables import STORED_SET
from stream.cli.main import orbwatch
from stream.embedded import live, replay, stored  # noqa: F401 (loaded once, before the forks)
from stream.simulation.demo import demo_catalog
from stream.storage.folder import state_file
from stream.weights import load_weights

LIVE_DAYS = 12


def ending_now(sets: ElementSets) -> ElementSets:
    """The same history, moved by whole days to end within the last one."""
    moved = sets.copy()
    shift_us = (time.time_ns() // 1000 - int(sets["known_us"].max())) // US_PER_DAY * US_PER_DAY
    moved["known_us"] += shift_us
    moved["epoch_us"] += shift_us
    return moved


def attempt(arguments: list[str], log: Path, kill_after_s: float | None, most_file_bytes: int | None) -> int:
    """One command in a fork, which starts at once, so that kills land in the work and not in the imports."""
    reading, writing = os.pipe()
    if not (pid := os.fork()):
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        os.dup2(writing, 2)
        if most_file_bytes:
            resource.setrlimit(resource.RLIMIT_FSIZE, (most_file_bytes, most_file_bytes))
        try:
            orbwatch.main([*arguments, "--log-level", "error"])
        except SystemExit as exit:
            os._exit(int(exit.code or 0))
        except BaseException:
            sys.excepthook(*sys.exc_info())
            os._exit(70)
    os.close(writing)
    if kill_after_s is not None:
        time.sleep(kill_after_s)
        os.kill(pid, signal.SIGKILL)
    with os.fdopen(reading) as errors:
        log.write_text(errors.read())
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def until_done(arguments: list[str], folder: Path, chance: random.Random, faults: int, tally: Counter[str]) -> None:
    """Faults of both kinds in turn, until the command succeeds or they run out."""
    log, longest_s = folder / "log", 0.15
    for number in range(faults):
        if number % 3 == 2:
            code = attempt(arguments, log, None, chance.randrange(30_000, 900_000))
            message = log.read_text()
            if code and not (code == 1 and message.startswith("Error: ") and "Traceback" not in message):
                raise click.ClickException(f"A full disk gave exit code {code}:\n{message}")
            tally["full disks"] += code != 0
        else:
            code = attempt(arguments, log, chance.uniform(0.01, longest_s), None)
            if code > 0:
                raise click.ClickException(log.read_text())
            tally["kills"] += code != 0
            longest_s *= 1.03
        if not code:
            return
    if attempt(arguments, log, None, None):
        raise click.ClickException(log.read_text())


def trial(folder: Path, seed: int, faults: int) -> Counter[str]:
    sets = ending_now(demo_catalog(seed, object_count=40).sets)
    history, recent = np.split(sets, [np.searchsorted(sets["known_us"], sets["known_us"][-1] - LIVE_DAYS * US_PER_DAY)])
    arrivals = [recent[start:end].copy() for start, end in pairwise(arrival_bounds(recent))]
    (folder / "in").mkdir()
    (folder / "history.jsonl").write_bytes(b"".join(omm_json_lines(history)))
    for number, arrival in enumerate(arrivals):
        (folder / "in" / f"{number:04}.jsonl").write_bytes(b"".join(omm_json_lines(arrival)))
    settled_at = time.monotonic() + 2.1  # the watched folder leaves newer files alone
    Monitor(DetectionSettings(), load_weights()).process(sets, "replay")  # loads all the code
    time.sleep(max(settled_at - time.monotonic(), 0))

    tally: Counter[str] = Counter()
    chance = random.Random(seed)
    shared = ["--state", str(folder / "state"), "--events", str(folder / "events.jsonl")]
    until_done(["replay", str(folder / "history.jsonl"), *shared], folder, chance, faults // 4, tally)
    until_done(["run", "--once", "--watch", str(folder / "in"), *shared], folder, chance, faults, tally)

    with closing(sqlite3.connect(state_file(folder / "state"))) as database:
        archived = {body for (body,) in database.execute("SELECT body FROM archive_messages")}
        blobs = b"".join(blob for (blob,) in database.execute("SELECT stored_sets FROM archive_sets"))
    kept = np.frombuffer(blobs, STORED_SET)[["norad_id", "epoch_us", "known_us"]].tolist()
    received_us = {(norad_id, epoch_us): known_us for norad_id, epoch_us, known_us in kept}

    # What one unbroken process says of the same arrivals, at the times when they were first received.
    monitor = Monitor(DetectionSettings(), load_weights())
    events = monitor.process(history, "replay").events
    for arrival in arrivals:
        keys = arrival[["norad_id", "epoch_us"]].tolist()
        arrival["known_us"] = min(
            (received_us[key] for key in keys if key in received_us), default=time.time_ns() // 1000
        )
        output = monitor.process(in_arrival_order(arrival), "live")
        events += output.events
        admitted = in_arrival_order(arrival)[output.outcomes["admission"] <= Admission.REISSUED]
        tally["live sets"] += len(admitted)
        tally["sets lost"] += sum(key not in received_us for key in admitted[["norad_id", "epoch_us"]].tolist())
    expected = {orjson.dumps(event.message) for event in events}
    lines = (folder / "events.jsonl").read_bytes().splitlines()
    tally["messages"] = len(expected)
    tally["lost or changed in the file"] = len(expected ^ set(lines))
    tally["lost or changed in the archive"] = len(expected ^ archived)
    tally["sent twice"] = len(lines) - len(set(lines))
    return tally


@click.command()
@click.option("--trials", default=10, show_default=True)
@click.option("--faults", default=60, show_default=True, help="The most in one live run.")
def main(trials: int, faults: int) -> None:
    stored.LONGEST_JOURNAL = 7  # so that faults also land in checkpoints
    total: Counter[str] = Counter()
    for seed in range(1, trials + 1):
        with tempfile.TemporaryDirectory() as folder:
            total.update(trial(Path(folder), seed, faults))
    for name, count in total.items():
        click.echo(f"{name:32}{count:8}")
    sys.exit(any(count for name, count in total.items() if "lost" in name))


if __name__ == "__main__":
    main()
