"""HTTP as both providers need it: no redirects, bounded replies, and failures sorted by what to do next."""

import io
import logging
import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress

import httpx2

from schemas.elsets import Provider
from schemas.errors import UserError
from schemas.readers.catalog import CatalogReading, read_satcat
from schemas.readers.elsets import read_bytes
from schemas.readers.omm import Reading
from schemas.readers.rejections import Cause, Rejection, quoted
from stream import __version__
from stream.feeds.feed import PollFailed, Response

log = logging.getLogger(__name__)

CONNECT_TIMEOUT_S = 10
TIMEOUTS_FOR_A_REPLY = 5  # a reply that trickles in may take this many time-outs in all
MAX_REPLY_BYTES = 200 * 2**20
ERROR_BODY_BYTES = 20_000
SHOWN_CHARS = 200

_NOT_UPDATED = "has not updated since your last successful"
_RATE_LIMITED = "violated your query rate limit"
_SOUND_BUT_UNUSABLE = (Cause.NOT_SGP4, Cause.IMPOSSIBLE_ORBIT)
_NO_SUCH_GROUP = ("Invalid query", "No GP data found")


def new_client(timeout_s: float, check_status: Callable[[httpx2.Response], None]) -> httpx2.Client:
    """It honors HTTPS_PROXY, NO_PROXY and SSL_CERT_FILE."""
    try:
        return httpx2.Client(
            headers={"User-Agent": f"orbwatch/{__version__}", "Accept-Encoding": "gzip"},
            timeout=httpx2.Timeout(timeout_s, connect=min(timeout_s, CONNECT_TIMEOUT_S)),
            event_hooks={"response": [check_status]},
        )
    except (ValueError, ImportError, httpx2.InvalidURL):
        # The error's text would show a proxy's password.
        raise UserError("HTTPS_PROXY, HTTP_PROXY or ALL_PROXY is not a URL such as http://proxy:3128.") from None


def status_failure(reply: httpx2.Response, if_forbidden: Response) -> PollFailed:
    status = reply.status_code
    said = f"HTTP {status} {httpx2.codes.get_reason_phrase(status)}".strip()
    words = _words(_error_body(reply))
    if words and reply.request.method == "GET":  # the reply to a login could echo the password
        said += f": {words[:SHOWN_CHARS]!r}"
    if failure := _stated_failure(words, said):
        return failure
    if 300 <= status < 400:
        message = f"{said} to {quoted(reply.headers.get('location', ''))}, which is not followed; check the feed's URL"
        return PollFailed("redirect", message, Response.STOP_PROVIDER)
    if status in (403, 429):
        message = f"{said}; another client with the same address or account may have used up the limit"
        return PollFailed("forbidden", message, if_forbidden if status == 403 else Response.COUNT_REFUSAL)
    if status == 404:
        return PollFailed("not_found", f"{said}; check the feed's settings", Response.STOP_FEED)
    if status >= 500 or status == 408:
        return PollFailed("server_error", said)
    return PollFailed("bad_reply", said, Response.STOP_FEED)


def _error_body(reply: httpx2.Response) -> str:
    with suppress(httpx2.HTTPError):  # the status says enough
        return next(reply.iter_bytes(ERROR_BODY_BYTES), b"").decode(errors="replace")
    return ""


def _words(text: str) -> str:
    return " ".join(re.sub(r"(?is)<(style|script)\b.*?</\1>|<[^<>]*+>", " ", text).split())


def _stated_failure(words: str, said: str) -> PollFailed | None:
    """The providers say these two in the body, under a status that means something else."""
    if _NOT_UPDATED in words:
        return PollFailed("not_updated", said, Response.UNCHANGED)
    if _RATE_LIMITED in words:
        message = f"{said}; the account is over its rate limit, so another client may be using it"
        return PollFailed("rate_limited", message, Response.COUNT_REFUSAL)
    return None


@contextmanager
def transport_failures(url: str) -> Iterator[None]:
    try:
        yield
    except (httpx2.ConnectError, httpx2.ProxyError) as error:
        through = " through the proxy" if isinstance(error, httpx2.ProxyError) else ""
        raise PollFailed("unreachable", f"cannot reach {url}{through}: {error}", Response.RETRY) from None
    except httpx2.TimeoutException:
        # Not retried soon even if no connection was made: a firewall block looks like this.
        raise PollFailed("timeout", f"{url} did not answer in time") from None
    except httpx2.RequestError as error:
        raise PollFailed("cut_off", f"the reply was cut off or damaged: {error}") from None


def read_body(chunks: Iterable[bytes], timeout_s: float) -> bytes:
    body, deadline = io.BytesIO(), time.monotonic() + TIMEOUTS_FOR_A_REPLY * timeout_s
    for chunk in chunks:
        if body.tell() + len(chunk) > MAX_REPLY_BYTES:
            raise PollFailed("bad_reply", f"the reply is over {MAX_REPLY_BYTES >> 20} MiB", Response.STOP_FEED)
        if time.monotonic() > deadline:
            raise PollFailed("timeout", "the reply came too slowly")
        body.write(chunk)
    return body.getvalue()


def sets_in(body: bytes, provider: Provider) -> Reading:
    reading = read_bytes(body, provider)
    _check(body, len(reading.sets), reading.rejections)
    return reading


def satcat_in(body: bytes) -> CatalogReading:
    reading = read_satcat(io.BytesIO(body))
    _check(body, len(reading.rows), reading.rejections)
    if not len(reading.rows):
        raise PollFailed("bad_reply", "the SATCAT has no rows")
    if reading.rejections:
        log.warning("Rejected %d rows, first %s", len(reading.rejections), reading.rejections[0].describe("SATCAT"))
    return reading


def ends_cleanly(body: bytes) -> bool:
    return body.endswith((b"\n", b"]"))


def _check(body: bytes, row_count: int, rejections: list[Rejection]) -> None:
    """A bad record is skipped, but an error page or a cut fails the whole poll."""
    for rejection in rejections:
        if rejection.cause == Cause.MALFORMED and not ends_cleanly(body):
            raise PollFailed("cut_off", "the reply was cut off")
        spoils_all = not rejection.position or rejection.cause in (Cause.ERROR_PAGE, Cause.TOO_LARGE)
        if spoils_all or not (row_count or rejection.cause in _SOUND_BUT_UNUSABLE):
            response = Response.STOP_FEED if rejection.text.startswith(_NO_SUCH_GROUP) else Response.WAIT
            words = _words(rejection.text) or rejection.reason
            said = f"the reply is not data ({rejection.cause}): {words[:SHOWN_CHARS]!r}"
            raise _stated_failure(words, said) or PollFailed("bad_reply", said, response)
