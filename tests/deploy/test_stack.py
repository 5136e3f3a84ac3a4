"""A live monitor, a real Prometheus and a real Alertmanager, on the shipped files with other addresses and timers."""

import json
import math
import re
import subprocess
import threading
from contextlib import ExitStack
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import pytest
import yaml

from benchmarks.crashes import ending_now
from benchmarks.rate_scenarios import WATCHED_OWNER, Scenario, burns_tripled
from deploy.generate import HERE
from schemas.elsets import in_arrival_order
from schemas.settings.root import Settings
from schemas.times import US_PER_DAY
from stream.embedded.outputs import Outputs
from stream.embedded.stored import StoredRunner
from stream.metrics.registry import Metrics
from stream.simulation.demo import demo_catalog
from stream.storage.store import open_store
from stream.weights import load_weights
from tests.embedded.driving import background, free_port, get, service, wait_for, write_sets
from tests.support import ROOT, require


@dataclass
class Stack:
    monitor_url: str
    prometheus_url: str
    delivered: list
    alerts_before_live: list

    def query(self, expression):
        status, text = get(f"{self.prometheus_url}/api/v1/query?{urlencode({'query': expression})}")
        assert status in (0, 200, 503), text
        return json.loads(text)["data"]["result"] if status == 200 else []

    def alert(self, name):
        return wait_for(lambda: next((one for one in self.delivered if one["labels"]["alertname"] == name), None), 60)


def start_receiver(stack, delivered):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            delivered.extend(json.loads(self.rfile.read(int(self.headers["Content-Length"]))).get("alerts", []))
            self.send_response(200)
            self.end_headers()

        def log_message(self, *_):
            pass

    server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    stack.callback(server.shutdown)
    return f"http://127.0.0.1:{server.server_port}"


def start_alertmanager(stack, folder, receiver_url):
    config = yaml.safe_load((HERE / "alertmanager" / "alertmanager.yml").read_text())
    config["receivers"][0]["webhook_configs"] = [{"url": receiver_url}]
    config["route"]["group_wait"] = "0s"
    (folder / "alertmanager.yml").write_text(yaml.safe_dump(config))
    address = f"127.0.0.1:{free_port()}"
    flags = [f"--config.file={folder}/alertmanager.yml", f"--storage.path={folder}/alerts", "--cluster.listen-address="]
    program = require("prometheus-alertmanager", "prometheus-alertmanager")
    stack.enter_context(background([program, *flags, f"--web.listen-address={address}"], folder / "alertmanager.log"))
    return address


def start_prometheus(stack, folder, target, alertmanager):
    config = yaml.safe_load((HERE / "prometheus" / "prometheus.yml").read_text())
    config["global"] = {"scrape_interval": "250ms", "evaluation_interval": "250ms"}
    config["rule_files"] = [str(HERE / "prometheus" / name) for name in config["rule_files"]]
    config["alerting"]["alertmanagers"][0]["static_configs"] = [{"targets": [alertmanager]}]
    config["scrape_configs"][0].update(static_configs=[{"targets": [target]}], dns_sd_configs=[])
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    address = f"127.0.0.1:{free_port()}"
    flags = [f"--config.file={folder}/prometheus.yml", f"--storage.tsdb.path={folder}/series"]
    flags += ["--rules.alert.resend-delay=1s", f"--web.listen-address={address}"]
    stack.enter_context(background([require("prometheus", "prometheus"), *flags], folder / "prometheus.log"))
    return f"http://{address}"


