"""Sends live alerts to each receiver: at least once, and an event's messages in their order."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from schemas.errors import UserError
from schemas.messages.tags import WARNING
from schemas.settings.root import Settings
from stream.alerts.drill import is_for
from stream.alerts.filters import Follower, lowest_peak, selection_by_names
from stream.alerts.outbox import DRILLS, POLL_S, DrillSeen, Held, Json, Outbox, Place, read_place

if TYPE_CHECKING:
    from stream.alerts.channels import Channel, Failure
    from stream.metrics.registry import Metrics

log = logging.getLogger(__name__)

DRAIN_ATTEMPTS = 3
REMEMBERED_IDS = 1000  # a worker that takes over repeats what came since the last receipt
MAX_HELD_MESSAGES = 50  # the rest wait in the outbox
OVERTAKE_AFTER_REFUSALS = 5
GIVE_UP_AFTER_REFUSALS = 1440  # a day, at the default wait


def check_receivers(settings: Settings) -> dict[str, "Channel"]:
    """Raises for a URL that could never work."""
    if not settings.all_receivers:
        return {}
    from stream.alerts.channels import channel_of  # aiohttp is slow to import

    return {name: channel_of(name, each, settings.public_url) for name, each in settings.all_receivers.items()}


class Receivers:
    """Each has a task of its own, so that one that fails holds up no other."""

    def __init__(
        self, settings: Settings, outbox: Outbox, metrics: "Metrics", on_drill: Callable[[Json], None] | None = None
    ) -> None:
        self._outbox, self._metrics, self._on_drill = outbox, metrics, on_drill
        self._receivers = [
            Receiver(name, settings, channel, outbox) for name, channel in check_receivers(settings).items()
        ]
        self._is_prepared = False

    async def prepare(self) -> None:
        """Call this before the first live arrival: a new receiver starts at the outbox's end."""
        if not self._is_prepared:
            for receiver in self._receivers:
                await receiver.find_place()
            self._drill_position = await self._outbox.resume(DRILLS, None)
            self._is_prepared = True

    async def run(self) -> None:
        """Until canceled, or until the outbox fails."""
        await self.prepare()
        tasks = [asyncio.create_task(receiver.run()) for receiver in self._receivers]
        tasks.append(asyncio.create_task(self._show_drills()))
        try:
            with self._metrics.receivers.showing(self._receivers):
                await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def drain(self) -> None:
        """Send what waits, for a run that is about to end."""
        await self.prepare()
        await asyncio.gather(*(receiver.drain() for receiver in self._receivers))
        if failing := [receiver.name for receiver in self._receivers if receiver.is_failing]:
            names = " and ".join(failing)
            raise UserError(f"Receiver {names} did not take every alert. They are kept, and the next run sends them.")

    async def _show_drills(self) -> None:
        """Hands each drill to the metrics, and tells `orbwatch drill` which receivers to wait for."""
        while True:
            batch, self._drill_position = await self._outbox.read(DRILLS, self._drill_position, WARNING)
            for message, _, _ in batch:
                if message["data"].get("test") and is_for(message, ()):
                    self._metrics.note_drill(drill_id := message["data"]["event_id"])
                    if self._on_drill:
                        await asyncio.to_thread(self._on_drill, message)
                    seen = DrillSeen(drill_id=drill_id, receivers=[receiver.name for receiver in self._receivers])
                    await self._outbox.save_place(DRILLS, seen.model_dump_json().encode())
            await asyncio.sleep(0 if batch else POLL_S)


class _GaveUp(Exception):
    """The attempts of a drain are spent."""


