import time
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
from prometheus_client import generate_latest

from monitor.catalog.records import OUTCOME
from monitor.engine import Monitor
from monitor.output import Event, Output
from monitor.shards import SHARD_COUNT, Shards
from schemas.elsets import ELSET
from schemas.settings.detection import DetectionSettings
from schemas.settings.root import Settings
from schemas.times import US_PER_DAY
from stream.metrics import readiness, warnings
from stream.metrics.registry import Metrics
from stream.metrics.server import serve_in_thread
from stream.simulation.catalog import catalog_craft
from stream.simulation.sky import Sky
from stream.weights import load_weights
from tests.embedded.driving import get, samples

ADDITIVE = (
    "orbwatch_sets_",
    "orbwatch_events",
    "orbwatch_elements",
    "orbwatch_open",
    "orbwatch_rate",
    "orbwatch_shard",
)


def values(metrics):
    families = [family for family in metrics.registry.collect() if family.name.startswith(ADDITIVE)]
    return Counter({(one.name, *one.labels.values()): one.value for family in families for one in family.samples})


def test_workers_add_up_to_one_monitor_and_a_restart_keeps_the_gauges():
    sky = Sky(catalog_craft(40, seed=2), seed=2)
    sets, settings, weights = sky.sets(30), DetectionSettings(max_objects=38), load_weights()

    def measured(shards):
        monitor, metrics = Monitor(settings, weights, shards), Metrics("worker")
        monitor.describe(sky.satcat, sky.missions)
        output = monitor.process(sets, "replay")
        metrics.count_output(sets, output, with_untracked=0 in shards.owned)
        metrics.show_state(monitor)
        metrics.not_ready = None
        return monitor, output, values(metrics)

    monitor, output, whole = measured(Shards())
    thirds = [measured(Shards(frozenset(range(first, SHARD_COUNT, 3))))[2] for first in range(3)]
    assert sum(thirds, Counter()) == +whole
    assert whole["orbwatch_sets_rejected_total", "too_many_objects"] > 0
    assert whole["orbwatch_sets_scored_total",] == np.count_nonzero(output.outcomes["scored"])
    assert sum(count for key, count in whole.items() if key[0].startswith("orbwatch_sets_re")) == len(sets)

    restarted = Metrics("worker")
    restarted.not_ready = None
    restarted.show_state(Monitor.restore(monitor.snapshot(), settings, weights))
    gauges = {key: value for key, value in whole.items() if not key[0].endswith("_total")}
    assert any(key[0] == "orbwatch_rate_baseline_ratio" for key in gauges)
    assert gauges.items() <= values(restarted).items()


def message(number, severity="warning", state="opened"):
    data = {
        "event_id": str(number),
        "sequence": 1,
        "kind": "k",
        "severity": severity,
        "state": state,
        "mode": "live",
        "fleets": [],
    }
    objects = [{"norad_id": number, "name": 'A"} 1\n\x1b'}]
    return {"type": "orbwatch.pair.v1", "subject": "s", "time": f"{number:04}", "data": {**data, "objects": objects}}


def test_a_warning_that_closes_at_once_is_listed_for_a_while_unless_retracted(monkeypatch):
    metrics = Metrics("run")
    sent = [message(1), message(1, state="closed"), message(2), message(2, state="retracted"), message(3, "info")]
    metrics.count_output(np.zeros(0, ELSET), Output(np.zeros(0, OUTCOME), [Event.of(one, True) for one in sent]))
    metrics.show_state(Monitor(DetectionSettings(), load_weights()))
    assert [key[1] for key in values(metrics) if key[0] == "orbwatch_open_warning"] == ["1"]
    later = time.monotonic() + warnings.LEAST_LISTED_S
    monkeypatch.setattr(time, "monotonic", lambda: later)
    assert [key for key in values(metrics) if key[0] == "orbwatch_open_warning"] == []


def test_the_warning_gauge_is_capped_keeps_the_critical_and_holds_names_as_text(monkeypatch):
    monitor, metrics = Monitor(DetectionSettings(), load_weights()), Metrics("run", "https://watch.example/sub/")
    messages = [
        message(number, "warning" if number else "critical") for number in range(warnings.MAX_LISTED_WARNINGS + 5)
    ]
    monkeypatch.setattr(monitor, "open_alerts", lambda: messages)
    metrics.show_state(monitor)
    text = generate_latest(metrics.registry).decode()
    listed = [labels for labels, _ in samples(text, "orbwatch_open_warning")]
    assert len(listed) == warnings.MAX_LISTED_WARNINGS
    assert (listed[0]["link"], listed[0]["objects"]) == ("https://watch.example/sub/events/0", 'A"} 1\\n\\x1b (0)')
    assert samples(text, "orbwatch_open_warnings_unlisted")[0][1] == 5


