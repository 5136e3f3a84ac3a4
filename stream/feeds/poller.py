"""Polls each feed when its provider's rules allow. A request is in the ledger before it is sent."""

import logging
import random
import threading
import time
from collections.abc import Callable
from typing import Self

import numpy as np

from schemas.errors import UserError
from schemas.settings.feeds import FeedSettings
from schemas.times import US_PER_SECOND, datetime_from_us
from stream.feeds.configured import configured_feeds
from stream.feeds.feed import FOLDER, MINUTE_US, PROVIDERS, Delivery, Feed, PollFailed, Response
from stream.feeds.ledger import FeedRecord, Ledger, ProviderRecord, read_provider, write_provider
from stream.feeds.status import FeedMetrics, FeedStatus
from stream.files.shared_numbers import SharedNumbers
from stream.process.clock import now_us

log = logging.getLogger(__name__)

RETRY_US = 2 * MINUTE_US
LONGEST_WAIT_ONCE_US = 10 * MINUTE_US
TICK_S, FOLDER_TICK_S = 10.0, 1.0
REFUSALS_TO_STOP = 3
LOGGED_REJECTIONS = 5
WITHOUT_A_PROVIDER = "With no provider, `orbwatch demo` shows a simulated catalog and `orbwatch replay` reads files."


