"""Each case changes a healthy installation's series, and names every alert that must be firing after an hour."""

import re
import subprocess

import yaml

from deploy.generate import HERE, RUNBOOK_PAGE, Site, generated_files
from deploy.runbook import runbook_page
from monitor.shards import SHARD_COUNT
from tests.support import ROOT, require

RULES = HERE / "prometheus" / "rules.yml"
ALERTS = [rule["alert"] for group in yaml.safe_load(RULES.read_text())["groups"] for rule in group["rules"]]
ON, OFF = "1x60", "0x60"
GONE = "1x40 stale"
RESTARTING = "1x57 stale _ _"


def series(name, instance="a", **labels):
    labels = {"job": "orbwatch", "instance": instance, **labels}
    return name + "{" + ",".join(f'{key}="{value}"' for key, value in labels.items()) + "}"


def warning(type="pair", severity="warning", mode="live", instance="a"):
    labels = {"event_id": "e1", "kind": "approach", "objects": "A (1) and B (2)", "link": "http://page/events/e1"}
    return series("orbwatch_open_warning", instance, type=type, severity=severity, mode=mode, **labels)


def rate(dimension, mode="live"):
    return series("orbwatch_rate_warning", dimension=dimension, group="G", mode=mode, link="http://page/events/e2")


def shard(number, instance):
    return series("orbwatch_shard_owned", instance, shard=number)


WORKER_B = [series("up", "b"), series("orbwatch_info", "b", role="worker"), shard(0, "b")]
STOPPED, STALE, FAILING = (series(f"orbwatch_feed_{state}", feed="f") for state in ("stopped", "stale", "failing"))
LIVE, LAG, AGE = (series(f"orbwatch_{name}") for name in ("live", "lag_seconds", "data_age_seconds"))
REJECTED, FAILURES = series("orbwatch_sets_rejected_total"), series("orbwatch_checkpoint_failures_total")
WEBHOOK = series("orbwatch_webhook_failing")
READY, EPOCH_AGE, UPDATED = (
    series(f"orbwatch_{name}") for name in ("ready", "epoch_age_seconds", "objects_updated_ratio")
)
READ, LOST = (
    series("orbwatch_sets_read_total", outcome="accepted"),
    series("orbwatch_input_lost_total", reason="expired"),
)
SKEW, OURS = series("orbwatch_broker_clock_skew_seconds"), series("orbwatch_fleet_objects", fleet="f", protected="true")
RECEIVER, UNLISTED = (
    series("orbwatch_receiver_failing", receiver="r"),
    series("orbwatch_open_warnings_unlisted", mode="live"),
)
HEALTHY = {
    **{READY: ON, EPOCH_AGE: "30000+60x60", UPDATED: "0.57x60", LOST: OFF, SKEW: "-2x60", OURS: ON, RECEIVER: OFF},
    **dict.fromkeys(
        [series("up"), series("orbwatch_info", role="worker"), series("up", "poller"), LIVE, *WORKER_B], ON
    ),
    **{shard(number, "a"): ON if number else OFF for number in range(SHARD_COUNT)},
    **dict.fromkeys([STOPPED, STALE, FAILURES, WEBHOOK, UNLISTED], OFF),
    **{rate(dimension): OFF for dimension in ("owner", "fleet", "mission", "regime")},
    READ: "0+1000x60",
    REJECTED: "0+5x60",
    LAG: "20x60",
    AGE: "7200+60x60",
}
TAKEN_OVER = {**dict.fromkeys(WORKER_B, "1x47 stale"), shard(0, "a"): "0x47 1x12"}
STOPS = {
    name: "1x40 0x19" if name.startswith("up") else GONE for name in HEALTHY if name.startswith(("up", "orbwatch_sh"))
}
OPEN_UNTIL_THEN = {warning(): GONE, warning("object"): GONE, rate("owner"): GONE, EPOCH_AGE: "999999x40 stale"}

