"""Kills `replay --state` and `run` at random moments, fills their disk, and checks that nothing is lost."""

import os
import random
import resource
import shutil
import signal
import sqlite3
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing, suppress
from itertools import pairwise
from pathlib import Path

import click
import numpy as np
import orjson

from monitor.catalog.records import Admission
from monitor.engine import Monitor
from schemas.elsets import ElementSets, arrival_bounds, in_arrival_order
from schemas.readers.writer import omm_json_lines
from schemas.settings.detection import DetectionSettings
from schemas.times import US_PER_DAY
from stream.archive.reader import open_archive
from stream.archive.rows import joined
from stream.cli.main import orbwatch
from stream.embedded import live, replay, stored  # noqa: F401 (loaded once, before the forks)
from stream.simulation.demo import demo_catalog
from stream.storage.folder import state_file
from stream.weights import load_weights

LIVE_DAYS = 12
MOST_ATTEMPTS = 500


def ending_now(sets: ElementSets) -> ElementSets:
    """The same history, moved by whole days to end within the last one."""
    moved = sets.copy()
    shift_us = (time.time_ns() // 1000 - int(sets["known_us"].max())) // US_PER_DAY * US_PER_DAY
    moved["known_us"] += shift_us
    moved["epoch_us"] += shift_us
    return moved


def attempt(arguments: list[str], most_cpu_s: float = 0, most_file_bytes: int = 0) -> tuple[int, str]:
    """The exit code and errors of a command. A fork starts at once, so faults land in the work, not in the imports."""
    reading, writing = os.pipe()
    if not (pid := os.fork()):
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        os.dup2(writing, 2)
        # With no handler, this timer's signal ends the process as SIGKILL does, and a busy machine does not shift it.
        signal.setitimer(signal.ITIMER_PROF, most_cpu_s)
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
    with os.fdopen(reading) as errors:
        message = errors.read()
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), message


def until_done(arguments: list[str], state: Path, chance: random.Random, tally: Counter[str]) -> None:
    """Two kills and a full disk in turn, until the command succeeds. Each that allowed no progress grows the next."""
    longest_s, wal = 0.05, Path(f"{state_file(state)}-wal")
    for number in range(MOST_ATTEMPTS):
        before = accepted_entries(state)
        if number % 3 == 2:
            room_bytes = chance.randrange(1, 700_000) + (wal.stat().st_size if wal.exists() else 0)
            fault, expected, (code, message) = "full disks", 1, attempt(arguments, most_file_bytes=room_bytes)
        else:
            cpu_s = chance.uniform(longest_s / 2, longest_s)
            fault, expected, (code, message) = "kills", -signal.SIGPROF, attempt(arguments, most_cpu_s=cpu_s)
        if not code:
            return
        if code != expected or "Traceback" in message or (code == 1 and not message.startswith("Error: ")):
            raise click.ClickException(f"Exit code {code}:\n{message}")
        has_advanced = accepted_entries(state) > before
        tally[fault] += 1
        tally[f"{fault} after new input"] += has_advanced
        longest_s *= 1 if has_advanced else 1.2
    raise click.ClickException("The command never finished.")


def accepted_entries(state: Path) -> int:
    """Read from a copy, as opening the file itself would repair it for the next attempt."""
    with tempfile.TemporaryDirectory() as copy, suppress(sqlite3.OperationalError):
        for file in state.glob("state.sqlite*"):
            shutil.copy(file, copy)
        with closing(sqlite3.connect(state_file(Path(copy)))) as database:
            return database.execute(
                "SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'journal'"
            ).fetchone()[0]
    return 0


def trial(folder: Path, seed: int) -> Counter[str]:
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
    chance, started_us = random.Random(seed), time.time_ns() // 1000
    shared = ["--state", str(folder / "state"), "--events", str(folder / "events.jsonl")]
    until_done(["replay", str(folder / "history.jsonl"), *shared], folder / "state", chance, tally)
    until_done(["run", "--once", "--watch", str(folder / "in"), *shared], folder / "state", chance, tally)

    with open_archive(state_file(folder / "state")) as archive:
        archived = {entry.body for entry in archive.entries_after(0, limit=1_000_000)}
        kept = joined(archive.record.rows())[["norad_id", "epoch_us", "known_us"]].tolist()
    received_us = {(norad_id, epoch_us): known_us for norad_id, epoch_us, known_us in kept}

    # What one unbroken process says of the same arrivals, at the times when they were first received.
    monitor = Monitor(DetectionSettings(), load_weights())
    events = monitor.process(history, "replay").events
    for arrival in arrivals:
        keys = arrival[["norad_id", "epoch_us"]].tolist()
        dated_us = min((received_us[key] for key in keys if key in received_us), default=0)
        arrival["known_us"] = max(dated_us, started_us)  # the record dates an arrival of old sets by their epochs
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
def main(trials: int) -> None:
    stored.LONGEST_JOURNAL = 7  # so that faults also land in checkpoints
    total: Counter[str] = Counter()
    for seed in range(1, trials + 1):
        with tempfile.TemporaryDirectory() as folder:
            total.update(trial(Path(folder), seed))
    for name, count in total.items():
        click.echo(f"{name:32}{count:8}")
    sys.exit(any(count for name, count in total.items() if "lost" in name))


if __name__ == "__main__":
    main()
