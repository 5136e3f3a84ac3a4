"""Gauges that are a function of the monitor's state, and so are the same after a restart or on another worker."""

import time
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from monitor.shards import SHARD_COUNT
from schemas.messages.common import Mode
from schemas.times import US_PER_SECOND
from stream.alerts.links import RATES_PATH, event_link
from stream.metrics.families import gauge

if TYPE_CHECKING:
    from monitor.engine import Monitor
    from monitor.rates.rates import Verdict


class StateGauges(Collector):
    """Holds a copy, so that a scrape never touches a monitor that is at work."""

    def __init__(self) -> None:
        self._copy: tuple[list[GaugeMetricFamily], float | None] = [], None

    def copy_from(self, monitor: "Monitor", mode: Mode, public_url: str) -> None:
        time_s = None if monitor.stream_time_us is None else monitor.stream_time_us / US_PER_SECOND
        families = [
            gauge("objects", "Objects tracked. Every worker tracks them all.", (), [((), monitor.object_count)]),
            gauge("live", "1 once the state has taken live data.", (), [((), monitor.is_live)]),
            gauge(
                "shard_owned",
                "1 if this process works for the shard.",
                ("shard",),
                [((str(shard),), shard in monitor.shards.owned) for shard in range(SHARD_COUNT)],
            ),
            gauge(
                "stream_timestamp_seconds",
                "Stream time: when the newest admitted set became known.",
                (),
                [] if time_s is None else [((), time_s)],
            ),
            *_rate_gauges([] if time_s is None else monitor.rate_verdicts(), mode, public_url),
        ]
        self._copy = families, time_s if monitor.is_live else None

    def clear(self) -> None:
        self._copy = [], None

    def collect(self) -> Iterator[GaugeMetricFamily]:
        families, live_time_s = self._copy
        yield from families
        if live_time_s is not None:
            age_s = time.time() - live_time_s
            yield gauge("data_age_seconds", "Time since a new set last came. Only when live.", (), [((), age_s)])


def _rate_gauges(verdicts: list["Verdict"], mode: Mode, public_url: str) -> Iterator[GaugeMetricFamily]:
    def by_group(name: str, text: str, value: Callable[["Verdict"], float | None]) -> GaugeMetricFamily:
        samples = [((one.dimension, one.group), found) for one in verdicts if (found := value(one)) is not None]
        return gauge(name, text, ("dimension", "group"), samples)

    def by_measure(name: str, text: str, rates: Callable[["Verdict"], Mapping[Any, float] | None]) -> GaugeMetricFamily:
        samples = [
            ((one.dimension, one.group, measure), rate)
            for one in verdicts
            for measure, rate in (rates(one) or {}).items()
        ]
        return gauge(name, text, ("dimension", "group", "measure"), samples)

    def link(verdict: "Verdict") -> str:
        return event_link(public_url, verdict.event_id) if verdict.event_id else public_url.rstrip("/") + RATES_PATH

    yield gauge(
        "rate_warning",
        "The verdict: 1 while the group has an open rate warning.",
        ("dimension", "group", "mode", "link"),
        [((one.dimension, one.group, mode, link(one)), one.is_warning) for one in verdicts],
    )
    yield by_group("rate_objects", "Objects in the group.", lambda one: one.objects)
    yield by_measure("rate_recent_ratio", "Anomalous share of the last week's object-days.", lambda one: one.rates)
    yield by_measure("rate_baseline_ratio", "The share that the baseline predicts.", lambda one: one.baseline_rates)
    yield by_group("rate_sets_recent_ratio", "Anomalous share of the last week's sets.", lambda one: one.set_rate)
    yield by_group("rate_sets_baseline_ratio", "That share in the baseline.", lambda one: one.baseline_set_rate)
