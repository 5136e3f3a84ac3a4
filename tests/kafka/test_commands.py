"""`topics`, `publish --poll`, and wrong calls."""

import asyncio
import json
import time

import pytest
from aiokafka.errors import KafkaTimeoutError
from click.testing import CliRunner

from schemas.errors import UserError
from schemas.settings.feeds import FeedSettings
from schemas.settings.kafka import KafkaSettings
from schemas.settings.root import Settings
from stream.cli.main import orbwatch
from stream.kafka.cluster.admin import prepare_topics
from stream.kafka.cluster.topics import TOPICS
from stream.kafka.intake import polling, publisher
from stream.kafka.intake.ledger import open_ledger
from tests.feeds.fakes import FakeCelesTrak
from tests.kafka.history import batches
from tests.kafka.rig import free_port, until
from tests.readers.samples import BASE_TLE


def test_one_prefix_covers_every_topic_and_group():
    listed = json.loads(CliRunner().invoke(orbwatch, ["topics", "--json", "--set", "kafka.prefix=acme.ssa"]).stdout)
    names = [topic["name"] for topic in listed["topics"]] + [acl["name"] for acl in listed["acls"]["worker"]]
    assert "acme.ssa.alerts.pairs" in names and all(name.startswith("acme.ssa.") for name in names)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["worker"], "--broker"),
        (["publish", "--poll"], "--broker"),
        (["topics", "--create"], "--broker"),
        (["publish", "--broker", "127.0.0.1:1"], "Nothing to publish"),
        (["topics", "--broker", "kafka://x:y"], "HOST:PORT"),
        (["topics", "--set", "kafka.username=me"], "kafka.password"),
    ],
)
def test_a_wrong_call_says_what_is_missing(arguments, words):
    result = CliRunner().invoke(orbwatch, arguments)
    assert result.exit_code == 2 and words in result.stderr


def test_a_password_is_not_sent_in_the_clear_by_default():
    assert KafkaSettings(username="me", password="secret").uses_tls


def test_a_closed_port_is_named():
    address = f"127.0.0.1:{free_port()}"
    result = CliRunner().invoke(orbwatch, ["topics", "--broker", address])
    assert result.exit_code == 1 and f"{address}: nothing listens there" in result.stderr


def test_topics_whose_settings_would_lose_state_are_refused(deployment):
    deployment.create_topic("log", 1, {})
    deployment.create_topic("checkpoints", 1, {"retention.ms": "-1", "cleanup.policy": "compact"})
    deployment.create_topic("ticks", 8, {"max.message.bytes": "1000"})
    deployment.create_topic("elsets", 2, {})
    deployment.create_topic("events", 3, {})
    said = deployment.run("worker", "--port", 0, exit_code=1)
    for words in (
        "log has retention.ms=604800000, and needs -1",
        "checkpoints has cleanup.policy=compact",
        "ticks has 8 partitions",
        "ticks has max.message.bytes=1000",
        "elsets has 2 partitions",
        "elsets has message.timestamp.type=CreateTime",
    ):
        assert words in said
    assert "events has retention.ms=604800000, which is less" in said and "events has 3 partitions" not in said
    with pytest.raises(UserError, match="needs exactly 1"):
        asyncio.run(prepare_topics(deployment.settings, TOPICS))


def test_a_publisher_that_is_far_ahead_waits_for_the_workers(deployment, demo, monkeypatch):
    monkeypatch.setattr(publisher, "MAX_UNPROCESSED_MESSAGES", 2)

    async def publish():
        async with publisher.open_publisher(deployment.settings) as opened:
            with pytest.raises(TimeoutError):
                for sets in batches(demo.sets, 10):
                    await asyncio.wait_for(opened.send_history(sets), 3)

    asyncio.run(publish())
    assert deployment.input_end() == 3


def test_a_ledger_sees_what_another_put(deployment):
    with open_ledger(deployment.settings) as one, open_ledger(deployment.settings) as other:
        assert one.get("key") is None
        other.put("key", {"n": 1})
        until(lambda: one.get("key") == {"n": 1}, "the other's value")
        one.put("key", {"n": 2})
        assert one.get("key") == {"n": 2}


def test_a_new_poller_with_an_empty_disk_does_not_ask_the_provider_again(deployment):
    provider = FakeCelesTrak(lambda: time.time_ns() // 1000)
    try:
        counts = []
        for _ in range(2):
            poller = deployment.start(
                "publish", "--poll", "--port", 0, "--group", "active", "--set", f"feeds.celestrak.url={provider.url}"
            )
            until(
                lambda poller=poller: poller.metric("orbwatch_feed_last_success_timestamp_seconds") > 3e9, "both feeds"
            )
            time.sleep(1)  # long enough for a request that is due
            assert poller.stop() == 0, poller.log
            counts.append(len(provider.requests))
    finally:
        provider.close()
    assert counts == [2, 2]
    contents = [dict(record.headers) for record in deployment.records("elsets")]
    assert sorted(headers["orbwatch-packed"] for headers in contents) == [b"elsets.v1", b"satcat.v1"]
    assert not any("orbwatch-replay-time" in headers for headers in contents)


def test_a_poller_keeps_the_delivery_that_kafka_did_not_take(deployment, tmp_path, monkeypatch):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "one.tle").write_bytes(BASE_TLE)
    settings, send_live, attempts = Settings(kafka=deployment.settings, port=0), publisher.Publisher.send_live, []
    settings = settings.model_copy(update={"feeds": FeedSettings(folder=tmp_path / "in")})

    async def failing_once(self, sets, inputs):
        attempts.append(inputs)
        if len(attempts) == 1:
            (tmp_path / "in" / "one.tle").unlink()  # like a provider, it cannot be asked again
            raise KafkaTimeoutError
        await send_live(self, sets, inputs)
        raise SystemExit

    monkeypatch.setattr(publisher.Publisher, "send_live", failing_once)
    monkeypatch.setattr(polling.signal, "signal", lambda *_: None)
    with pytest.raises(SystemExit):
        polling.poll_for_ever(settings)
    assert deployment.input_end() == 1 and attempts[0] == attempts[1]
