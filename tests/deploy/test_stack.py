"""A live monitor under a real Prometheus and Alertmanager: what reaches the person on call."""

import json
import math
import re
import subprocess
from contextlib import ExitStack
from types import SimpleNamespace
from urllib.parse import urlsplit

import numpy as np
import pytest

from benchmarks.rates.scenarios import WATCHED_OWNER, Scenario, burns_tripled
from benchmarks.state.crashes import ending_now
from deploy.generate import HERE
from schemas.elsets import in_arrival_order
from schemas.times import US_PER_DAY
from stream.simulation.demo import demo_catalog
from tests.alerts.support import listening
from tests.deploy.stack import store_history, watching
from tests.embedded.driving import free_port, get, orbwatch, service, wait_for, write_sets
from tests.support import ROOT, require


def load_history(state):
    """An owner's burns have tripled and a rendezvous is under way. Returns the last hours' sets, to be sent live."""
    sky, surge = Scenario(burns_tripled, others=0).catalog()
    demo = demo_catalog(object_count=10)
    approach = demo.sets[demo.sets["known_us"] < demo.rendezvous.first_close_day * US_PER_DAY].copy()
    approach["norad_id"] += 1000
    sets = in_arrival_order(np.concatenate([ending_now(surge), ending_now(approach)]))
    is_history = sets["known_us"] < sets["known_us"][-1] - US_PER_DAY // 4
    store_history(state, sets[is_history], sky.satcat, sky.missions)
    return sets[~is_history]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("stack"), free_port()
    with ExitStack() as running:
        stack, hook = running.enter_context(watching(folder, [port])), running.enter_context(listening())
        live_sets = load_history(folder / "state")
        (folder / "in").mkdir()
        flags = ["--state", folder / "state", "--watch", folder / "in", "--set", f"webhook.url={hook.url}"]
        flags += ["--set", f"receivers.chat.url=json://{hook.address}", "--set", "receivers.chat.fleets=visitors"]
        flags += ["--set", "fleets.visitors.norad_ids=91001,91002,91003,91004,91005,91006"]
        process, url = running.enter_context(service(folder / "run.log", "run", *flags, port=port))
        wait_for(lambda: stack.query('count_over_time(orbwatch_rate_warning{mode="replay"}[1m]) > 4'))
        assert stack.query("orbwatch_rate_warning > 0")
        assert not stack.query('ALERTS{link!=""}')
        write_sets(folder / "in" / "sets.jsonl", live_sets)
        stack.alert("OrbwatchOwnerRate")
        yield SimpleNamespace(stack=stack, url=url, process=process, hook=hook, state=folder / "state")


def test_a_surge_pages_once_the_data_is_live_and_links_to_its_evidence(site):
    alert = site.stack.alert("OrbwatchOwnerRate")
    assert f"owner {WATCHED_OWNER}" in alert["annotations"]["summary"]
    status, page = get(alert["annotations"]["description"].split()[-1])
    assert (status, WATCHED_OWNER in page) == (200, True)


def test_an_approach_pages_with_the_objects_names_their_provider_and_a_runbook_that_opens(site):
    alert = site.stack.alert("OrbwatchPairWarning")
    assert "SIM-1 (91001)" in alert["annotations"]["summary"]
    assert "SIM-2 (91002)" in alert["annotations"]["summary"]
    assert re.match(r"Data: \w", alert["annotations"]["description"])
    assert get(alert["labels"]["link"])[0] == 200
    link = urlsplit(alert["annotations"]["runbook_url"])
    assert (link.scheme, f'id="{link.fragment}"' in get(site.url + link.path)[1]) == ("http", True)


def test_the_dead_mans_switch_is_fed_and_pages_nobody(site):
    (body, *_) = wait_for(lambda: site.stack.dead_mans_switch.taken)
    assert body["commonLabels"]["alertname"] == "OrbwatchWatchdog"
    assert not site.stack.delivered("OrbwatchWatchdog")


def test_a_drill_goes_down_every_path_and_stays_out_of_the_record(site):
    result = orbwatch("drill", "--state", site.state, "--wait", 120)
    assert (result.exit_code, result.stdout.count("took it")) == (0, 3), result.output
    assert len([body for body in site.hook.taken if "TEST" in json.dumps(body)]) == 2
    for name in ("OrbwatchDrill", "OrbwatchDrillWarning"):
        assert site.stack.alert(name)["annotations"]["summary"].startswith("TEST")
    assert orbwatch("tail", "--once", "--state", site.state).stdout.count("TEST: ") == 1
    assert "TEST: " not in get(f"{site.url}/events")[1]


@pytest.mark.parametrize("name", ["activity", "health"])
def test_every_dashboard_query_returns_data(site, name):
    stack = site.stack
    wait_for(lambda: stack.query("count_over_time(orbwatch_data_age_seconds[1m]) > 4"))
    panels = json.loads((HERE / "grafana" / "dashboards" / f"{name}.json").read_text())["panels"]
    expressions = [target["expr"].replace("$job", "orbwatch") for panel in panels for target in panel["targets"]]
    empty = [one for one in expressions if not any(math.isfinite(float(row["value"][1])) for row in stack.query(one))]
    assert empty == []


def test_the_metrics_pass_promtool_and_are_all_in_the_manual(site):
    text = get(f"{site.url}/metrics")[1]
    lint = subprocess.run([require("promtool", "prometheus"), "check", "metrics"], input=text, text=True)
    assert lint.returncode == 0
    served = set(re.findall(r"^# TYPE (orbwatch_\w+)", text, re.MULTILINE))
    assert served == set(re.findall(r"^\| `(orbwatch_\w+)`", (ROOT / "docs" / "metrics.md").read_text(), re.MULTILINE))
    used = "".join((HERE / "source" / name).read_text() for name in ("alerts.yml", "dashboards.yml"))
    assert {name.removesuffix("_bucket") for name in re.findall(r"orbwatch_\w+", used)} <= served


def test_no_all_clear_goes_out_when_the_monitor_stops(site):
    """The last test, as it ends the monitor."""
    names = ["OrbwatchPairWarning", "OrbwatchOwnerRate"]
    site.stack.alert(names[0])
    resolved_before = [site.stack.delivered(name, "resolved") for name in names]
    site.process.kill()
    site.stack.alert("OrbwatchAbsent")
    site.stack.let_pass(3)
    assert site.stack.firing() >= set(names)
    assert [site.stack.delivered(name, "resolved") for name in names] == resolved_before