class Poller:
    """Blocking, and for one thread. What `deliver` or the ledger raises is passed on, and leaves the poll undone."""

    def __init__(
        self,
        settings: FeedSettings,
        ledger: Ledger,
        deliver: Callable[[Delivery], None],  # returns only when the delivery is durable
        clock: Callable[[], int] = now_us,
        chance: random.Random | None = None,
    ) -> None:
        self._ledger, self._deliver, self._clock = ledger, deliver, clock
        self._feeds = configured_feeds(settings, ledger, chance or random.Random())
        self._retry_us: dict[str, int] = {}  # by provider; a failure to connect uses up no limit, so it is not stored
        self._logged_states: dict[str, tuple[str, str | None]] = {}
        self.metrics = FeedMetrics(clock)
        for provider in PROVIDERS:
            self._register(provider)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for feed in self._feeds:
            feed.close()

    def run(self, stop: threading.Event) -> None:
        tick_s = FOLDER_TICK_S if any(feed.provider == FOLDER for feed in self._feeds) else TICK_S
        while not stop.is_set():
            self.poll(stop)
            stop.wait(tick_s)

    def poll(self, stop: threading.Event | None = None) -> None:
        """Polls every feed that is due."""
        self._poll_due(stop)
        self._log_changes()

    def poll_once(self, sleep: Callable[[float], object] = time.sleep) -> None:
        """Also waits for a feed that is nearly due. Raises UserError if every feed of sets is stopped or failing."""
        start_us, polled = self._clock(), self._poll_due()
        feeds = [feed for feed in self._feeds if feed.holds_sets]
        for feed in feeds:
            if feed not in polled or feed.provider == FOLDER:
                self._wait_if_nearly_due(feed, sleep)
        faults = [self.metrics.statuses[feed.name] for feed in feeds if self.metrics.statuses[feed.name].record.error]
        if faults and not any(self._is_working(feed, start_us) for feed in feeds):
            raise UserError(f"No live data. {self._trouble(faults[0])}\n{WITHOUT_A_PROVIDER}")
        self._log_changes()

    def _is_working(self, feed: Feed, since_us: int) -> bool:
        record = self.metrics.statuses[feed.name].record
        if record.error or record.succeeded_us is None:
            return False
        return record.succeeded_us >= since_us or feed.provider not in self._retry_us

    def _wait_if_nearly_due(self, feed: Feed, sleep: Callable[[float], object]) -> None:
        """For a file that is still settling, or the end of a provider's busy minutes."""
        provider = self._read(feed.provider)
        next_us, record = self._next_poll_us(feed, provider), feed.record_in(provider)
        if next_us is None or feed.provider in self._retry_us:
            return
        if record.earliest_next_us <= self._clock() and next_us - self._clock() <= LONGEST_WAIT_ONCE_US:
            log.info("Feed %s: waiting until %s", feed.name, _clock_time(next_us))
            sleep(max(next_us - self._clock(), 0) / US_PER_SECOND + 0.01)
            self._poll_due()
        elif feed.provider != FOLDER and not record.error:
            log.info("Feed %s: its provider allows the next request at %s", feed.name, _clock_time(next_us))

    def _register(self, name: str) -> None:
        provider = self._read(name)
        before = provider.model_copy(deep=True)
        feeds = {feed.name: feed for feed in self._feeds if feed.provider == name}
        for feed in feeds.values():
            record = provider.feeds.setdefault(feed.name, FeedRecord(watched_since_us=self._clock()))
            record.stale_after_us, record.holds_sets = feed.stale_after_us, feed.holds_sets
        for feed_name, record in provider.feeds.items():
            record.is_configured = feed_name in feeds
        if provider != before:
            write_provider(self._ledger, name, provider)
        self._show(provider)

    def _read(self, name: str) -> ProviderRecord:
        provider = read_provider(self._ledger, name)
        times_us = [record.requested_us or 0 for record in provider.feeds.values()]
        ahead_us = max(times_us, default=0) - self._clock()
        watched_us = max((record.watched_since_us for record in provider.feeds.values()), default=0)
        if max(ahead_us, watched_us - self._clock()) > MINUTE_US:
            _set_back(provider, max(ahead_us, 0), self._clock())
            write_provider(self._ledger, name, provider)
        if self._retry_us.get(name, 0) > self._clock() + RETRY_US:
            del self._retry_us[name]
        return provider

    def _show(self, provider: ProviderRecord) -> None:
        for feed in self._feeds:
            if feed.name in provider.feeds:
                self.metrics.statuses[feed.name] = FeedStatus(
                    feed.name, feed.record_in(provider).model_copy(), feed.files
                )
                self.metrics.polls[feed.name, "ok"] += 0

    def _next_poll_us(self, feed: Feed, provider: ProviderRecord) -> int | None:
        if feed.record_in(provider).stopped_us is not None:
            return None
        return max(feed.next_poll_us(provider, self._clock()), self._retry_us.get(feed.provider, 0))

    def _poll_due(self, stop: threading.Event | None = None) -> list[Feed]:
        polled = []
        # The longest wait goes first, so that a feed that always fails cannot hold up the others.
        for feed in sorted(self._feeds, key=lambda feed: self.metrics.statuses[feed.name].record.requested_us or 0):
            provider = self._read(feed.provider)
            next_us = self._next_poll_us(feed, provider)
            if next_us is not None and next_us <= self._clock() and not (stop and stop.is_set()):
                self._poll_feed(feed, provider)
                polled.append(feed)
            self._show(provider)
        return polled

    def _poll_feed(self, feed: Feed, provider: ProviderRecord) -> None:
        record, start_us = feed.record_in(provider), self._clock()
        unused = record.requested_us, record.earliest_next_us, list(provider.downloads)
        record.requested_us, record.notice = start_us, None
        feed.reserve(provider, start_us)
        write_provider(self._ledger, feed.provider, provider)
        self._retry_us.pop(feed.provider, None)
        try:
            for delivery in feed.fetch(provider, start_us):
                self._pass_on(feed, record, delivery)
        except PollFailed as failure:
            self.metrics.polls[feed.name, failure.result] += 1
            if failure.response == Response.UNCHANGED:
                log.info("Feed %s has nothing new until its provider's next update: %s", feed.name, failure)
            _note_failure(provider, record, failure, self._clock())
            if failure.response in (Response.RETRY, Response.STOP_UNSENT):
                record.requested_us, record.earliest_next_us, provider.downloads = unused
            if failure.response == Response.RETRY:
                self._retry_us[feed.provider] = self._clock() + RETRY_US
        else:
            self.metrics.polls[feed.name, "ok"] += 1
            record.succeeded_us, record.error, record.refusals, provider.refusals = self._clock(), None, 0, 0
        write_provider(self._ledger, feed.provider, provider)

    def _pass_on(self, feed: Feed, record: FeedRecord, delivery: Delivery) -> None:
        delivery.sets["known_us"] = self._clock()
        self._deliver(delivery)
        if len(delivery.sets):
            epoch_us = max(record.epoch_us or 0, int(np.median(delivery.sets["epoch_us"])))
            record.epoch_us = min(epoch_us, self._clock())
        if feed.gives_snapshots:
            record.snapshot_sets = len(delivery.sets)
        shared_numbers = SharedNumbers()
        shared_numbers.see(delivery.sets)
        shared_numbers.report()
        self.metrics.rejected.update((feed.name, rejection.cause) for rejection in delivery.rejections)
        if unused_count := shared_numbers.unused_counts.total():
            self.metrics.rejected[feed.name, "shared_number"] += unused_count
        for rejection in delivery.rejections[:LOGGED_REJECTIONS]:
            log.warning("Rejected: %s", rejection.describe(delivery.source))
        counts = {
            "sets": len(delivery.sets),
            "rejected": len(delivery.rejections),
            "satcat_rows": 0 if delivery.satcat is None else len(delivery.satcat),
        }
        log.info("Received from %s", delivery.source, extra={name: count for name, count in counts.items() if count})

    def _log_changes(self) -> None:
        for status in self.metrics.statuses.values():
            state = status.state(self._clock())
            before = self._logged_states.get(status.name, ("new", None))
            self._logged_states[status.name] = (state, status.record.error)
            if before == (state, status.record.error) or state == "new":
                continue
            if state != "ok":
                log.log(logging.ERROR if state == "stopped" else logging.WARNING, "%s", self._trouble(status))
            elif before[0] != "new":
                log.info("Feed %s is working again", status.name)

    def _trouble(self, status: FeedStatus) -> str:
        record, state = status.record, status.state(self._clock())
        said = f"Feed {status.name} is {state}"
        if state == "stale":
            said += f" (no data since {_clock_time(record.succeeded_us or record.watched_since_us)})"
        said += f": {record.error or record.notice}." if record.error or record.notice else "."
        if state == "stopped":
            stops_us = [other.record.stopped_us for other in self.metrics.statuses.values()]
            is_alone = stops_us.count(record.stopped_us) == 1
            return f"{said} When that is put right, run `orbwatch feeds --resume {status.name if is_alone else 'all'}`."
        feed = next(feed for feed in self._feeds if feed.name == status.name)
        if feed.provider == FOLDER or feed.provider in self._retry_us:
            return said
        next_us = feed.next_poll_us(self._read(feed.provider), self._clock())
        return f"{said} Its provider allows the next request at {_clock_time(next_us)}."


