"""One attempt to hand a message over, by HTTP or through Apprise. Nothing that comes back holds a part of the URL."""

import asyncio
import html
import logging
import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import aiohttp
import orjson

from schemas.errors import UserError
from schemas.settings.alerts import ReceiverSettings
from stream import __version__
from stream.alerts.lines import alert_line, alert_title, credit, is_ended
from stream.alerts.links import event_link
from stream.alerts.outbox import Json

if TYPE_CHECKING:
    import apprise

ABOUT_THE_MESSAGE = {400, 413, 422}  # any other status would befall the next message too
MAX_RETRY_AFTER_S = 900
NOTIFY_TYPES = {"info": "info", "warning": "warning", "critical": "failure"}


class Failure(NamedTuple):
    reason: str
    is_refusal: bool = False  # other messages may still get through
    retry_after_s: int = 0


class Channel:
    def __init__(self, settings: ReceiverSettings, public_url: str | None) -> None:
        assert settings.url is not None
        self._url, self._settings, self._public_url = settings.url.get_secret_value(), settings, public_url

    async def send(self, message: Json) -> Failure | None:
        raise NotImplementedError

    def _link(self, message: Json) -> str | None:
        has_page = self._public_url and not message["data"].get("test")
        return event_link(self._public_url or "", message["data"]["event_id"]) if has_page else None


def channel_of(name: str, settings: ReceiverSettings, public_url: str | None) -> Channel:
    if not settings.uses_apprise:
        return HttpChannel(settings, public_url)
    channel = AppriseChannel(settings, public_url)
    if not channel.service():
        raise UserError(f"Apprise cannot use the `url` of receiver {name}. Compare it with that service's form.")
    return channel


class HttpChannel(Channel):
    async def send(self, message: Json) -> Failure | None:
        body, content_type = self._body(message)
        headers = {"Content-Type": content_type, "User-Agent": f"orbwatch/{__version__}"}
        if self._settings.token:
            headers["Authorization"] = f"Bearer {self._settings.token.get_secret_value()}"
        timeout = aiohttp.ClientTimeout(total=self._settings.timeout_s)
        try:
            async with (
                aiohttp.ClientSession(timeout=timeout, trust_env=True) as session,
                # Following a redirect would turn the POST into a GET, and the alert would count as delivered.
                session.post(self._url, data=body, headers=headers, allow_redirects=False) as reply,
            ):
                status, retry_after = reply.status, reply.headers.get("Retry-After", "")
        except (aiohttp.ClientError, TimeoutError, ValueError) as error:
            return Failure(type(error).__name__)
        retry_after_s = min(int(retry_after), MAX_RETRY_AFTER_S) if re.fullmatch("[0-9]{1,9}", retry_after) else 0
        return None if 200 <= status < 300 else Failure(f"status {status}", status in ABOUT_THE_MESSAGE, retry_after_s)

    def _body(self, message: Json) -> tuple[bytes, str]:
        link = self._link(message)
        if self._settings.format == "slack":
            line = html.escape(f"{alert_line(message)} {credit(message)}".rstrip(), quote=False)
            return orjson.dumps({"text": line + (f"\n<{link}>" if link else "")}), "application/json"
        return orjson.dumps({**message, "link": link} if link else message), "application/cloudevents+json"


class AppriseChannel(Channel):
    def __init__(self, settings: ReceiverSettings, public_url: str | None) -> None:
        super().__init__(settings, public_url)
        self._thread = ThreadPoolExecutor(1, "apprise")  # of its own, so that a service that hangs holds up no other
        for library in ("apprise", "urllib3"):  # they log parts of URLs, which the log's mask would not recognize
            logging.getLogger(library).propagate = False

    def service(self, event_id: str = "") -> "apprise.Apprise":
        import apprise  # slow to import

        url = self._url
        if event_id and url.startswith("pagerduty://") and "dedup=" not in url:  # one incident for each event
            url += f"{'&' if '?' in url else '?'}dedup={event_id}"
        asset = apprise.AppriseAsset(app_id="orbwatch", app_desc="orbwatch", http_redirects=False)
        service = apprise.Apprise(asset=asset)
        if plugin := apprise.Apprise.instantiate(url, asset):
            plugin.socket_connect_timeout = plugin.socket_read_timeout = self._settings.timeout_s
            service.add(plugin)
        return service

    async def send(self, message: Json) -> Failure | None:
        return await asyncio.get_running_loop().run_in_executor(self._thread, partial(self._notify, message))

    def _notify(self, message: Json) -> Failure | None:
        data = message["data"]
        lines = [_without_mentions(alert_line(message)), credit(message), self._link(message)]
        with self.service(data["event_id"]).notify(
            "\n".join(filter(None, lines)),
            _without_mentions(alert_title(message)),
            "success" if is_ended(message) else NOTIFY_TYPES[data["severity"]],
            body_format="text",
        ) as result:
            if result:
                return None
            found = re.search(r"error=([0-9]{3})\b", " ".join(entry.message for entry in result.logs()))
        if found:
            return Failure(f"status {found[1]}", int(found[1]) in ABOUT_THE_MESSAGE)
        return Failure("no answer, or an error from the service", is_refusal=True)


def _without_mentions(text: str) -> str:
    """A name such as `@everyone` or `<!channel>` stays text."""
    return re.sub(r"[@<](?=\S)", "\\g<0>\N{ZERO WIDTH SPACE}", text)