CASES = {
    "healthy": ({}, []),
    "a pair warning": ({warning(): ON}, ["PairWarning"]),
    "a critical pair": ({warning(severity="critical"): ON}, ["PairCritical"]),
    "an object warning": ({warning("object"): ON}, ["ObjectWarning"]),
    "a warning that closed": ({warning(): GONE, warning("object"): GONE, warning(severity="critical"): GONE}, []),
    "a warning during a restart": ({warning(): RESTARTING}, ["PairWarning"]),
    "a warning that moves to another worker": (
        {warning(): RESTARTING, warning(instance="b"): "_x59 1"},
        ["PairWarning"],
    ),
    "a replay": ({warning(mode="replay"): ON, warning("object", mode="replay"): ON, rate("owner", "replay"): ON}, []),
    "the demo": ({warning(severity="critical", mode="simulated"): ON, rate("regime", "simulated"): ON}, []),
    "too many warnings": ({UNLISTED: ON}, ["WarningsUnlisted"]),
    "an owner's surge": ({rate("owner"): ON}, ["OwnerRate"]),
    "a fleet's surge": ({rate("fleet"): ON}, ["FleetRate"]),
    "a mission's surge": ({rate("mission"): ON}, ["MissionRate"]),
    "a regime's surge, during a restart": ({rate("regime"): RESTARTING}, ["RegimeRate"]),
    "everything down": (
        {name: "0x60" if name.startswith("up") else "_" for name in HEALTHY},
        ["Absent"],
    ),
    "the poller down": ({series("up", "poller"): "1x40 0x19"}, ["InstanceDown"]),
    "the poller restarting": ({series("up", "poller"): "1x58 0 0"}, []),
    "a worker gone, its shards taken over": (TAKEN_OVER, ["WorkerMissing"]),
    "a shard left over": ({shard(0, "b"): GONE}, ["ShardsUnowned"]),
    "a rebalance": (dict.fromkeys(WORKER_B, RESTARTING), []),
    "a stopped feed": ({STOPPED: ON, STALE: ON}, ["FeedStopped"]),
    "a stale feed": ({STALE: ON}, ["FeedStale"]),
    "a poll that failed": ({FAILING: ON}, []),
    "polls that keep failing": ({FAILING: ON}, ["FeedFailing"], 320),
    "one frozen feed": ({series("orbwatch_feed_epoch_age_seconds", feed="f"): "500000x60"}, ["FeedFrozen"]),
    "a reply that shrinks": ({series("orbwatch_feed_snapshot_sets", feed="f"): "900x20 300x39"}, ["FeedShrank"]),
    "a refused file": ({series("orbwatch_feed_files_refused_total", feed="f"): "_x50 1x10"}, ["FilesSetAside"]),
    "a file that waits": ({series("orbwatch_feed_files_waiting", feed="f"): ON}, ["FilesSetAside"]),
    "a day without data": ({AGE: "86000+60x60"}, ["NoNewData"]),
    "lag": ({LAG: "0+60x60"}, ["Lagging"]),
    "dead letters": ({REJECTED: "0+20x60"}, ["DeadLetters"]),
    "a counter that restarts": ({REJECTED: "9000+5x30 0+5x29"}, []),
    "a backlog of history with bad records": ({LIVE: OFF, LAG: "0+60x60", REJECTED: "0+20x60"}, []),
    "a failed checkpoint": ({FAILURES: "0x30 1x29"}, ["CheckpointFailing"]),
    "a failing webhook": ({WEBHOOK: ON}, ["WebhookFailing"]),
    "a webhook that stumbles": ({WEBHOOK: "0x55 1x4"}, []),
    "a failing receiver": ({RECEIVER: ON}, ["ReceiverFailing"]),
    "a receiver's filter": (
        {series("orbwatch_receiver_unmatched", receiver="r", entry="e"): ON},
        ["ReceiverUnmatched"],
    ),
    "the monitor stops with alerts open": (
        {**STOPS, **OPEN_UNTIL_THEN, STOPPED: GONE},
        ["Absent", "PairWarning", "ObjectWarning", "OwnerRate", "SetsOld", "FeedStopped"],
    ),
    "they have ended when it is back": ({**dict.fromkeys(STOPS, "1x40 0x10 1x8"), **OPEN_UNTIL_THEN}, []),
    "it stops after a warning has ended": ({**STOPS, warning(): "1x30 stale"}, ["Absent"]),
    "a warning's worker is gone": (
        {shard(0, "b"): GONE, warning(instance="b"): GONE},
        ["ShardsUnowned", "PairWarning"],
    ),
    "a warning is crowded out": ({warning(): GONE, UNLISTED: "0x40 1x19"}, ["WarningsUnlisted", "PairWarning"]),
    "no broker answers": (
        {READY: "1x47 0x12", series("orbwatch_not_ready", reason="no answer from Kafka"): "_x48 1x12"},
        ["NotReady", "ShardsUnowned"],
    ),
    "a slow start": ({series("orbwatch_not_ready", reason="starting"): "_x57 1x3"}, []),
    "nothing live ever comes": ({LIVE: OFF, READ: OFF, REJECTED: OFF, EPOCH_AGE: "999999x60"}, ["NeverLive"]),
    "a mirror that is behind": ({EPOCH_AGE: "700000x60", UPDATED: OFF}, ["SetsOld", "FewObjectsUpdating"]),
    "two thirds of the feed are gone": ({UPDATED: "0.33x60"}, ["FewObjectsUpdating"]),
    "a state that is ahead": ({AGE: "-1000000x60"}, ["ClockWrong"]),
    "a clock that is slow": ({EPOCH_AGE: "-200000x60"}, ["ClockWrong"]),
    "a broker's clock": ({SKEW: "-900x60"}, ["BrokerClock"]),
    "input expires": ({LOST: "0x50 5000x9"}, ["InputLost"]),
    "input is lost before the first scrape": ({LOST: "_x50 100x10"}, ["InputLost"]),
    "no room": ({series("orbwatch_sets_rejected_total", reason="too_many_objects"): "0x50 1x9"}, ["CatalogFull"]),
    "a dropped fleet": ({series("orbwatch_fleet_dropped", fleet="f"): ON}, ["FleetUnprotected"]),
    "an empty protected fleet": ({OURS: OFF}, ["FleetUnprotected"]),
    "a misspelled member": ({series("orbwatch_fleet_unmatched", entry="e"): ON}, ["FleetUnmatched"]),
    "a drill": ({series("orbwatch_drill", event_id="e"): "_x58 1x2"}, ["Drill", "DrillWarning"]),
}


