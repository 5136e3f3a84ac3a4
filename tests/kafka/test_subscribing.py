"""The ways of subscribing that docs/subscribing.md shows, on a real broker."""

import json
import re
import sys

import numpy as np

from monitor.engine import Monitor
from schemas.messages.encoding import encode
from schemas.messages.pairs import PAIR_EVENT
from schemas.settings.detection import DetectionSettings
from stream.storage.snapshots import decode_state, encode_state
from tests.alerts.support import listening
from tests.archive.support import message, named
from tests.kafka.rig import Process, until
from tests.pairs.scenes import TARGET, days_of, rendezvous
from tests.scenes import WEIGHTS, new_monitor
from tests.support import ROOT


def send(deployment, topic, messages):
    deployment.produce([{"value": encode(each), "key": each["subject"].encode()} for each in messages], topic)


def consume(deployment, folder, last):
    """The lines that the manual's consumer prints."""
    manual = (ROOT / "docs/subscribing.md").read_text()
    (folder / "consumer.py").write_text(re.search("```python\n(.*?)```", manual, re.DOTALL)[1])
    arguments = [sys.executable, folder / "consumer.py", deployment.values["brokers"], deployment.values["prefix"]]
    deployment.processes.append(consumer := Process(arguments, folder / "consumer.log"))
    consumer.says(last)
    return re.findall("^(?:info|warning|critical) .*", consumer.log, re.MULTILINE)


def test_the_example_consumer_prints_each_live_alert_once(deployment, tmp_path):
    deployment.run("topics", "--create")
    opened, closed = message(1, 2, [named(1, "A\x1b")]), message(1, 3, [named(1, "A\x1b")], state="closed")
    send(deployment, "alerts.objects", [message(1, 1, [1], mode="replay"), opened, opened, closed])
    assert consume(deployment, tmp_path, last="closed") == [
        r"warning updated 'A\x1b moved'",
        r"warning closed 'A\x1b moved'",
    ]


def test_tail_follows_a_critical_event_to_its_end_and_no_other(deployment):
    deployment.run("topics", "--create")
    severities = ["warning", "critical", "info"]
    story = [message(1, n, [1, 2], day=n, severity=severity) for n, severity in enumerate(severities, 1)]
    send(deployment, "alerts.pairs", [*story, message(2, objects=[3, 4])])
    printed = deployment.run("tail", "--once", "--json", "--severity", "critical")
    assert [json.loads(line) for line in printed.splitlines() if line.startswith("{")] == story[1:]


def test_after_a_restore_the_example_consumer_and_tail_see_what_changed(deployment, tmp_path):
    sets, _ = rendezvous()
    monitor, is_early = new_monitor(), np.arange(len(sets)) < np.argmax(days_of(sets) > 10)
    monitor.process(sets[is_early], "live")
    copy = {name: decode_state(encode_state(part)) for name, part in monitor.snapshot().items()}
    restored = Monitor.restore(copy, monitor.settings, WEIGHTS)
    restored.configure(DetectionSettings(fleets={"ours": {"norad_ids": [TARGET]}}))
    before, after = (
        [event.message for event in each.process(sets[~is_early], "live").events if event.is_alert]
        for each in (monitor, restored)
    )
    before, after = ([each for each in told if each["type"] == PAIR_EVENT] for told in (before, after))
    numbers = [[(each["data"]["event_id"], each["data"]["sequence"]) for each in told] for told in (before, after)]
    assert numbers[0] == numbers[1] and before != after

    deployment.run("topics", "--create")
    send(deployment, "alerts.pairs", [*before, *after, *after, message(9, objects=[named(1, "LAST"), 2], day=99)])
    assert len(consume(deployment, tmp_path, last="LAST")) == len(before) + len(after) + 1
    printed = deployment.run("tail", "--once", "--json")
    assert {each["id"] for each in before + after} < set(re.findall(r'"id":"([^"]+)"', printed))


def test_a_worker_serves_the_receivers_across_a_kill_and_passes_a_drill_on(deployment, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with listening() as hook, listening() as chat:
        flags = ["--set", f"webhook.url={hook.url}", "--set", "webhook.max_retry_wait_s=0.1"]
        flags += ["--set", f"receivers.chat.url=json://{chat.address}", "--set", "receivers.chat.owners=China"]
        worker = deployment.worker(*flags)
        until(lambda: "orbwatch_receiver_failing{" in worker.get("/metrics")[1], "the receivers")
        hook.judge = lambda body: 400 if body["id"].endswith("2.1") else 200
        first, refused = message(1, objects=[named(6, "LUCH-5X", "PRC")]), message(2, objects=[7])
        send(deployment, "alerts.objects", [first, first, refused, message(3, objects=[7], mode="replay")])
        until(lambda: worker.metric("orbwatch_webhook_failing") and chat.taken, "a refusal")
        assert deployment.run("drill", "--wait", 120).count("took it") == 3
        assert worker.metric("orbwatch_drill")
        worker.kill()

        hook.judge = lambda body: 200
        send(deployment, "alerts.objects", [first, message(2, 2, objects=[7], state="closed")])
        deployment.worker(*flags)
        until(lambda: "2.2" in hook.ids(), "what came while no worker ran")
    assert [body["id"].lstrip("0") for body in hook.taken if not body["data"].get("test")] == ["1.1", "2.1", "2.2"]
    assert [body["title"].split(":")[0] for body in chat.taken] == ["orbwatch WARNING", "orbwatch TEST"]
    assert "LUCH-5X moved" in deployment.run("tail", "--once", "--object", "luch")
    assert "No object is known" in deployment.run("tail", "--once", "--object", "lunch", exit_code=1)
