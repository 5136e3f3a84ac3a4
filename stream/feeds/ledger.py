"""What the poller remembers across restarts, and the store that its driver lends it."""

from typing import Any, Protocol

from pydantic import BaseModel

from schemas.errors import UserError

LEDGER_VERSION = 1


class Ledger(Protocol):
    def get(self, key: str) -> dict[str, Any] | None:
        """The newest value, also one that another process put."""

    def put(self, key: str, value: dict[str, Any]) -> None:
        """Returns only when the value is durable."""


class FeedRecord(BaseModel):
    """Times are microseconds since 1970."""

    watched_since_us: int
    stale_after_us: int = 0
    holds_sets: bool = True
    is_configured: bool = True
    requested_us: int | None = None  # stored before the request is sent
    earliest_next_us: int = 0  # likewise
    succeeded_us: int | None = None
    error: str | None = None  # of the last poll
    notice: str | None = None  # what the provider said in place of new data
    stopped_us: int | None = None
    refusals: int = 0  # 403s in a row
    cursor_us: int | None = None  # the provider has nothing new from before this time
    reply_bytes: int = 0
    epoch_us: int | None = None  # the latest median epoch of any reply or file
    snapshot_sets: int | None = None  # in the last reply


class ProviderRecord(BaseModel):
    feeds: dict[str, FeedRecord] = {}
    failed_us: int | None = None  # the last failure that makes all its feeds wait
    refusals: int = 0  # 403s in a row, over all its feeds
    downloads: list[tuple[int, int]] = []  # the time and bytes of each in the last day


def read(ledger: Ledger, key: str) -> dict[str, Any]:
    stored = ledger.get(key) or {"version": LEDGER_VERSION, "value": {}}
    if stored["version"] > LEDGER_VERSION:
        raise UserError("The record of the feeds was written by a newer orbwatch. Upgrade this one.")
    return stored["value"]


def write(ledger: Ledger, key: str, value: dict[str, Any]) -> None:
    ledger.put(key, {"version": LEDGER_VERSION, "value": value})


def read_provider(ledger: Ledger, provider: str) -> ProviderRecord:
    """With the operator's resumptions applied. Those have their own key, so that two writers never share one."""
    record = ProviderRecord.model_validate(read(ledger, f"provider/{provider}"))
    stopped = {name: feed for name, feed in record.feeds.items() if feed.stopped_us is not None}
    resumed = read(ledger, "resumed") if stopped else {}
    for name, feed in stopped.items():
        if resumed.get(name) == feed.stopped_us:
            feed.stopped_us, feed.refusals, record.refusals = None, 0, 0
    return record


def write_provider(ledger: Ledger, provider: str, record: ProviderRecord) -> None:
    write(ledger, f"provider/{provider}", record.model_dump(mode="json"))


def write_resumed(ledger: Ledger, stopped_us_by_feed: dict[str, int]) -> None:
    """Each names the stop that it lifts, so that it cannot lift a later one."""
    write(ledger, "resumed", read(ledger, "resumed") | stopped_us_by_feed)
