"""Space-Track's `gp` class once an hour and `satcat` once a day, on one login."""

import io
import random
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress

import httpx2
from spacetrack import AuthenticationError, SpaceTrackClient

from schemas.elsets import Provider
from schemas.readers.catalog import read_satcat
from schemas.settings.feeds import FeedSettings
from schemas.times import US_PER_DAY, datetime_from_us
from stream.feeds import replies
from stream.feeds.feed import HOUR_US, MINUTE_US, SPACE_TRACK, Delivery, Feed, PollFailed, Response
from stream.feeds.ledger import FeedRecord, ProviderRecord

SESSION_US = 110 * MINUTE_US  # an idle login lapses after two hours
RUSH_US = 3 * MINUTE_US  # either side of :00 and :30
SPREAD_US = 2 * MINUTE_US
SATCAT_READY_US = 17 * HOUR_US
OVERLAP_US = HOUR_US  # a set may be published some time after it was created; repeats are harmless


class Session:
    """The login that both feeds share. It is made when first needed, and kept in memory only."""

    def __init__(self, settings: FeedSettings) -> None:
        self._settings = settings
        self._resources = ExitStack()
        self._client: SpaceTrackClient | None = None
        self._used_us = 0

    def query(self, request_class: str, now_us: int, **predicates: str | None) -> bytes:
        if now_us - self._used_us > SESSION_US:
            self.close()
        self._client = self._client or self._new_client()
        self._used_us = now_us
        try:
            with replies.transport_failures(self._settings.space_track.url):
                chunks = self._client.generic_request(request_class, iter_content=True, format="json", **predicates)
                return replies.read_body(map(str.encode, chunks), self._settings.timeout_s).strip()
        except AuthenticationError:
            raise _login_failure() from None
        except httpx2.HTTPStatusError:  # the hook lets only a 401 through, and the library has tried a new login
            raise PollFailed("forbidden", "HTTP 401 after a new login", Response.STOP_PROVIDER) from None
        except (ValueError, LookupError, TypeError):  # the library got something else where it expected its JSON
            self.close()
            raise PollFailed("bad_reply", "the reply to the login or the class description is not data") from None

    def close(self) -> None:
        with suppress(PollFailed, httpx2.HTTPError):  # a failed logout lapses by itself
            self._resources.close()
        self._client = None

    def _new_client(self) -> SpaceTrackClient:
        account = self._settings.space_track
        assert account.username is not None and account.password is not None
        client = SpaceTrackClient(
            account.username.get_secret_value(),
            account.password.get_secret_value(),
            base_url=account.url + "/",
            httpx_client=replies.new_client(self._settings.timeout_s, _check_status),
            cache_path=self._resources.enter_context(tempfile.TemporaryDirectory(prefix="orbwatch-")),
        )
        return self._resources.enter_context(client)


def _check_status(reply: httpx2.Response) -> None:
    """Runs before the library can follow a redirect or repeat a query that broke a limit."""
    if reply.status_code == httpx2.codes.UNAUTHORIZED and reply.request.method == "POST":
        raise _login_failure()
    if reply.status_code not in (httpx2.codes.OK, httpx2.codes.NO_CONTENT, httpx2.codes.UNAUTHORIZED):
        raise replies.status_failure(reply, if_forbidden=Response.STOP_PROVIDER)


def _login_failure() -> PollFailed:
    message = "Space-Track refused the login; check ORBWATCH_FEEDS__SPACE_TRACK__USERNAME and __PASSWORD"
    return PollFailed("login", message, Response.STOP_UNSENT)


class _SpaceTrackFeed(Feed):
    provider = SPACE_TRACK
    interval_us: int
    opens_at_us = 0  # time of day

    def __init__(self, session: Session, chance: random.Random) -> None:
        self._session, self._chance = session, chance
        self._after_rush_us = RUSH_US + chance.randrange(SPREAD_US)
        self.stale_after_us = 3 * self.interval_us + HOUR_US

    def next_poll_us(self, provider: ProviderRecord, now_us: int) -> int:
        held_until_us = provider.failed_us + HOUR_US if provider.failed_us else 0
        next_us = max(now_us, self.record_in(provider).earliest_next_us, held_until_us)
        while True:
            next_us += max(self.opens_at_us - next_us % US_PER_DAY, 0)
            past_half_hour_us = (next_us + RUSH_US) % (HOUR_US // 2) - RUSH_US
            if past_half_hour_us >= RUSH_US:
                return next_us
            next_us += self._after_rush_us - past_half_hour_us

    def reserve(self, provider: ProviderRecord, now_us: int) -> None:
        # The minute covers a login between this time and the query, should the process die before the reply.
        pause_us = self.interval_us + MINUTE_US + self._chance.randrange(SPREAD_US)
        self.record_in(provider).earliest_next_us = now_us + pause_us

    def close(self) -> None:
        self._session.close()

    def _query(self, record: FeedRecord, request_class: str, now_us: int, **predicates: str | None) -> bytes:
        start_ns = time.monotonic_ns()
        try:
            return self._session.query(request_class, now_us, **predicates)
        finally:
            # After a slow login the query went out late, so the pause counts from its end.
            record.earliest_next_us += (time.monotonic_ns() - start_ns) // 1000


class SpaceTrackSets(_SpaceTrackFeed):
    name = SPACE_TRACK
    interval_us = HOUR_US

    def __init__(self, session: Session, chance: random.Random, describes_objects: bool) -> None:
        super().__init__(session, chance)
        self._describes_objects = describes_objects

    def fetch(self, provider: ProviderRecord, now_us: int) -> Iterator[Delivery]:
        record = self.record_in(provider)
        if record.cursor_us is None:
            window = {"epoch": ">now-10"}
        else:
            window = {"creation_date": f">{datetime_from_us(record.cursor_us - OVERLAP_US):%Y-%m-%d %H:%M:%S}"}
        body = self._query(record, "gp", now_us, decay_date=None, **window) or b"[]"
        sets, rejections = replies.sets_in(body, Provider.SPACE_TRACK)
        newest_us = min(int(sets["known_us"].max()), now_us) if len(sets) else record.cursor_us
        # Each set names its owner, type and launch, which spares a new user the wait for 17:00.
        described = read_satcat(io.BytesIO(body)).rows if self._describes_objects else None
        yield Delivery(self.name, sets, described if described is not None and len(described) else None, rejections)
        record.cursor_us = newest_us


class SpaceTrackSatcat(_SpaceTrackFeed):
    name = f"{SPACE_TRACK}-satcat"
    holds_sets = False
    interval_us = US_PER_DAY
    opens_at_us = SATCAT_READY_US

    def fetch(self, provider: ProviderRecord, now_us: int) -> Iterator[Delivery]:
        body = self._query(self.record_in(provider), "satcat", now_us, current="Y")
        yield Delivery(self.name, satcat=replies.satcat_in(body).rows)