def load_history(state: Path):
    """An owner's burns have tripled and a rendezvous is under way. Returns the last hours' sets, to be sent live."""
    sky, surge = Scenario(burns_tripled, others=0).catalog()
    demo = demo_catalog(object_count=10)
    approach = demo.sets[demo.sets["known_us"] < demo.rendezvous.first_close_day * US_PER_DAY].copy()
    approach["norad_id"] += 1000
    sets = in_arrival_order(np.concatenate([ending_now(surge), ending_now(approach)]))
    is_history = sets["known_us"] < sets["known_us"][-1] - US_PER_DAY // 4
    with open_store(state) as store:
        runner = StoredRunner(store, Settings(), load_weights(), Metrics("replay"))
        runner.start(Outputs(say=lambda _: None), sky.satcat, sky.missions)
        runner.process(sets[is_history], "replay")
        runner.save_if_due(0)
    return sets[~is_history]


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    folder, delivered, port = tmp_path_factory.mktemp("stack"), [], free_port()
    with ExitStack() as running:
        receiver_url = start_receiver(running, delivered)
        alertmanager = start_alertmanager(running, folder, receiver_url)
        prometheus_url = start_prometheus(running, folder, f"127.0.0.1:{port}", alertmanager)
        live_sets = load_history(folder / "state")
        (folder / "in").mkdir()
        flags = ["--state", folder / "state", "--watch", folder / "in", "--set", f"webhook.url={receiver_url}"]
        flags += ["--set", "fleets.visitors.norad_ids=91001,91002,91003,91004,91005,91006"]
        _, url = running.enter_context(service(folder / "run.log", "run", *flags, port=port))
        stack = Stack(url, prometheus_url, delivered, [])
        wait_for(lambda: stack.query('count_over_time(orbwatch_rate_warning{mode="replay"}[1m]) > 4'))
        assert stack.query("orbwatch_rate_warning > 0")
        stack.alerts_before_live = stack.query('ALERTS{alertstate="firing"}')
        write_sets(folder / "in" / "sets.jsonl", live_sets)
        yield stack


def test_a_surge_pages_once_the_data_is_live_and_links_to_its_evidence(stack):
    assert stack.alerts_before_live == []
    alert = stack.alert("OrbwatchOwnerRate")
    assert f"owner {WATCHED_OWNER}" in alert["annotations"]["summary"]
    status, page = get(alert["annotations"]["description"].split()[-1])
    assert (status, WATCHED_OWNER in page) == (200, True)


def test_an_approach_pages_with_the_objects_names(stack):
    alert = stack.alert("OrbwatchPairWarning")
    assert "SIM-1 (91001)" in alert["annotations"]["summary"]
    assert "SIM-2 (91002)" in alert["annotations"]["summary"]
    assert get(alert["labels"]["link"])[0] == 200


@pytest.mark.parametrize("name", ["activity", "health"])
def test_every_dashboard_query_returns_data(stack, name):
    stack.alert("OrbwatchOwnerRate")
    wait_for(lambda: stack.query("count_over_time(orbwatch_data_age_seconds[1m]) > 4"))
    panels = json.loads((HERE / "grafana" / "dashboards" / f"{name}.json").read_text())["panels"]
    expressions = [target["expr"].replace("$job", "orbwatch") for panel in panels for target in panel["targets"]]
    empty = [one for one in expressions if not any(math.isfinite(float(row["value"][1])) for row in stack.query(one))]
    assert empty == []


def test_the_metrics_pass_promtool_and_are_all_in_the_manual(stack):
    stack.alert("OrbwatchOwnerRate")
    text = get(f"{stack.monitor_url}/metrics")[1]
    lint = subprocess.run([require("promtool", "prometheus"), "check", "metrics"], input=text, text=True)
    assert lint.returncode == 0
    served = set(re.findall(r"^# TYPE (orbwatch_\w+)", text, re.MULTILINE))
    assert served == set(re.findall(r"^\| `(orbwatch_\w+)`", (ROOT / "docs" / "metrics.md").read_text(), re.MULTILINE))
    used = "".join((HERE / "source" / name).read_text() for name in ("alerts.yml", "dashboards.yml"))
    assert {name.removesuffix("_bucket") for name in re.findall(r"orbwatch_\w+", used)} <= served
