"""The topics that release 0.1.0 wrote open whole, and go on."""

import io
import json
import lzma
from collections import defaultdict
from itertools import groupby

import numpy as np
import pytest

from schemas.times import US_PER_DAY
from stream.feeds.ledger import read_provider
from stream.kafka.intake.ledger import open_ledger
from stream.simulation.craft import START_DAY
from tests.kafka.rig import Deployment
from tests.support import ROOT

DUMPED_DAYS = 49
FLEET = ("--set", "fleets.ours.norad_ids=90001,90004", "--set", "fleets.ours.protected=true")


def load_dump(deployment):
    dump = io.BytesIO(lzma.decompress((ROOT / "tests/kafka/released/topics.xz").read_bytes()))
    deployment.run("topics", "--create")
    for suffix, records in groupby(json.loads(dump.readline()), key=lambda record: record["topic"]):
        messages = [
            {
                "value": record["size"] and dump.read(record["size"]),
                "key": record["key"] and record["key"].encode(),
                "partition": record["partition"],
                "headers": [(name, value.encode()) for name, value in record["headers"]],
            }
            for record in records
        ]
        deployment.produce(messages, suffix)


@pytest.fixture(scope="module")
def upgraded(broker, tmp_path_factory):
    """A worker of this release has taken the dump, and the rest of the scene."""
    sets = np.load(ROOT / "tests/released/scene.npz")["sets"]
    with Deployment(broker.address, tmp_path_factory.mktemp("released"), session_timeout_s=3) as deployment:
        load_dump(deployment)
        deployment.stored, deployment.sets = deployment.json_of("events"), sets
        deployment.first_worker = deployment.worker(*FLEET)
        deployment.publish([sets[sets["known_us"] >= (START_DAY + DUMPED_DAYS) * US_PER_DAY]])
        deployment.drain(deployment.first_worker)
        yield deployment


def stories(messages):
    by_event = defaultdict(list)
    for message in messages:
        by_event[message["data"]["event_id"]].append(message["data"])
    return by_event


def test_the_checkpoint_is_loaded_and_no_message_is_lost_or_its_id_reused(upgraded):
    messages = upgraded.json_of("events")
    assert "checkpoint=1" in upgraded.first_worker.log
    assert messages[: len(upgraded.stored)] == upgraded.stored
    assert len({message["id"] for message in messages}) == len(messages) > len(upgraded.stored)
    assert [letter["offset"] for letter in upgraded.json_of("dead-letters")] == [3]


def test_the_poller_remembers_when_it_last_asked(upgraded):
    with open_ledger(upgraded.settings) as ledger:
        assert read_provider(ledger, "celestrak").feeds["celestrak/active"].requested_us
