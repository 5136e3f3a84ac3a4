"""One process's metrics. Counters count only what this process owns, so they add up over workers."""

import time
from collections import Counter as Tally
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from typing import TYPE_CHECKING, get_args

import numpy as np
from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    disable_created_metrics,
)

from monitor.catalog.records import ELEMENTS, REJECTIONS, Admission
from monitor.output import Output
from schemas.elsets import ElementSets
from schemas.messages.common import Mode, Severity
from schemas.times import US_PER_SECOND
from stream import __version__
from stream.alerts.filters import type_of
from stream.metrics.state import StateGauges
from stream.metrics.warnings import WarningGauges

if TYPE_CHECKING:
    from monitor.engine import Monitor
    from stream.alerts.webhook import Webhook

STAGES = ("validate", "process", "send", "store", "checkpoint")
STAGE_BUCKETS_S = (0.001, 0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60)
INVALID = "invalid"  # a record that no reader could make a set of


class Metrics:
    def __init__(self, role: str, public_url: str | None = None) -> None:
        """`role` is the command: run, demo, replay, worker, poller or view."""
        disable_created_metrics()
        self.registry = registry = CollectorRegistry()
        self.not_ready: str | None = "starting"  # why /readyz fails; None when it passes
        self.public_url = public_url  # starts the links to the page
        self._state = StateGauges()
        self._warnings = WarningGauges()
        registry.register(self._state)
        registry.register(self._warnings)
        ProcessCollector(registry=registry)

        def counter(name: str, text: str, *labels: str) -> Counter:
            return Counter(f"orbwatch_{name}", text, labels, registry=registry)

        def gauge(name: str, text: str, *labels: str) -> Gauge:
            return Gauge(f"orbwatch_{name}", text, labels, registry=registry)

        gauge("info", "1, with the command and the release.", "role", "version").labels(role, __version__).set(1)
        gauge("ready", "1 when the process is ready.").set_function(lambda: self.not_ready is None)
        self._read = counter("sets_read", "Element sets that reached the monitor, by what became of them.", "outcome")
        self._rejected = counter("sets_rejected", "Records refused, each a dead letter.", "reason")
        self._scored = counter("sets_scored", "Sets scored by their object's Anchor AE.")
        self._anomalous = counter("sets_anomalous", "Scored sets with at least one anomalous element.")
        self._elements = counter("elements_anomalous", "Scored sets in which this element was anomalous.", "element")
        self._events = counter("events", "Event messages sent.", "type", "severity", "mode")
        self._stages = Histogram(
            "orbwatch_stage_seconds", "Time taken by a stage.", ["stage"], buckets=STAGE_BUCKETS_S, registry=registry
        )
        self._set_age = gauge("set_age_seconds", "Median age, on arrival, of the sets last admitted.")
        self._checkpoint = gauge("checkpoint_timestamp_seconds", "When this process last saved its state; 0 if never.")
        self.checkpoint_failures = counter("checkpoint_failures", "Checkpoints that could not be written.")
        self.lag_seconds = gauge("lag_seconds", "How long the oldest unprocessed input has waited; 0 when none waits.")

        # A series must exist at 0 before it grows, or `increase` misses the first step.
        self._by_admission = [
            (self._rejected if outcome in REJECTIONS else self._read).labels(outcome.name.lower())
            for outcome in Admission
        ]
        self._rejected.labels(INVALID)
        for element in ELEMENTS:
            self._elements.labels(element)
        for stage in STAGES:
            self._stages.labels(stage)
        for labels in product(("object", "pair", "rate"), get_args(Severity), get_args(Mode)):
            self._events.labels(*labels)

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self._stages.labels(name).observe(time.perf_counter() - start)

    @contextmanager
    def lagging(self) -> Iterator[None]:
        """For a driver with no queue, the lag is how long the input at hand has taken so far."""
        start = time.monotonic()
        self.lag_seconds.set_function(lambda: time.monotonic() - start)
        try:
            yield
        finally:
            self.lag_seconds.set_function(lambda: 0)

    def watch_webhook(self, webhook: "Webhook") -> None:
        failing = Gauge("orbwatch_webhook_failing", "1 if the last post to the webhook failed.", registry=self.registry)
        failing.set_function(lambda: webhook.is_failing)

    def count_output(self, sets: ElementSets, output: Output, with_untracked: bool = True) -> None:
        """Sets of objects that are not tracked have no shard: exactly one worker must count `with_untracked`."""
        outcomes = output.outcomes
        mine = outcomes["owned"] | (with_untracked & (outcomes["row"] < 0))
        by_admission = np.bincount(outcomes["admission"][mine], minlength=len(Admission))
        for counter, count in zip(self._by_admission, by_admission.tolist(), strict=True):
            counter.inc(count)
        verdicts = outcomes["anomalous"][mine & outcomes["scored"]]
        self._scored.inc(len(verdicts))
        self._anomalous.inc(int(np.count_nonzero(verdicts)))
        for bit, element in enumerate(ELEMENTS):
            self._elements.labels(element).inc(int(np.count_nonzero(verdicts & (1 << bit))))
        messages = [event.message for event in output.events]
        self._warnings.note_sent(messages)
        for labels, count in Tally((type_of(m), m["data"]["severity"], m["data"]["mode"]) for m in messages).items():
            self._events.labels(*labels).inc(count)
        ages_us = (sets["known_us"] - sets["epoch_us"])[outcomes["admission"] <= Admission.REISSUED]
        if len(ages_us):
            self._set_age.set(float(np.median(ages_us)) / US_PER_SECOND)

    def count_invalid(self, records: int = 1) -> None:
        self._rejected.labels(INVALID).inc(records)

    def note_checkpoint(self) -> None:
        self._checkpoint.set_to_current_time()

    def show_state(self, monitor: "Monitor", history_mode: Mode = "replay") -> None:
        """Copy the gauges from the monitor. Not while catching up, or closed warnings would fire again."""
        mode: Mode = "live" if monitor.is_live else history_mode
        self._warnings.show(monitor.open_alerts(), mode, self.public_url or "")
        self._state.copy_from(monitor, mode, self.public_url or "")

    def hide_state(self) -> None:
        """For a worker that has given up its shards."""
        self._state.clear()
        self._warnings.clear()
