"""Brokers, topics and producers as users really have them."""

import asyncio
import json

import pytest
from aiokafka import AIOKafkaProducer, errors
from aiokafka.admin import AIOKafkaAdminClient

from schemas.readers.writer import omm_json_lines
from stream.kafka.cluster.admin import prepare_topics
from stream.kafka.cluster.connection import can_pass
from stream.kafka.cluster.topics import ELSETS, EVENTS, LOG, PROGRESS, TOPICS
from tests.kafka.history import batches

CODECS = (None, "gzip", "snappy", "lz4", "zstd")
CONFLUENT_FIXES = ("compression.type", "unclean.leader.election.enable")


def transact(deployment, transactions):
    """Each is a codec, the keyword arguments of each `send`, and whether it is committed."""

    async def send(codec, messages, is_committed):
        settings = {"compression_type": codec, "transactional_id": deployment.topic("producer")}
        async with AIOKafkaProducer(bootstrap_servers=deployment.values["brokers"], **settings) as producer:
            await producer.begin_transaction()
            await asyncio.gather(*[await producer.send(deployment.topic("elsets"), **each) for each in messages])
            await (producer.commit_transaction() if is_committed else producer.abort_transaction())

    for transaction in transactions:
        asyncio.run(send(*transaction))


def as_history(sets):
    for arrival in batches(sets, len(sets)):
        time = str(arrival["known_us"][0].astype("datetime64[us]")).encode()
        yield {"value": b"".join(omm_json_lines(arrival)), "headers": [("orbwatch-replay-time", time)]}


def test_transactions_in_every_codec_give_the_events_of_a_replay(deployment, demo, demo_events):
    """`producer` is Confluent Cloud's fixed setting; `lz4` is what a topic gets where that is the broker's default."""
    for topic in TOPICS:
        compression = "lz4" if topic in (LOG, PROGRESS, EVENTS) else "producer"
        configs = {key: value for key, value in topic.configs.items() if key not in CONFLUENT_FIXES}
        deployment.create_topic(topic.suffix, topic.partitions or 6, configs | {"compression.type": compression})
    worker = deployment.worker(checkpoint_sets=1_000)
    deployment.publish(satcat=demo.satcat, missions=demo.missions)
    for codec, sets in zip(CODECS, batches(demo.sets, len(CODECS)), strict=True):
        wrong = sets[:50].copy()
        wrong["inclination_deg"] += 1
        transact(deployment, [(codec, as_history(wrong), False), (codec, as_history(sets), True)])
    deployment.drain(worker)

    assert sorted(deployment.values_of("events")) == sorted(demo_events)
    assert not deployment.records("dead-letters")
    assert {record.key for record in deployment.records("scores")} >= {b"%d" % id for id in demo.satcat["norad_id"]}


def test_a_real_history_counts_only_once_it_is_committed(deployment, shared_data):
    messages = [{"value": (shared_data / "inputs/kafka-aborted.tle").read_bytes()}]
    worker = deployment.worker()
    worker.says("Validating the input")
    transact(deployment, [("lz4", messages, False)])
    deployment.drain(worker)
    assert worker.metric("orbwatch_sets_read_total") == 0 and not deployment.records("events")

    transact(deployment, [("lz4", messages, True)])
    deployment.drain(worker)
    assert worker.metric("orbwatch_sets_read_total") == 12
    events = {event["data"]["event_id"]: event["data"] for event in deployment.json_of("events")}
    assert [(data["kind"], data["state"] == "retracted") for data in events.values()] == [("maneuver", False)]
    assert [score["norad_id"] for score in deployment.json_of("scores")] == [90001]


def test_topics_are_made_where_a_service_refuses_the_settings_that_it_fixes(deployment, monkeypatch):
    create_topics = AIOKafkaAdminClient.create_topics

    async def with_a_policy(admin, topics):
        allowed = [topic for topic in topics if not topic.topic_configs.keys() & {*CONFLUENT_FIXES, "segment.bytes"}]
        response = await create_topics(admin, allowed or topics, validate_only=not allowed)
        refusals = [(each.name, errors.PolicyViolationError.errno, "fixed") for each in topics if each not in allowed]
        response.topic_errors = refusals + (response.topic_errors if allowed else [])
        return response

    monkeypatch.setattr(AIOKafkaAdminClient, "create_topics", with_a_policy)
    asyncio.run(prepare_topics(deployment.settings, TOPICS))
    assert json.loads(deployment.run("topics", "--json"))["topics"]


@pytest.mark.parametrize(
    ("replicas", "brokers", "in_sync", "words"),
    [(1, 3, "1", "replication factor of 1 on 3"), (3, 3, "1", "min.insync"), (3, 5, "2", ""), (1, 1, "1", "")],
)
def test_too_few_replicas_are_named(replicas, brokers, in_sync, words):
    for topic in (ELSETS, LOG):
        risks = list(topic.risks(replicas, brokers, {"min.insync.replicas": in_sync}))
        assert [words in risk for risk in risks] == [True] * bool(words)


def test_only_an_error_that_can_pass_is_tried_again():
    assert can_pass(errors.NotLeaderForPartitionError()) and can_pass(errors.KafkaConnectionError())
    assert not can_pass(errors.UnsupportedCodecError()) and not can_pass(errors.MessageSizeTooLargeError())
