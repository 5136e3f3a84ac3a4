"""The ways of subscribing that docs/subscribing.md shows, on a real broker."""

import json
import re
import sys

from schemas.messages.encoding import encode
from tests.archive.support import message, named
from tests.kafka.rig import Process
from tests.support import ROOT


def send(deployment, topic, messages):
    deployment.produce([{"value": encode(each), "key": each["subject"].encode()} for each in messages], topic)


def test_the_example_consumer_prints_each_live_alert_once(deployment, tmp_path):
    manual = (ROOT / "docs/subscribing.md").read_text()
    (tmp_path / "consumer.py").write_text(re.search("```python\n(.*?)```", manual, re.DOTALL)[1])
    deployment.run("topics", "--create")
    opened, closed = message(1, 2, [named(1, "A\x1b")]), message(1, 3, [named(1, "A\x1b")], state="closed")
    send(deployment, "alerts.objects", [message(1, 1, [1], mode="replay"), opened, opened, closed])

    arguments = [sys.executable, tmp_path / "consumer.py", deployment.values["brokers"], deployment.values["prefix"]]
    deployment.processes.append(consumer := Process(arguments, tmp_path / "consumer.log"))
    consumer.says("closed")
    assert re.findall("^warning.*", consumer.log, re.MULTILINE) == [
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