def promtool_case(name, changes, firing, minutes=60):
    expected = [{"labels": f'{{alertname="Orbwatch{alert}"}}', "value": 1} for alert in [*firing, "Watchdog"]]
    query = 'count by (alertname) (ALERTS{alertstate="firing"})'
    return {
        "name": name,
        "interval": "1m",
        "input_series": [
            {"series": name, "values": values.replace("x60", f"x{minutes}")}
            for name, values in {**HEALTHY, **changes}.items()
        ],
        "promql_expr_test": [{"expr": query, "eval_time": f"{minutes}m", "exp_samples": expected}],
    }


def promtool(*arguments):
    result = subprocess.run([require("promtool", "prometheus"), *arguments], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_each_rule_fires_when_it_should_and_only_then(tmp_path):
    assert {f"Orbwatch{alert}" for _, firing, *_ in CASES.values() for alert in [*firing, "Watchdog"]} == set(ALERTS)
    tests = [promtool_case(name, *case) for name, case in CASES.items()]
    (tmp_path / "cases.yml").write_text(
        yaml.safe_dump({"rule_files": [str(RULES)], "evaluation_interval": "4m", "tests": tests})
    )
    promtool("check", "config", HERE / "prometheus" / "prometheus.yml")
    promtool("test", "rules", tmp_path / "cases.yml")


def test_the_committed_files_are_those_of_the_source():
    for name, text in generated_files(Site()).items():
        assert (HERE / name).read_text() == text, "run: python -m deploy.generate"
    assert RUNBOOK_PAGE.read_text() == runbook_page(), "run: python -m deploy.generate"


def test_grafana_gets_the_same_rules_for_any_site():
    files = generated_files(Site(job="sats", datasource="ds1", folder="Space", runbook_url="https://wiki/run"))
    prometheus, grafana = (
        yaml.safe_load(files[name])["groups"]
        for name in ("prometheus/rules.yml", "grafana/provisioning/alerting/orbwatch.yml")
    )
    queries = [rule["data"][0] for group in grafana for rule in group["rules"]]
    assert [query["model"]["expr"] for query in queries] == [rule["expr"] for g in prometheus for rule in g["rules"]]
    assert {query["datasourceUid"] for query in queries} == {"ds1"}
    assert {group["folder"] for group in grafana} == {"Space"}
    assert set(re.findall(r'job="(\w*)"', files["prometheus/rules.yml"])) == {"sats"}
    # Grafana would take a dollar sign in this file for an environment variable.
    assert "$" not in files["grafana/provisioning/alerting/orbwatch.yml"]


def test_the_runbook_has_an_entry_for_each_rule_and_no_other():
    assert re.findall(r"^### (\w+)$", (ROOT / "docs" / "runbook.md").read_text(), re.MULTILINE) == ALERTS
