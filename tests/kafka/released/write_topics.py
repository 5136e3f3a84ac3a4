"""Wrote `topics.xz`. It runs only on release 0.1.0 (commit 7482070): `python write_topics.py BROKER SCENE OUT`.

The dump is a line of JSON that lists every record of every topic, and then their values. After its one checkpoint come
two entries of sets that a worker has handled, one that none has, and a message of input that is not yet in the log.
"""

import asyncio
import lzma
import sys
import tempfile
from pathlib import Path

import numpy as np
import orjson

from schemas.settings.detection import DetectionSettings
from schemas.times import US_PER_DAY
from stream.feeds.ledger import FeedRecord, ProviderRecord, write_provider
from stream.kafka.cluster.topics import TOPICS
from stream.kafka.intake.ledger import open_ledger
from stream.kafka.intake.sequencer import Sequencer
from stream.metrics.registry import Metrics
from stream.simulation.craft import START_DAY
from stream.weights import load_weights
from stream.weights.configuration import Configuration
from tests.kafka.rig import Deployment

CUT_DAYS = (44, 46, 47, 48, 49)
FLEETS = {"ours": {"norad_ids": [90_001, 90_004], "protected": True}}


async def sequence_for_a_moment(settings):
    configuration = Configuration(DetectionSettings(fleets=FLEETS), load_weights())
    task = asyncio.create_task(Sequencer(settings, configuration, 0, Metrics("worker")).run())
    await asyncio.sleep(8)
    task.cancel()
    await asyncio.gather(task, return_exceptions=True)


def fill(deployment, scene):
    sets = scene["sets"]
    cuts = np.searchsorted(sets["known_us"], (START_DAY + np.array(CUT_DAYS)) * US_PER_DAY)
    checkpointed, *handled, logged, waiting, _ = np.split(sets, cuts)
    fleet = ["--set", "fleets.ours.norad_ids=90001,90004", "--set", "fleets.ours.protected=true"]
    worker = deployment.worker(*fleet, checkpoint_sets=len(checkpointed))
    deployment.publish([checkpointed], satcat=scene["satcat"], missions=scene["missions"])
    worker.says("Wrote checkpoint 1")
    deployment.produce([b"not an element set"])
    for batch in handled:
        deployment.publish([batch])
        deployment.drain(worker)
    worker.stop()
    deployment.publish([logged])
    asyncio.run(sequence_for_a_moment(deployment.settings))
    deployment.publish([waiting])
    with open_ledger(deployment.settings) as ledger:
        feed = FeedRecord(watched_since_us=int(sets["known_us"][0]), requested_us=int(waiting["known_us"][-1]))
        write_provider(ledger, "celestrak", ProviderRecord(feeds={"celestrak/active": feed}))


def described(suffix, record):
    headers = [(name, value.decode()) for name, value in record.headers]
    key, size = record.key and record.key.decode(), record.value and len(record.value)
    return {"topic": suffix, "partition": record.partition, "key": key, "size": size, "headers": headers}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Deployment(sys.argv[1], Path(folder)) as deployment:
        fill(deployment, np.load(sys.argv[2]))
        records = [(topic.suffix, record) for topic in TOPICS for record in deployment.records(topic.suffix)]
    index = orjson.dumps([described(*each) for each in records])
    values = b"".join(record.value or b"" for _, record in records)
    Path(sys.argv[3]).write_bytes(lzma.compress(index + b"\n" + values, preset=9 | lzma.PRESET_EXTREME))