def _note_failure(provider: ProviderRecord, record: FeedRecord, failure: PollFailed, time_us: int) -> None:
    if failure.response == Response.UNCHANGED:
        record.error, record.notice = None, str(failure)
        return
    record.error = str(failure)
    if failure.response == Response.RETRY:
        return
    is_refusal = failure.response == Response.COUNT_REFUSAL
    record.refusals = record.refusals + 1 if is_refusal else 0
    provider.refusals = provider.refusals + 1 if is_refusal else 0
    if is_refusal or failure.response == Response.WAIT:
        provider.failed_us = time_us
    stopped = []
    if failure.response in (Response.STOP_PROVIDER, Response.STOP_UNSENT) or provider.refusals >= REFUSALS_TO_STOP:
        stopped = [other for other in provider.feeds.values() if other.is_configured and other.stopped_us is None]
    elif failure.response == Response.STOP_FEED or record.refusals >= REFUSALS_TO_STOP:
        stopped = [record]
    for one in stopped:
        one.stopped_us, one.error = time_us, record.error


def _set_back(provider: ProviderRecord, by_us: int, now_us: int) -> None:
    """The clock was set back. Taking the last request as made just now keeps every limit, and ends the wait in time."""
    provider.failed_us = provider.failed_us and provider.failed_us - by_us
    provider.downloads = [(time_us - by_us, byte_count) for time_us, byte_count in provider.downloads]
    for record in provider.feeds.values():
        record.requested_us = record.requested_us and record.requested_us - by_us
        record.succeeded_us = record.succeeded_us and record.succeeded_us - by_us
        record.earliest_next_us = record.earliest_next_us and record.earliest_next_us - by_us
        record.watched_since_us = min(record.watched_since_us, now_us)
        record.cursor_us = record.epoch_us = None  # either could lie ahead


def _clock_time(time_us: int) -> str:
    return f"{datetime_from_us(time_us):%Y-%m-%d %H:%M:%S} UTC"
