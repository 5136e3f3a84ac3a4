"""Gauges that are a function of the monitor's state, and so are the same after a restart or on another worker."""

from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from monitor.shards import SHARD_COUNT
from schemas.messages.common import Mode
from stream.alerts.links import RATES_PATH, event_link
from stream.metrics.families import gauge
from stream.metrics.readiness import Readiness

if TYPE_CHECKING:
    from monitor.engine import Monitor
    from monitor.rates.rates import Verdict


class StateGauges(Collector):
    """Holds a copy, so that a scrape never touches a monitor that is at work."""

    def __init__(self, readiness: Readiness) -> None:
        self._readiness = readiness
        self._copy: tuple[list[GaugeMetricFamily], frozenset[int]] | None = None

    def copy_from(self, monitor: "Monitor", mode: Mode, public_url: str, providers: str) -> None:
        verdicts = [] if monitor.stream_time_us is None else monitor.rate_verdicts()
        families = [
            gauge("objects", "Objects tracked. Every worker tracks them all.", (), [((), monitor.object_count)]),
            gauge("live", "1 once the state has taken live data.", (), [((), monitor.is_live)]),
            *_rate_gauges(verdicts, mode, public_url, providers),
        ]
        self._copy = families, monitor.shards.owned

    def clear(self) -> None:
        self._copy = None

    def collect(self) -> Iterator[GaugeMetricFamily]:
        if (copy := self._copy) is None:
            return
        families, owned = copy
        yield from families
        is_ready = self._readiness.reason is None
        shards = [((str(shard),), is_ready and shard in owned) for shard in range(SHARD_COUNT)]
        yield gauge("shard_owned", "1 if this process works for the shard, and is ready.", ("shard",), shards)


def _rate_gauges(verdicts: list["Verdict"], mode: Mode, public_url: str, providers: str) -> Iterator[GaugeMetricFamily]:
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
        ("dimension", "group", "mode", "link", "kind", "measure", "providers"),
        [
            (
                (
                    one.dimension,
                    one.group,
                    mode,
                    link(one),
                    one.kind,
                    one.measure,
                    providers,
                ),
                one.is_warning,
            )
            for one in verdicts
        ],
    )
    yield by_group("rate_objects", "Objects in the group.", lambda one: one.objects)
    yield by_measure("rate_recent_ratio", "Anomalous share of the last week's object-days.", lambda one: one.rates)
    yield by_measure("rate_baseline_ratio", "The share that the baseline predicts.", lambda one: one.baseline_rates)
    yield by_group("rate_sets_recent_ratio", "Anomalous share of the last week's sets.", lambda one: one.set_rate)
    yield by_group("rate_sets_baseline_ratio", "That share in the baseline.", lambda one: one.baseline_set_rate)