def test_a_process_is_healthy_before_it_is_ready():
    metrics = Metrics("worker")
    with serve_in_thread(metrics, "127.0.0.1", 0) as server:
        assert (get(f"{server.url}/healthz")[0], get(f"{server.url}/readyz")) == (200, (503, "starting\n"))
        metrics.not_ready = None
        assert get(f"{server.url}/readyz")[0] == 200
    assert get(f"{server.url}/healthz")[0] == 0


def figures(metrics, name):
    return samples(generate_latest(metrics.registry).decode(), f"orbwatch_{name}")


def test_a_monitor_that_is_stalled_is_not_ready_and_owns_no_shard(monkeypatch):
    metrics = Metrics("run")
    metrics.show_state(Monitor(DetectionSettings(), load_weights()))
    metrics.not_ready = None
    with serve_in_thread(metrics, "127.0.0.1", 0) as server:
        with metrics.lagging(), metrics.stage("send"):
            assert get(f"{server.url}/readyz")[0] == 200
            monkeypatch.setattr(readiness, "STALLED_AFTER_S", 0)
            assert get(f"{server.url}/readyz") == (503, "stalled in send\n")
            assert figures(metrics, "not_ready") == [({"reason": "stalled in send"}, 1)]
            assert sum(value for _, value in figures(metrics, "shard_owned")) == 0
        assert get(f"{server.url}/readyz")[0] == 200


@pytest.mark.parametrize(("updating", "behind_days", "ratio"), [(40, 0, 1), (3, 0, 3 / 40), (40, 8, 0)])
def test_freshness_goes_by_the_epochs_and_not_by_the_last_arrival(monkeypatch, updating, behind_days, ratio):
    sets = Sky(catalog_craft(40, seed=2), seed=2).sets(20)
    is_early = sets["known_us"] < sets["known_us"][0] + 5 * US_PER_DAY
    sets = sets[is_early | np.isin(sets["norad_id"], np.unique(sets["norad_id"])[:updating])]
    sets["known_us"] += behind_days * US_PER_DAY
    monitor, metrics = Monitor(DetectionSettings(), load_weights()), Metrics("run")
    monitor.process(sets, "live")
    metrics.show_state(monitor)
    monkeypatch.setattr(time, "time", lambda: sets["known_us"][-1] / 1e6 + 4)
    assert figures(metrics, "objects_updated_ratio") == [({}, pytest.approx(ratio))]
    assert (figures(metrics, "epoch_age_seconds")[0][1] > 2 * 86_400) == (ratio < 1)


def test_fleets_and_filters_that_match_nothing_show():
    sky = Sky(catalog_craft(5, seed=2), seed=2)
    fleets = {"ours": {"names": ["SIM*-1", "SMI-*"], "protected": True}, "renamed": {"names": ["*"], "watched": True}}
    before, metrics = DetectionSettings(fleets=fleets), Metrics("run")
    monitor = Monitor(before, load_weights())
    monitor.process(sky.sets(2), "live")
    metrics.show_state(monitor)
    assert [value for _, value in figures(metrics, "fleet_objects")] == [1, 5]
    assert ["'SMI-*'" in labels["entry"] for labels, _ in figures(metrics, "fleet_unmatched")] == [True]

    metrics.note_fleets(before.fleets, DetectionSettings(fleets={"new": fleets["renamed"]}).fleets)
    assert figures(metrics, "fleet_dropped") == [({"fleet": "ours"}, 1)]
    metrics.note_fleets({}, before.fleets)
    assert figures(metrics, "fleet_dropped") == []

    settings = Settings(webhook={"url": "http://127.0.0.1", "objects": ["simaaaa 2", "Luch"], "owners": ["China"]})
    receiver = SimpleNamespace(name="webhook", settings=settings.webhook, is_failing=False, sent_count=0)
    with metrics.receivers.showing([receiver]):
        unmatched = {labels["entry"] for labels, _ in figures(metrics, "receiver_unmatched")}
    assert unmatched == {"object Luch", "owner China"}
