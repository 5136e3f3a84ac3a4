"""Each feed's state, for people and for Prometheus."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from schemas.errors import UserError
from schemas.times import US_PER_SECOND
from stream.feeds.feed import PROVIDERS
from stream.feeds.ledger import FeedRecord, Ledger, read_provider, write_resumed

State = Literal["new", "ok", "failing", "stale", "stopped"]


@dataclass(frozen=True, slots=True)
class FeedStatus:
    name: str
    record: FeedRecord

    def is_stale(self, now_us: int) -> bool:
        return now_us - (self.record.succeeded_us or self.record.watched_since_us) > self.record.stale_after_us

    def state(self, now_us: int) -> State:
        if self.record.stopped_us is not None:
            return "stopped"
        if self.is_stale(now_us):
            return "stale"
        return "failing" if self.record.error else "ok" if self.record.succeeded_us else "new"


def feed_statuses(ledger: Ledger) -> list[FeedStatus]:
    """Of the feeds that the poller had when it last started."""
    records = [item for provider in PROVIDERS for item in read_provider(ledger, provider).feeds.items()]
    return [FeedStatus(name, record) for name, record in records if record.is_configured]


def resume(ledger: Ledger, names: Sequence[str]) -> list[str]:
    """Lifts the stops of these feeds, or of `all`, and returns those lifted. The providers' limits still apply."""
    records = {status.name: status.record for status in feed_statuses(ledger)}
    names = [name.lower() for name in names]
    if unknown := [name for name in names if name not in (*records, "all")]:
        raise UserError(f"There is no feed {unknown[0]!r}. Choose from: {', '.join([*records, 'all'])}.")
    stops = {
        name: record.stopped_us
        for name, record in records.items()
        if record.stopped_us is not None and (name in names or "all" in names)
    }
    if stops:
        write_resumed(ledger, stops)
    return list(stops)


class FeedMetrics(Collector):
    """Reads no ledger, so that a scrape is safe from any thread, and shows staleness even if the poller hangs."""

    def __init__(self, clock: Callable[[], int]) -> None:
        self._clock = clock
        self.statuses: dict[str, FeedStatus] = {}
        self.polls: Counter[tuple[str, str]] = Counter()

    def collect(self) -> Iterator[Metric]:
        def gauge(name: str, text: str) -> GaugeMetricFamily:
            return GaugeMetricFamily(f"orbwatch_feed_{name}", text, labels=["feed"])

        stopped = gauge("stopped", "1 if the feed is stopped until `orbwatch feeds --resume`.")
        stale = gauge("stale", "1 if the feed has had no successful poll for too long.")
        success = gauge("last_success_timestamp_seconds", "When the feed last had a successful poll; 0 if never.")
        for status in list(self.statuses.values()):
            stopped.add_metric([status.name], status.record.stopped_us is not None)
            stale.add_metric([status.name], status.is_stale(self._clock()))
            success.add_metric([status.name], (status.record.succeeded_us or 0) / US_PER_SECOND)
        polls = CounterMetricFamily("orbwatch_feed_polls", "Polls, by how they ended.", labels=["feed", "result"])
        for labels, count in list(self.polls.items()):
            polls.add_metric(labels, count)
        yield from (stopped, stale, success, polls)
