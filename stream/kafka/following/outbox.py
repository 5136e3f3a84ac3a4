"""The receivers' outbox on Kafka. The alert topics are the queue, and a compacted topic holds the places."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import AsyncExitStack

import orjson
from aiokafka.errors import KafkaError

from schemas.errors import UserError
from schemas.messages.encoding import encode
from schemas.messages.tags import SEVERITY_RANK, WARNING
from schemas.settings.kafka import KafkaSettings
from schemas.settings.root import Settings
from stream.alerts.filters import lowest_peak
from stream.alerts.outbox import DRILLS, Json, Position, Queued
from stream.alerts.receivers import Receivers
from stream.kafka.cluster.admin import require_topics
from stream.kafka.cluster.clients import Outgoing, Reader, Sender, read_any
from stream.kafka.cluster.running import keep_trying
from stream.kafka.cluster.topics import ALERTS, EVENTS, RECEIVERS, Topic
from stream.metrics.registry import Metrics

log = logging.getLogger(__name__)

CLOUD_EVENT = (("content-type", b"application/cloudevents+json"),)


async def notify(settings: Settings, metrics: Metrics, started_us: int) -> None:
    """Serve the receivers until canceled. One worker at a time should: two only send some alerts twice."""

    async def serve() -> None:
        if settings.all_receivers:
            metrics.faults["receivers"] = "the receivers wait for Kafka"
        async with AsyncExitStack() as clients:
            outbox = KafkaOutbox(settings, clients, started_us)
            await outbox.open()
            receivers = Receivers(settings, outbox, metrics)
            await receivers.prepare()
            metrics.faults.pop("receivers", None)
            await receivers.run()

    try:
        await keep_trying(serve, "Serving the receivers")
    except (UserError, KafkaError) as error:
        if settings.all_receivers:
            raise
        log.warning("`orbwatch drill` will not reach the metrics. %s", error)
        await asyncio.Future()
    finally:
        metrics.faults.pop("receivers", None)


class KafkaOutbox:
    """A position holds the next offsets, by topic and partition."""

    def __init__(self, settings: Settings, clients: AsyncExitStack, started_us: int) -> None:
        self._settings, self._clients, self._started_us = settings, clients, started_us
        self._readers: dict[str, list[Reader]] = {}
        self._read_to: dict[str, Position] = {}
        self._sending = asyncio.Lock()

    async def open(self) -> None:
        self._places = await read_places(self._settings.kafka)
        self._sender = await self._clients.enter_async_context(Sender(self._settings.kafka))

    async def resume(self, receiver: str, stored: Position | None) -> Position:
        """A new receiver gets what came since this worker started, as the first alerts may come before its turn."""
        readers = [Reader(self._settings.kafka, topic, skips_deleted=True) for topic in self._topics_of(receiver)]
        self._readers[receiver] = [await self._clients.enter_async_context(reader) for reader in readers]
        position = {}
        for reader in readers:
            start = await (reader.end_offsets() if receiver == DRILLS else reader.offsets_at(self._started_us // 1000))
            position[reader.name] = (stored or {}).get(reader.name, {str(key): start[key] for key in start})
        return position

    async def read(self, receiver: str, position: Position, lowest_peak: int) -> tuple[list[Queued], Position]:
        readers, batch = self._readers[receiver], []
        if position != self._read_to.get(receiver):
            for reader in readers:
                await reader.seek_all({int(partition): offset for partition, offset in position[reader.name].items()})
        for record in await read_any(readers):
            position = {**position, record.topic: {**position[record.topic], str(record.partition): record.offset + 1}}
            try:
                message = orjson.loads(record.value)
                batch.append(Queued(message, peak_of(message, lowest_peak), position))
            except (ValueError, KeyError, TypeError):
                log.warning("Skipped what is no event message, at offset %d of %s.", record.offset, record.topic)
        self._read_to[receiver] = position
        return batch, position

    async def load_place(self, receiver: str) -> bytes | None:
        return self._places.get(receiver)

    async def save_place(self, receiver: str, place: bytes) -> None:
        async with self._sending:
            await self._sender.deliver([Outgoing(RECEIVERS, place, receiver.encode())])

    def _topics_of(self, receiver: str) -> list[Topic]:
        if receiver == DRILLS:
            return [ALERTS["orbwatch.pair.v1"]]
        return list(ALERTS.values()) if lowest_peak(self._settings.all_receivers[receiver]) == WARNING else [EVENTS]


def peak_of(message: Json, lowest_peak: int) -> int:
    """An event on an alert topic has been a warning, whatever it is now."""
    return max(SEVERITY_RANK[message["data"]["severity"]], lowest_peak)


async def read_places(settings: KafkaSettings) -> dict[str, bytes]:
    await require_topics(settings, [RECEIVERS])
    async with Reader(settings, RECEIVERS, skips_deleted=True) as reader:
        places = {record.key.decode(): record.value async for records in reader.read_to_end() for record in records}
    return {receiver: place for receiver, place in places.items() if place}


async def send_drill(settings: KafkaSettings, messages: Sequence[Json]) -> None:
    await require_topics(settings, [EVENTS, *ALERTS.values()])
    async with Sender(settings) as sender:
        await sender.deliver(
            Outgoing(topic, encode(message), message["subject"].encode(), CLOUD_EVENT)
            for message in messages
            for topic in (ALERTS[message["type"]], EVENTS)
        )
