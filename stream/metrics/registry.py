"""One process's metrics. Counters count only what this process owns, so they add up over workers."""

import time
from collections import Counter as Tally
from collections.abc import Iterator, Mapping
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
from schemas.elsets import PROVIDER_NAMES, ElementSets
from schemas.messages.common import Mode, Severity
from schemas.messages.tags import short_type
from schemas.settings.fleets import Fleet
from schemas.times import US_PER_SECOND
from stream import __version__
from stream.metrics.fleets import FleetGauges
from stream.metrics.freshness import FreshnessGauges
from stream.metrics.readiness import Readiness
from stream.metrics.receivers import ReceiverGauges
from stream.metrics.state import StateGauges
from stream.metrics.warnings import WarningGauges

if TYPE_CHECKING:
    from monitor.engine import Monitor

STAGES = ("validate", "process", "send", "store", "checkpoint")
STAGE_BUCKETS_S = (0.001, 0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60)
INVALID = "invalid"  # a record that no reader could make a set of
LOSSES = ("expired", "topic_replaced")


class Metrics:
    def __init__(self, role: str, public_url: str | None = None) -> None:
        """`role` is the command: run, demo, replay, worker, poller or view."""
        disable_created_metrics()
        self.registry = registry = CollectorRegistry()
        self.public_url = public_url  # starts the links to the page
        self._readiness = Readiness()
        self.faults = self._readiness.faults
        self.receivers = ReceiverGauges()
        self._state, self._warnings = StateGauges(self._readiness), WarningGauges()
        self._freshness, self._fleets = FreshnessGauges(), FleetGauges()
        for collector in (self._readiness, self._state, self._warnings, self._freshness, self._fleets, self.receivers):
            registry.register(collector)
        ProcessCollector(registry=registry)

        def counter(name: str, text: str, *labels: str) -> Counter:
            return Counter(f"orbwatch_{name}", text, labels, registry=registry)

        def gauge(name: str, text: str, *labels: str) -> Gauge:
            return Gauge(f"orbwatch_{name}", text, labels, registry=registry)

        gauge("info", "1, with the command and the release.", "role", "version").labels(role, __version__).set(1)
        self._read = counter("sets_read", "Element sets that reached the monitor, by what became of them.", "outcome")
        self._rejected = counter("sets_rejected", "Records refused, each a dead letter.", "reason")
        self._lost = counter("input_lost", "Input messages that were gone before they were read.", "reason")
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
        self.broker_clock_skew_seconds = gauge("broker_clock_skew_seconds", "The broker's clock less this process's.")

        # A series must exist at 0 before it grows, or `increase` misses the first step.
        self._by_admission = [
            (self._rejected if outcome in REJECTIONS else self._read).labels(outcome.name.lower())
            for outcome in Admission
        ]
        self._rejected.labels(INVALID)
        for reason in LOSSES:
            self._lost.labels(reason)
        for element in ELEMENTS:
            self._elements.labels(element)
        for stage in STAGES:
            self._stages.labels(stage)
        for labels in product(("object", "pair", "rate"), get_args(Severity), get_args(Mode)):
            self._events.labels(*labels)

    @property
    def not_ready(self) -> str | None:
        """Why /readyz fails; None when it passes. A reason becomes a label, so it is a fixed text."""
        return self._readiness.reason

    @not_ready.setter
    def not_ready(self, reason: str | None) -> None:
        self._readiness.phase = reason

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        with self._readiness.working(name):
            yield
        self._stages.labels(name).observe(time.perf_counter() - start)

    @contextmanager
    def lagging(self) -> Iterator[None]:
        """For a driver with no queue, the lag is how long the input at hand has taken so far."""
        start = time.monotonic()
        self.lag_seconds.set_function(lambda: time.monotonic() - start)
        try:
            with self._readiness.working("an arrival"):
                yield
        finally:
            self.lag_seconds.set_function(lambda: 0)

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
        self._warnings.note_sent(output.events)
        for labels, count in Tally((short_type(e.type), e.severity, e.mode) for e in output.events).items():
            self._events.labels(*labels).inc(count)
        ages_us = (sets["known_us"] - sets["epoch_us"])[outcomes["admission"] <= Admission.REISSUED]
        if len(ages_us):
            self._set_age.set(float(np.median(ages_us)) / US_PER_SECOND)

    def count_invalid(self, records: int = 1) -> None:
        self._rejected.labels(INVALID).inc(records)

    def count_lost(self, messages: int, reason: str) -> None:
        self._lost.labels(reason).inc(messages)

    def note_fleets(self, before: Mapping[str, Fleet], after: Mapping[str, Fleet]) -> None:
        """Call this when the settings change."""
        self._fleets.note_change(before, after)

    def note_drill(self, drill_id: str) -> None:
        self._fleets.note_drill(drill_id)

    def note_checkpoint(self) -> None:
        self._checkpoint.set_to_current_time()

    def show_state(self, monitor: "Monitor", history_mode: Mode = "replay") -> None:
        """Copy the gauges from the monitor. Not while catching up, or closed warnings would fire again."""
        mode: Mode = "live" if monitor.is_live else history_mode
        rows = monitor.tracks.rows_in_use()
        entries = monitor.directory.entries[rows]
        # Of all objects, as a label that changed with an object's newest set would send its alert again.
        providers = ", ".join(PROVIDER_NAMES[each] for each in np.unique(monitor.tracks.latest["provider"][rows]))
        self._warnings.show(monitor.open_alerts(), mode, self.public_url or "", providers)
        self._state.copy_from(monitor, mode, self.public_url or "", providers)
        self._freshness.copy_from(monitor)
        self._fleets.copy_from(monitor, entries)
        self.receivers.note_objects(monitor.tracks.objects["norad_id"][rows], entries)

    def hide_state(self) -> None:
        """For a worker that has given up its shards."""
        for gauges in (self._state, self._warnings, self._freshness, self._fleets):
            gauges.clear()
