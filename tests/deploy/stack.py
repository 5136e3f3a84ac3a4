"""A real Prometheus and Alertmanager on the shipped files, with other addresses, and seconds for their minutes."""

import json
import re
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from urllib.parse import urlencode

import yaml

from deploy.generate import HERE
from schemas.settings.root import Settings
from stream.embedded.outputs import Outputs
from stream.embedded.stored import StoredRunner
from stream.metrics.registry import Metrics
from stream.storage.store import open_store
from stream.weights import load_weights
from tests.alerts.support import Listener, listening
from tests.embedded.driving import background, free_port, get, wait_for
from tests.support import require


@dataclass
class Stack:
    prometheus_url: str
    on_call: Listener
    dead_mans_switch: Listener

    def query(self, expression):
        status, text = get(f"{self.prometheus_url}/api/v1/query?{urlencode({'query': expression})}")
        assert status in (0, 200, 503), text
        return json.loads(text)["data"]["result"] if status == 200 else []

    def firing(self):
        return {row["metric"]["alertname"] for row in self.query('ALERTS{alertstate="firing"}')}

    def delivered(self, name, status="firing"):
        alerts = [alert for body in self.on_call.taken for alert in body["alerts"]]
        return [alert for alert in alerts if (alert["labels"]["alertname"], alert["status"]) == (name, status)]

    def alert(self, name, status="firing"):
        """Once it has reached the person on call."""
        return wait_for(lambda: self.delivered(name, status))[0]

    def let_pass(self, seconds):
        """By Prometheus's own evaluations, so that a slow machine cannot make silence look like a result."""
        query = 'timestamp(ALERTS{alertname="OrbwatchWatchdog"})'
        start_s = float(wait_for(lambda: self.query(query))[0]["value"][1])
        wait_for(lambda: self.query(f"{query} > {start_s + seconds}"))


def store_history(state, sets, satcat=None, missions=None, live=()):
    with open_store(state) as store:
        runner = StoredRunner(store, Settings(), load_weights(), Metrics("replay"))
        runner.start(Outputs(say=lambda _: None), satcat, missions)
        runner.process(sets, "replay")
        if len(live):
            runner.process(live, "live")
        runner.save_if_due(0)


@contextmanager
def watching(folder, ports, is_hurried=True):
    """Scrapes orbwatch on these ports of this machine."""
    with ExitStack() as running:
        on_call, switch = running.enter_context(listening()), running.enter_context(listening())
        alertmanager = running.enter_context(_alertmanager(folder, [on_call, switch], is_hurried))
        yield Stack(running.enter_context(_prometheus(folder, ports, alertmanager, is_hurried)), on_call, switch)


@contextmanager
def _alertmanager(folder, listeners, is_hurried):
    config = yaml.safe_load((HERE / "alertmanager" / "alertmanager.yml").read_text())
    for receiver, listener in zip(config["receivers"], listeners, strict=True):
        receiver["webhook_configs"] = [{"url": listener.url}]
    if is_hurried:
        config["route"].update(group_wait="0s", group_interval="500ms")
    (folder / "alertmanager.yml").write_text(yaml.safe_dump(config))
    address = f"127.0.0.1:{free_port()}"
    flags = [f"--config.file={folder}/alertmanager.yml", f"--storage.path={folder}/alerts", "--cluster.listen-address="]
    program = require("prometheus-alertmanager", "prometheus-alertmanager")
    with background([program, *flags, f"--web.listen-address={address}"], folder / "alertmanager.log"):
        yield address


@contextmanager
def _prometheus(folder, ports, alertmanager, is_hurried):
    rules = yaml.safe_load((HERE / "prometheus" / "rules.yml").read_text())
    for rule in (rule for group in rules["groups"] for rule in group["rules"] if is_hurried):
        rule["for"] = re.sub(r"\d+m", "2s", rule["for"])
        rule["expr"] = re.sub(r"\[\d+m]", "[2s]", rule["expr"])
    (folder / "rules.yml").write_text(yaml.safe_dump(rules))
    config = yaml.safe_load((HERE / "prometheus" / "prometheus.yml").read_text())
    if is_hurried:
        config["global"] = {"scrape_interval": "500ms", "evaluation_interval": "500ms"}
    config["alerting"]["alertmanagers"][0]["static_configs"] = [{"targets": [alertmanager]}]
    targets = [f"127.0.0.1:{port}" for port in ports]
    config["scrape_configs"][0].update(static_configs=[{"targets": targets}], dns_sd_configs=[])
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    address = f"127.0.0.1:{free_port()}"
    flags = [f"--config.file={folder}/prometheus.yml", f"--storage.tsdb.path={folder}/series"]
    flags += [f"--web.listen-address={address}", *["--rules.alert.resend-delay=3s"] * is_hurried]
    with background([require("prometheus", "prometheus"), *flags], folder / "prometheus.log"):
        yield f"http://{address}"
