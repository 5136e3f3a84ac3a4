import time
from collections import Counter

import numpy as np
from prometheus_client import generate_latest

from monitor.catalog.records import OUTCOME
from monitor.engine import Monitor
from monitor.output import Event, Output
from monitor.shards import SHARD_COUNT, Shards
from schemas.elsets import ELSET
from schemas.settings.detection import DetectionSettings
from stream.metrics import warnings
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
        return monitor, output, values(metrics)

    monitor, output, whole = measured(Shards())
    thirds = [measured(Shards(frozenset(range(first, SHARD_COUNT, 3))))[2] for first in range(3)]
    assert sum(thirds, Counter()) == +whole
    assert whole["orbwatch_sets_rejected_total", "too_many_objects"] > 0
    assert whole["orbwatch_sets_scored_total",] == np.count_nonzero(output.outcomes["scored"])
    assert sum(count for key, count in whole.items() if key[0].startswith("orbwatch_sets_re")) == len(sets)

    restarted = Metrics("worker")
    restarted.show_state(Monitor.restore(monitor.snapshot(), settings, weights))
    gauges = {key: value for key, value in whole.items() if not key[0].endswith("_total")}
    assert any(key[0] == "orbwatch_rate_baseline_ratio" for key in gauges)
    assert gauges.items() <= values(restarted).items()


def message(number, severity="warning", state="opened"):
    data = {"event_id": str(number), "kind": "k", "severity": severity, "state": state, "mode": "live", "fleets": []}
    objects = [{"norad_id": number, "name": 'A"} 1\n\x1b'}]
    return {"type": "orbwatch.pair.v1", "subject": "s", "time": f"{number:04}", "data": {**data, "objects": objects}}


def test_a_warning_that_closes_at_once_is_listed_for_a_while_unless_retracted(monkeypatch):
    metrics = Metrics("run")
    sent = [message(1), message(1, state="closed"), message(2), message(2, state="retracted"), message(3, "info")]
    metrics.count_output(np.zeros(0, ELSET), Output(np.zeros(0, OUTCOME), [Event(one, True) for one in sent]))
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
