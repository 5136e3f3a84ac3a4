"""Posts live alerts to a URL, at least once and in order. The archive is the queue; a small file holds our place."""

import asyncio
import html
import logging
import os
from pathlib import Path

import aiohttp
import orjson
from pydantic import BaseModel, ValidationError

from schemas.errors import UserError
from schemas.settings.alerts import FilterSettings, WebhookSettings
from stream import __version__
from stream.alerts.filters import AlertFilter
from stream.alerts.following import POLL_S, read_on
from stream.alerts.lines import alert_line
from stream.alerts.links import event_link
from stream.archive.reader import Entry, open_archive
from stream.storage.folder import webhook_file

log = logging.getLogger(__name__)

PLACE_VERSION = 1
ABOUT_THE_MESSAGE = {400, 413, 422}  # any other failure would befall the next message too
MAX_RETRY_AFTER_S = 900
DRAIN_ATTEMPTS = 3


class Place(BaseModel):
    version: int = PLACE_VERSION
    archive: str
    position: int
    refused: list[int] = []  # set aside so as not to hold up later alerts, and offered again at each start


class Webhook:
    """Make it before the first live arrival: a new webhook starts at the archive's end."""

    def __init__(self, settings: WebhookSettings, public_url: str | None, archive_path: Path) -> None:
        assert settings.url is not None
        self._url = settings.url.get_secret_value()
        self._settings, self._public_url, self._archive_path = settings, public_url, archive_path
        self._wanted = AlertFilter(**settings.model_dump(include=set(FilterSettings.model_fields)))
        self._place_path = webhook_file(archive_path.parent)
        self._place = self._load_place()
        self._save_place()
        self._to_offer_again = list(self._place.refused)
        self.is_failing = False

    async def run(self) -> None:
        """Until cancelled."""
        async with self._session() as session:
            while True:
                await self._catch_up(session, attempts=None)
                await asyncio.sleep(POLL_S)

    async def drain(self) -> None:
        """Send what waits, for a run that is about to end."""
        async with self._session() as session:
            if not await self._catch_up(session, DRAIN_ATTEMPTS):
                raise UserError("The webhook did not take every alert. They are kept, and the next run sends them.")

    async def _catch_up(self, session: aiohttp.ClientSession, attempts: int | None) -> bool:
        while self._to_offer_again:
            position = self._to_offer_again[0]
            with open_archive(self._archive_path) as archive:
                entries = [
                    entry for entry in archive.entries_after(position - 1, limit=1) if entry.position == position
                ]
            if not entries:
                self._place.refused.remove(position)  # aged out
            elif not await self._deliver(session, entries[0], attempts):
                return False
            del self._to_offer_again[0]
        while True:
            batch = await asyncio.to_thread(read_on, self._archive_path, self._place.position, self._wanted)
            for entry in batch.entries:
                is_live = orjson.loads(entry.body)["data"]["mode"] == "live"
                if is_live and not await self._deliver(session, entry, attempts):
                    return False
            self._place.position = batch.position
            if batch.is_last:
                return True

    async def _deliver(self, session: aiohttp.ClientSession, entry: Entry, attempts: int | None) -> bool:
        """False once the attempts are spent."""
        message_id = orjson.loads(entry.body)["id"]
        wait_s = min(1.0, self._settings.max_retry_wait_s)
        while True:
            status, reason, retry_after_s = await self._post(session, entry)
            self.is_failing = not 200 <= status < 300
            if not self.is_failing or status in ABOUT_THE_MESSAGE:
                break
            if attempts is not None and (attempts := attempts - 1) == 0:
                return False
            pause_s = wait_s if attempts else max(wait_s, retry_after_s)
            log.warning("The webhook failed: %s. Trying again in %g s.", reason, pause_s, extra={"id": message_id})
            await asyncio.sleep(pause_s)
            wait_s = min(2 * wait_s, self._settings.max_retry_wait_s)

        refused = set(self._place.refused) - {entry.position}
        if self.is_failing:
            refused.add(entry.position)
            log.error(
                "The webhook refused an alert: %s. Check `webhook.format`; the next start offers it again.",
                reason,
                extra={"id": message_id},
            )
        self._place.refused = sorted(refused)
        self._place.position = max(self._place.position, entry.position)
        try:
            await asyncio.to_thread(self._save_place)
        except OSError as error:  # a full disk is no reason to stop alerting
            log.warning("Cannot save the webhook's place, so a restart will repeat alerts: %s", error)
        return True

    async def _post(self, session: aiohttp.ClientSession, entry: Entry) -> tuple[int, str, int]:
        """The status or 0, its reason, and the seconds that the receiver asks us to wait."""
        body, content_type = self._body(entry)
        try:
            # Following a redirect would turn the POST into a GET, and the alert would count as delivered.
            headers = {"Content-Type": content_type}
            async with session.post(self._url, data=body, headers=headers, allow_redirects=False) as reply:
                retry_after = reply.headers.get("Retry-After", "")
                retry_after_s = min(int(retry_after), MAX_RETRY_AFTER_S) if retry_after.isdecimal() else 0
                return reply.status, f"status {reply.status}", retry_after_s
        except aiohttp.ClientConnectorError as error:
            return 0, str(error), 0
        except (aiohttp.ClientError, TimeoutError, ValueError) as error:
            return 0, type(error).__name__, 0  # their text may hold the URL, which is a secret

    def _body(self, entry: Entry) -> tuple[bytes, str]:
        message = orjson.loads(entry.body)
        link = event_link(self._public_url, message["data"]["event_id"]) if self._public_url else None
        if self._settings.format == "slack":
            text = html.escape(alert_line(message), quote=False) + (f"\n<{link}>" if link else "")
            return orjson.dumps({"text": text}), "application/json"
        return orjson.dumps({**message, "link": link}) if link else entry.body, "application/cloudevents+json"

    def _session(self) -> aiohttp.ClientSession:
        headers = {"User-Agent": f"orbwatch/{__version__}"}
        if self._settings.token:
            headers["Authorization"] = f"Bearer {self._settings.token.get_secret_value()}"
        timeout = aiohttp.ClientTimeout(total=self._settings.timeout_s)
        return aiohttp.ClientSession(headers=headers, timeout=timeout, trust_env=True)

    def _load_place(self) -> Place:
        with open_archive(self._archive_path) as archive:
            end = Place(archive=archive.identity, position=archive.last_position())
        if not self._place_path.exists():
            return end
        try:
            place = Place.model_validate_json(self._place_path.read_bytes())
        except ValidationError:
            raise UserError(f"{self._place_path} is damaged. Delete it to send new alerts only.") from None
        if place.version > PLACE_VERSION:
            raise UserError(f"{self._place_path} was written by a newer release. Upgrade orbwatch.")
        if place.archive != end.archive:  # the state was rebuilt
            return Place(archive=end.archive, position=0)
        place.position = min(place.position, end.position)  # the state came back from a backup
        return place

    def _save_place(self) -> None:
        draft = self._place_path.with_suffix(".new")
        with draft.open("w") as file:
            file.write(self._place.model_dump_json())
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self._place_path)
