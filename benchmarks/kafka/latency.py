"""With a simulated catalog loaded: recovery from a kill, a burst of new sets, and single sets, to their events."""

import asyncio
import json
import re
import tempfile
import time
from pathlib import Path

import click
import numpy as np
from aiokafka import AIOKafkaProducer

from schemas.elsets import ElementSets
from schemas.readers.writer import omm_json_lines
from stream.kafka.cluster.clients import Reader
from stream.kafka.cluster.topics import EVENTS, LOG
from stream.kafka.log.entries import ENTRY_HEADER, Head
from stream.kafka.log.writer import MARK_EVERY_LIVE_SETS
from stream.simulation.catalog import catalog_craft
from stream.simulation.sky import Sky
from tests.kafka.history import batches
from tests.kafka.rig import Broker, Deployment

FULL_SIZE = 30_000
SIDEREAL_DAY_US = 86_164_090_500  # moving a catalog by whole turns of the Earth leaves its orbits as they are
TURN_DEG = 0.2  # 26 m/s in low orbit
SETS_A_MESSAGE = 1_000


def catalog_up_to_now(object_count: int, days: int) -> tuple[Sky, ElementSets, ElementSets]:
    """History, and the sets of the day after it."""
    sky = Sky(catalog_craft(object_count, seed=1), seed=1)
    history, fresh = sky.sets(days), sky.sets(1)
    shift_us = (time.time_ns() // 1000 - history["known_us"][-1]) // SIDEREAL_DAY_US * SIDEREAL_DAY_US
    for sets in (history, fresh):
        sets["known_us"] += shift_us
        sets["epoch_us"] += shift_us
    return sky, history, fresh


def sets_since_mark(deployment: Deployment) -> int:
    async def last_record():
        async with Reader(deployment.settings, LOG) as log:
            log.seek(await log.end_offset() - 1)
            return (await log.read(wait_s=30))[-1]

    return Head.model_validate_json(dict(asyncio.run(last_record()).headers)[ENTRY_HEADER]).sets_since_mark


def recovery(deployment: Deployment, history: ElementSets) -> None:
    """The worst moment for a kill is just before a checkpoint. Ends with one worker that has all the history."""
    survivor, victim = deployment.worker(), deployment.worker()
    interval = deployment.settings.checkpoint_sets
    pieces = batches(history, 20 * len(history) // interval)
    deployment.publish(pieces[:-24])
    deployment.drain(survivor, victim)
    last_pieces = pieces[-24:]
    while len(last_pieces) > 1 and sets_since_mark(deployment) + 2 * len(last_pieces[0]) < interval:
        deployment.publish([last_pieces.pop(0)])
        deployment.drain(survivor, victim)
    to_read_again = sets_since_mark(deployment)

    victim.kill()
    start = time.perf_counter()
    deployment.publish([last_pieces.pop(0)])
    deployment.drain(survivor)
    print(f"kill -9 to new sets scored by every shard {time.perf_counter() - start:.1f} s")
    print(f"  with {to_read_again:,} sets to read again")
    deployment.publish(last_pieces)
    deployment.drain(survivor)


async def live(deployment: Deployment, burst: ElementSets, singles: ElementSets) -> tuple[float, list[float]]:
    """Sent as OMM JSON by a plain producer. A worker sends an alert just before the same message as an event."""
    producer = AIOKafkaProducer(bootstrap_servers=deployment.values["brokers"])
    async with producer, Reader(deployment.settings, EVENTS) as events:
        await events.skip_to_end()
        lines = omm_json_lines(burst)
        start = time.time()
        for first in range(0, len(lines), SETS_A_MESSAGE):
            await producer.send(deployment.topic("elsets"), b"".join(lines[first : first + SETS_A_MESSAGE]))
        await producer.flush()
        drained, last_event = asyncio.create_task(asyncio.to_thread(deployment.drain)), None
        while not drained.done():
            last_event = time.time() if await events.read(wait_s=0.1) else last_event
        assert last_event, "the burst caused no event"

        single_s = []
        for norad_id, line in zip(singles["norad_id"].tolist(), omm_json_lines(singles), strict=True):
            sent = time.perf_counter()
            await producer.send(deployment.topic("elsets"), line)
            while records := await events.read(wait_s=10):
                if any(json.loads(record.value)["subject"] == str(norad_id) for record in records):
                    single_s.append(time.perf_counter() - sent)
                    break
            await asyncio.sleep(0.05)
        return last_event - start, single_s


@click.command(help=__doc__)
@click.option("--objects", default=FULL_SIZE, show_default=True)
@click.option("--days", default=35, show_default=True, help="Of history.")
@click.option("--singles", "single_count", default=200, show_default=True)
def main(objects: int, days: int, single_count: int) -> None:
    sky, history, fresh = catalog_up_to_now(objects, days)
    first_of_each = fresh[np.unique(fresh["norad_id"], return_index=True)[1]]
    np.random.default_rng(1).shuffle(first_of_each)
    opener, burst, rest = np.split(first_of_each, [1, 1 + objects // 2])
    singles = rest[rest["mean_motion_rev_per_day"] > 11][:single_count]
    singles["inclination_deg"] += TURN_DEG
    print(f"{objects:,} objects with {len(history):,} sets of history")

    interval = MARK_EVERY_LIVE_SETS * objects // FULL_SIZE  # history stands in for live data here
    with (
        tempfile.TemporaryDirectory() as name,
        Broker(Path(name), heap="512m") as broker,
        Deployment(broker.address, broker.folder, patience_s=3_600, checkpoint_sets=interval) as deployment,
    ):
        deployment.publish(satcat=sky.satcat, missions=sky.missions)
        recovery(deployment, history)
        deployment.publish(live=[opener])  # the step from history to live data happens once
        deployment.drain()
        burst_s, single_s = asyncio.run(live(deployment, burst, singles))
        status = Path(f"/proc/{deployment.processes[0].popen.pid}/status").read_text()

    median, p99 = np.percentile(single_s, [50, 99])
    print(f"a burst of {len(burst):,} sets to its last event {burst_s:.2f} s")
    print(f"one set to its event: median {median:.3f} s, p99 {p99:.3f} s ({len(single_s)} of {len(singles)} had one)")
    now_gb, peak_gb = (int(re.search(rf"{name}:\s+(\d+) kB", status)[1]) * 1024 / 1e9 for name in ("VmRSS", "VmHWM"))
    print(f"the worker's memory {now_gb:.2f} GB, and {peak_gb:.2f} GB at most")


if __name__ == "__main__":
    main()
