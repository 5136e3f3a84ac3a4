"""Each feed's state, for people and for Prometheus."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from schemas.errors import UserError
from schemas.times import US_PER_SECOND
from stream.feeds.feed import FOLDER, PROVIDERS, FileCounts
from stream.feeds.ledger import FeedRecord, Ledger, read_provider, write_resumed

State = Literal["new", "ok", "failing", "stale", "stopped"]


@dataclass(frozen=True, slots=True)
class FeedStatus:
    name: str
    record: FeedRecord
    files: FileCounts = field(default_factory=FileCounts)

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
        self.rejected: Counter[tuple[str, str]] = Counter()  # by feed and cause

    def collect(self) -> Iterator[Metric]:
        def gauge(name: str, text: str) -> GaugeMetricFamily:
            return GaugeMetricFamily(f"orbwatch_feed_{name}", text, labels=["feed"])

        stopped = gauge("stopped", "1 if the feed is stopped until `orbwatch feeds --resume`.")
        stale = gauge("stale", "1 if the feed has had no successful poll for too long.")
        success = gauge("last_success_timestamp_seconds", "When the feed last had a successful poll; 0 if never.")
        failing = gauge("failing", "1 if the feed's last poll failed.")
        epoch_age = gauge("epoch_age_seconds", "The age of the median epoch of the feed's freshest reply or file.")
        snapshot = gauge("snapshot_sets", "Sets in the last reply of a feed that sends all its objects each time.")
        waiting = gauge("files_waiting", "Files and folders that have been unfinished or unreadable for an hour.")
        refused = {}
        for name, status in list(self.statuses.items()):
            record = status.record
            stopped.add_metric([name], record.stopped_us is not None)
            stale.add_metric([name], status.is_stale(self._clock()))
            success.add_metric([name], (record.succeeded_us or 0) / US_PER_SECOND)
            failing.add_metric([name], record.error is not None)
            if record.holds_sets:
                age_us = self._clock() - (record.epoch_us or record.watched_since_us)
                epoch_age.add_metric([name], age_us / US_PER_SECOND)
            if record.snapshot_sets is not None:
                snapshot.add_metric([name], record.snapshot_sets)
            if name == FOLDER:
                waiting.add_metric([name], status.files.waiting)
                refused[name,] = status.files.refused
        yield from (stopped, stale, success, failing, epoch_age, snapshot, waiting)
        yield _counter("polls", "Polls, by how they ended.", ["feed", "result"], self.polls)
        yield _counter("rejected", "Records of a feed that were not used, by cause.", ["feed", "cause"], self.rejected)
        yield _counter("files_refused", "Files that gave no set, or were not read to their end.", ["feed"], refused)


def _counter(name: str, text: str, labels: list[str], counts: Mapping[Any, int]) -> Metric:
    family = CounterMetricFamily(f"orbwatch_feed_{name}", text, labels=labels)
    for values, count in list(counts.items()):
        family.add_metric(values, count)
    return family