class Receiver:
    def __init__(self, name: str, settings: Settings, channel: "Channel", outbox: Outbox) -> None:
        self.name, self.settings = name, settings.all_receivers[name]
        self._selection = selection_by_names(self.settings, settings.fleets)
        self.sent_count = 0
        self._channel, self._outbox = channel, outbox
        self._failure: Failure | None = None  # of the message at hand, which holds up all others
        self._attempts: int | None = None  # for each message; without end if None
        self._offer_held_at_s = 0.0

    @property
    def is_failing(self) -> bool:
        return self._failure is not None or any(held.refusals for held in list(self._place.held.values()))

    async def find_place(self) -> None:
        stored = await self._outbox.load_place(self.name)
        self._place = read_place(self.name, stored) if stored else Place(position=None)
        self._place.position = await self._outbox.resume(self.name, self._place.position)
        self._follower = Follower(self._selection, self._place.followed)
        await self._save_place()

    async def run(self) -> None:
        while True:
            if self._place.held and time.monotonic() >= self._offer_held_at_s:
                await self._offer_each(self._place.held)
            if not await self._read_on():
                await asyncio.sleep(POLL_S)

    async def drain(self) -> None:
        self._attempts = DRAIN_ATTEMPTS
        try:
            for attempt in range(DRAIN_ATTEMPTS):
                await asyncio.sleep(self._wait_s(attempt) if attempt and self._place.held else 0)
                await self._offer_each(self._place.held)
                while await self._read_on():
                    pass
        except _GaveUp:
            await self._save_place()

    async def _read_on(self) -> bool:
        """False if nothing more can be read now."""
        place, position_before = self._place, self._place.position
        if self._is_full():
            return False
        batch, end = await self._outbox.read(self.name, place.position, lowest_peak(self.settings))
        for message, peak, position in batch:
            if self._is_full():
                return False
            place.position = position
            if message["data"]["mode"] == "live" and self._is_new(message) and self._follower.passes(message, peak):
                place.held.setdefault(message["data"]["event_id"], Held()).messages.append(message)
                await self._offer(message["data"]["event_id"])
        place.position = end
        if end != position_before:
            await self._save_place()
        return bool(batch)

    def _is_full(self) -> bool:
        return sum(len(held.messages) for held in self._place.held.values()) >= MAX_HELD_MESSAGES

    def _is_new(self, message: Json) -> bool:
        held = self._place.held.get(message["data"]["event_id"])
        return message["id"] not in self._place.taken and not (held and message in held.messages)

    async def _offer_each(self, event_ids: Iterable[str]) -> None:
        for event_id in list(event_ids):
            await self._offer(event_id)

    async def _offer(self, event_id: str) -> None:
        """Send what is held of one event, as far as the receiver takes it."""
        held = self._place.held[event_id]
        while held.messages:
            # Each message holds the event's whole state, so a later one can stand in for one that is never taken.
            candidates = held.messages if held.refusals >= OVERTAKE_AFTER_REFUSALS else held.messages[:1]
            if (index := await self._first_taken(candidates)) is None:
                held.refusals += 1
                self._offer_held_at_s = time.monotonic() + self._wait_s(held.refusals)
                if held.refusals < GIVE_UP_AFTER_REFUSALS or not held.others_were_taken:
                    break
                index = len(held.messages)
            for message in held.messages[:index]:
                log.error("Gave up an alert that receiver %s never takes.", self.name, extra={"id": message["id"]})
            del held.messages[: index + 1]
            held.refusals, held.others_were_taken = 0, False
        if not held.messages:
            del self._place.held[event_id]
        await self._save_place()

    async def _first_taken(self, messages: list[Json]) -> int | None:
        for index, message in enumerate(messages):
            if await self._send(message):
                self.sent_count += 1
                self._place.taken = [*self._place.taken[1 - REMEMBERED_IDS :], message["id"]]
                for held in self._place.held.values():
                    held.others_were_taken = True
                return index
        return None

    async def _send(self, message: Json) -> bool:
        """Tries until the receiver takes it, or refuses this one message."""
        failures, fields = 0, {"id": message["id"]}
        while (failure := await self._channel.send(message)) and not failure.is_refusal:
            self._failure, failures = failure, failures + 1
            wait_s = max(self._wait_s(failures), 0 if self._attempts else failure.retry_after_s)
            log.warning("Receiver %s failed: %s. The alert is kept.", self.name, failure.reason, extra=fields)
            if failures == self._attempts:
                raise _GaveUp
            await asyncio.sleep(wait_s)
        self._failure = None
        if failure:
            log.error("Receiver %s refused an alert: %s. It is kept.", self.name, failure.reason, extra=fields)
        return failure is None

    def _wait_s(self, failures: int) -> float:
        return min(2.0 ** min(failures - 1, 30), self.settings.max_retry_wait_s)

    async def _save_place(self) -> None:
        await self._outbox.save_place(self.name, self._place.model_dump_json().encode())
