"""CelesTrak's queries and SATCAT: one download for each update, within its daily volume."""

from collections.abc import Iterator
from urllib.parse import quote

import httpx2

from schemas.elsets import Provider
from schemas.settings.feeds import FeedSettings
from schemas.times import US_PER_DAY
from stream.feeds import replies
from stream.feeds.feed import CELESTRAK, HOUR_US, MINUTE_US, Delivery, Feed, PollFailed, Response
from stream.feeds.ledger import ProviderRecord

UPDATE_US = 2 * HOUR_US + MINUTE_US  # the minute keeps two requests out of one update when clocks differ
# A request starts only under the budget and is dropped past the largest size. The two add up to CelesTrak's 100 MB.
DAILY_BUDGET_BYTES = 80_000_000
LARGEST_DOWNLOAD_BYTES = 19_000_000
FIRST_DOWNLOAD_BYTES = 3_000_000


class CelesTrakFeed(Feed):
    """One query of `gp.php`, such as `GROUP=active`, or with none, SATCAT."""

    provider = CELESTRAK

    def __init__(self, settings: FeedSettings, query: str | None) -> None:
        self._settings = settings
        self.name = f"{CELESTRAK}/{query.removeprefix('GROUP=').lower()}" if query else f"{CELESTRAK}-satcat"
        self.holds_sets = self.gives_snapshots = query is not None
        self._path = f"/NORAD/elements/gp.php?{quote(query, safe='=')}&FORMAT=csv" if query else "/pub/satcat.csv"
        self._interval_us = UPDATE_US if query else US_PER_DAY
        self.stale_after_us = 3 * self._interval_us + HOUR_US

    def next_poll_us(self, provider: ProviderRecord, now_us: int) -> int:
        record = self.record_in(provider)
        # SATCAT, too, is asked for again at the next update after a failure.
        allowed_us = (record.requested_us or 0) + UPDATE_US if record.error else record.earliest_next_us
        next_us = max(now_us, allowed_us, provider.failed_us + UPDATE_US if provider.failed_us else 0)
        used_bytes = 0
        for time_us, byte_count in reversed(provider.downloads):
            used_bytes += byte_count
            if used_bytes >= DAILY_BUDGET_BYTES:
                return max(next_us, time_us + US_PER_DAY + MINUTE_US)
        return next_us

    def reserve(self, provider: ProviderRecord, now_us: int) -> None:
        record = self.record_in(provider)
        record.earliest_next_us = now_us + self._interval_us
        recent = [download for download in provider.downloads if download[0] > now_us - US_PER_DAY - MINUTE_US]
        provider.downloads = [*recent, (now_us, record.reply_bytes or FIRST_DOWNLOAD_BYTES)]

    def fetch(self, provider: ProviderRecord, now_us: int) -> Iterator[Delivery]:
        body = self._download(provider, now_us)
        if self.holds_sets:
            sets, rejections = replies.sets_in(body, Provider.CELESTRAK)
            if not len(sets) and not rejections:
                raise PollFailed("bad_reply", "the reply has no element sets")
            yield Delivery(self.name, sets, rejections=rejections)
        else:
            yield Delivery(self.name, satcat=replies.satcat_in(body).rows)

    def _download(self, provider: ProviderRecord, now_us: int) -> bytes:
        url, timeout_s = self._settings.celestrak.url, self._settings.timeout_s
        byte_count = 0

        def chunks(reply: httpx2.Response) -> Iterator[bytes]:
            nonlocal byte_count
            for chunk in reply.iter_bytes():
                byte_count = reply.num_bytes_downloaded
                if byte_count > LARGEST_DOWNLOAD_BYTES:
                    raise PollFailed("bad_reply", f"the reply is over {LARGEST_DOWNLOAD_BYTES:,} bytes")
                yield chunk

        try:
            with (
                replies.new_client(timeout_s, _check_status) as client,
                replies.transport_failures(url),
                client.stream("GET", url + self._path) as reply,
            ):
                body = replies.read_body(chunks(reply), timeout_s)
        finally:
            provider.downloads[-1] = (now_us, byte_count)
        # With neither header, the end of the connection is the only sign of the end.
        if not ({"content-length", "transfer-encoding"} & set(reply.headers) or replies.ends_cleanly(body)):
            raise PollFailed("cut_off", "the reply was cut off")
        self.record_in(provider).reply_bytes = byte_count
        return body


def _check_status(reply: httpx2.Response) -> None:
    if reply.status_code != httpx2.codes.OK:
        raise replies.status_failure(reply, if_forbidden=Response.COUNT_REFUSAL)
