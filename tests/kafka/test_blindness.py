"""Whenever input stops or is lost, a real Prometheus with the shipped rules pages, and names the cause."""

import asyncio
from contextlib import ExitStack

import numpy as np
import pytest
from aiokafka import AIOKafkaProducer
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType

from schemas.readers.writer import omm_json_lines
from stream.kafka.cluster.topics import ELSETS
from stream.simulation.catalog import catalog_craft
from stream.simulation.sky import Sky
from tests.deploy.stack import watching
from tests.kafka.rig import Deployment, free_port, until
from tests.kafka.test_faults import delete_before
from tests.readers.samples import tle

SESSION_S = 2  # the watchdog's patience follows it


def one_set_each(first, count):
    sets = Sky(catalog_craft(count + 50, seed=first, first_norad_id=first), seed=1).sets(3)
    return omm_json_lines(sets[np.unique(sets["norad_id"], return_index=True)[1][:count]])


def recreate_input(deployment):
    deployment.delete_topic("elsets")
    deployment.create_topic("elsets", 1, ELSETS.configs)


def says_not_ready(process, reason):
    until(lambda: process.get("/readyz") == (503, f"{reason}\n"), reason)


def paged(stack, name, words):
    found = until(lambda: [one for one in stack.delivered(name) if words in one["annotations"]["summary"]], words)
    return found[0]["labels"]["severity"] == "critical"


@pytest.fixture
def watched(broker, tmp_path):
    """A deployment whose worker, if it serves on `port`, is scraped."""
    port = free_port()
    with ExitStack() as running:
        deployment = running.enter_context(Deployment(broker.address, tmp_path, session_timeout_s=SESSION_S))
        deployment.port, deployment.stack = port, running.enter_context(watching(tmp_path, [port]))
        deployment.publish()
        yield deployment


def test_a_re_created_input_topic_is_read_from_its_start_and_expired_input_is_counted(watched):
    watched.produce(one_set_each(10_000, 100))
    first = watched.worker()
    watched.drain(first)
    first.stop()
    recreate_input(watched)
    watched.produce(one_set_each(20_000, 150))

    second = watched.worker(port=watched.port)
    watched.drain(second)
    # Gauges are copied just after the receipt that `drain` waits for.
    until(lambda: second.metric("orbwatch_objects ") == 250, "both topics' sets")
    assert paged(watched.stack, "OrbwatchInputLost", "topic_replaced")

    with second.frozen():  # so that it sees no moment at which the topic is short or absent
        recreate_input(watched)
        watched.produce(one_set_each(30_000, 200))
    watched.drain(second)
    until(lambda: second.metric("orbwatch_objects ") == 450, "all three topics' sets")

    second.stop()
    watched.produce([b"never read"] * 5_000)
    delete_before(watched, ELSETS, 5_200)
    third = watched.worker(port=watched.port)
    watched.drain(third)
    assert paged(watched.stack, "OrbwatchInputLost", "expired")
    assert third.metric("orbwatch_input_lost_total") == third.metric("orbwatch_sets_rejected_total") == 5_000
    reasons = [letter["reason"] for letter in watched.json_of("dead-letters")]
    assert ["created again" in reason for reason in reasons] == [True, True, False]
    assert "the 5,000 messages from this offset up to 5200 expired" in reasons[2]


def test_a_missing_topic_a_changed_setting_and_an_open_transaction_each_page(watched):
    worker = watched.worker(port=watched.port)
    worker.says("Validating the input")
    watched.delete_topic("elsets")
    assert paged(watched.stack, "OrbwatchNotReady", "the input topic is missing")

    watched.create_topic("elsets")  # as a broker would for a producer, with its own defaults
    assert paged(watched.stack, "OrbwatchNotReady", "settings would lose data")
    resource = ConfigResource(ConfigResourceType.TOPIC, watched.topic("elsets"), ELSETS.configs)
    watched.administer(lambda admin: admin.alter_configs([resource]))

    async def hold_open():
        producer = AIOKafkaProducer(bootstrap_servers=watched.values["brokers"], transactional_id=watched.topic("t"))
        async with producer, producer.transaction():
            await producer.send_and_wait(watched.topic("elsets"), tle())
            return await asyncio.to_thread(paged, watched.stack, "OrbwatchNotReady", "input waits")

    assert asyncio.run(hold_open())
    watched.drain(worker)
    until(lambda: worker.get("/readyz")[0] == 200 and worker.metric("orbwatch_objects ") == 1, "the held set")


def test_with_no_broker_it_pages_and_the_poller_loses_nothing(broker, watched, tmp_path):
    (tmp_path / "in").mkdir()
    worker = watched.worker(port=watched.port)
    poller = watched.start("publish", "--poll", "--watch", tmp_path / "in", "--port", 0)
    until(lambda: worker.get("/readyz")[0] == poller.get("/readyz")[0] == 200, "both")
    broker.process.kill()
    try:
        (tmp_path / "in" / "one.tle").write_bytes(tle())
        assert paged(watched.stack, "OrbwatchNotReady", "no answer from Kafka")
        assert worker.metric("orbwatch_shard_owned") == 0
        says_not_ready(poller, "no answer from Kafka")
        late = watched.worker()
        late.says("Waiting up to 30 seconds for Kafka.*nothing listens there")
        assert (late.get("/healthz")[0], late.get("/readyz")[0]) == (200, 503)
    finally:
        broker.start()
    until(lambda: worker.metric("orbwatch_objects ") == 1, "the file that came meanwhile")
    late.says("Working for shards")
    until(lambda: worker.get("/readyz")[0] == poller.get("/readyz")[0] == 200, "both again")
    assert poller.stop() == worker.stop() == 0
    assert "Traceback" not in poller.log + worker.log


def test_a_session_time_out_that_the_broker_refuses_is_named(broker, deployment):
    said = deployment.run("worker", "--port", 0, exit_code=1, session_timeout_s=1)
    assert "refuses kafka.session_timeout_s = 1" in said
