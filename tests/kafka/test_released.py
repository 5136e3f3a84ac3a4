"""The topics that release 0.1.0 wrote open whole, and go on."""

import asyncio
import io
import json
import lzma
from collections import defaultdict
from itertools import groupby

import numpy as np
import pytest

from schemas.settings.root import Settings
from schemas.times import US_PER_DAY
from stream.archive.reader import open_archive
from stream.feeds.ledger import read_provider
from stream.kafka.cluster.admin import prepare_topics
from stream.kafka.cluster.topics import RECEIVERS, RECORD, TOPICS
from stream.kafka.following.mirror import mirrored_archive
from stream.kafka.intake.ledger import open_ledger
from stream.simulation.craft import START_DAY
from tests.kafka.rig import Deployment, until
from tests.support import ROOT

HANDLED_DAYS, DUMPED_DAYS = 47, 49
FLEET = ("--set", "fleets.ours.norad_ids=90001,90004", "--set", "fleets.ours.protected=true")


def load_dump(deployment):
    dump = io.BytesIO(lzma.decompress((ROOT / "tests/kafka/released/topics.xz").read_bytes()))
    deployment.create_topic("recent-sets")
    asyncio.run(prepare_topics(deployment.settings, [topic for topic in TOPICS if topic not in (RECORD, RECEIVERS)]))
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
        deployment.archived_before = archived(deployment)
        deployment.first_worker = deployment.worker(*FLEET)
        deployment.publish([sets[sets["known_us"] >= (START_DAY + DUMPED_DAYS) * US_PER_DAY]])
        deployment.drain(deployment.first_worker)
        yield deployment


def archived(deployment):
    with mirrored_archive(Settings(kafka=deployment.settings)) as path, open_archive(path) as archive:
        epochs = sorted(row for rows in archive.record.rows() for row in rows[["norad_id", "epoch_us"]].tolist())
        ids = {json.loads(entry.body)["id"] for entry in archive.entries_after(0, limit=10_000)}
        return epochs, ids, archive.whole_since_us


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


def test_each_event_goes_on_in_order_and_each_open_warning_is_continued_or_ended(upgraded):
    before, after = stories(upgraded.stored), stories(upgraded.json_of("events"))
    for story in after.values():
        assert [data["sequence"] for data in story] == list(range(1, len(story) + 1))
        assert story[0]["state"] == "opened"
        assert not any(data["state"] in ("closed", "retracted") for data in story[:-1])
    warnings = {id: story[-1] for id, story in before.items() if story[-1]["severity"] != "info"}
    assert {data["kind"] for data in warnings.values()} == {"maneuver", "stale", "hold", "rate_rise"}
    metrics = until(lambda: "orbwatch_shard_owned{" in (text := upgraded.first_worker.get("/metrics")[1]) and text, "")
    for id in warnings:
        last = after[id][-1]
        assert last["state"] in ("closed", "retracted") or last["severity"] == "info" or id in metrics, last


def test_the_record_begins_with_all_that_the_release_kept_and_says_since_when(upgraded):
    first_us = upgraded.sets["known_us"].min()
    released_epochs, ids, whole_since_us = upgraded.archived_before
    assert (ids, whole_since_us) == ({message["id"] for message in upgraded.stored}, first_us) and released_epochs

    upgraded.delete_topic("recent-sets")
    epochs, ids, whole_since_us = archived(upgraded)
    unhandled = upgraded.sets[upgraded.sets["known_us"] >= (START_DAY + HANDLED_DAYS) * US_PER_DAY]
    assert set(epochs) == {*released_epochs, *unhandled[["norad_id", "epoch_us"]].tolist()}
    assert (ids, whole_since_us) == ({message["id"] for message in upgraded.json_of("events")}, first_us)


def test_the_poller_remembers_when_it_last_asked(upgraded):
    with open_ledger(upgraded.settings) as ledger:
        assert read_provider(ledger, "celestrak").feeds["celestrak/active"].requested_us
