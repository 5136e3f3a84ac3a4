"""A reader that goes by offset, and a sender that hides no failed delivery."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, ConsumerRecord, TopicPartition
from aiokafka.errors import CorruptRecordException, KafkaError, KafkaTimeoutError, TopicAuthorizationFailedError
from aiokafka.protocol.fetch import FetchRequest
from aiokafka.record import MemoryRecords

from schemas.settings.kafka import KafkaSettings
from stream.kafka.cluster.compression import bound_decompression
from stream.kafka.cluster.connection import MissingRight, client_arguments
from stream.kafka.cluster.topics import MAX_MESSAGE_BYTES, Topic

log = logging.getLogger(__name__)

Headers = Sequence[tuple[str, bytes]]

FETCH_BYTES = 8 * 2**20  # the most that a reader holds, so a backlog waits in Kafka and not in memory
FETCH_WAIT_MS = 250  # a seek or a question about offsets waits behind a fetch
BATCH_BYTES = 256 * 2**10
DELIVERY_TIMEOUT_S = 120
CLOSE_TIMEOUT_S = 3
SILENCE_S = 30
# The broker stores what the client cannot decode, such as a header whose name is not UTF-8.
UNDECODABLE = (UnicodeDecodeError, CorruptRecordException)

bound_decompression()


class Outgoing(NamedTuple):
    topic: Topic
    value: bytes | None
    key: bytes | None = None
    headers: Headers = ()
    partition: int | None = None


def header(record: ConsumerRecord, name: str) -> bytes | None:
    return next((value or b"" for key, value in record.headers if key == name), None)


async def _stop(client: AIOKafkaConsumer | AIOKafkaProducer) -> None:
    """With no broker, stopping may fail, or last until one is back: let it finish alone."""
    await asyncio.wait([asyncio.gather(client.stop(), return_exceptions=True)], timeout=CLOSE_TIMEOUT_S)


class Reader:
    """Reads every partition of one topic, from its oldest record. It joins no group and commits nothing.

    The methods that take or give one offset are for topics with one partition.
    """

    def __init__(
        self, settings: KafkaSettings, topic: Topic, skips_deleted: bool = False, with_open_transactions: bool = False
    ) -> None:
        self.name = topic.name(settings)
        self._first = TopicPartition(self.name, 0)
        self._opened_s = time.time()
        self._was_silent = False
        self._consumer = AIOKafkaConsumer(
            self.name,
            **client_arguments(settings),
            enable_auto_commit=False,
            isolation_level="read_uncommitted" if with_open_transactions else "read_committed",
            auto_offset_reset="earliest" if skips_deleted else "none",  # "none" raises OffsetOutOfRangeError
            fetch_max_wait_ms=FETCH_WAIT_MS,
            fetch_max_bytes=FETCH_BYTES,
            max_partition_fetch_bytes=FETCH_BYTES,
        )

    async def __aenter__(self) -> Self:
        try:
            await self._consumer.start()
            self.pause()  # so that no question waits
            await self._consumer.seek_to_beginning()
        except BaseException as error:
            await self.__aexit__()
            if isinstance(error, TopicAuthorizationFailedError):
                raise MissingRight("Read", f"topic {self.name}") from error
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        # With no broker, `stop` may raise a CancelledError that is not the caller's, and leave its client open.
        await _stop(self._consumer)
        await self._consumer._client.close()

    def pause(self) -> None:
        """Fetch no more until the next read."""
        self._consumer.pause(*self._consumer.assignment())

    async def read(self, wait_s: float = 0, limit: int | None = None) -> list[ConsumerRecord]:
        self._consumer.resume(*self._consumer.paused())
        try:
            batches = await self._consumer.getmany(timeout_ms=int(wait_s * 1000), max_records=limit)
        except TopicAuthorizationFailedError as error:
            raise MissingRight("Read", f"topic {self.name}") from error
        return [record for records in batches.values() for record in records]

    async def read_to_end(self) -> AsyncIterator[list[ConsumerRecord]]:
        """At least all that the topic held at the call."""
        for partition, end in (await self._consumer.end_offsets(list(self._consumer.assignment()))).items():
            while await self._consumer.position(partition) < end:
                yield await self.read(wait_s=1)

    async def skip_to_end(self) -> None:
        await self._consumer.seek_to_end()

    async def skip_to_start(self) -> None:
        await self._consumer.seek_to_beginning()

    async def positions(self) -> dict[int, int]:
        """By partition, as are the offsets of the next three."""
        return {each.partition: await self._consumer.position(each) for each in self._consumer.assignment()}

    async def end_offsets(self) -> dict[int, int]:
        ends = await self._consumer.end_offsets(list(self._consumer.assignment()))
        return {each.partition: offset for each, offset in ends.items()}

    async def offsets_at(self, time_ms: int) -> dict[int, int]:
        """The end, where nothing is that new."""
        ends = await self.end_offsets()
        found = await self._consumer.offsets_for_times(dict.fromkeys(self._consumer.assignment(), time_ms))
        return ends | {each.partition: record.offset for each, record in found.items() if record}

    async def seek_all(self, offsets: Mapping[int, int]) -> None:
        """A partition that is not named is read from its start."""
        starts = await self._consumer.beginning_offsets(list(self._consumer.assignment()))
        for each, start in starts.items():
            self._consumer.seek(each, offsets.get(each.partition, start))

    def seek(self, offset: int) -> None:
        self._consumer.seek(self._first, offset)

    async def position(self) -> int:
        return await self._consumer.position(self._first)

    async def start_offset(self) -> int:
        return (await self._consumer.beginning_offsets([self._first]))[self._first]

    async def end_offset(self) -> int:
        return (await self._consumer.end_offsets([self._first]))[self._first]

    async def oldest(self) -> tuple[int, int | None]:
        """The offset and the timestamp of the oldest message. With none, the topic's first offset."""
        found = (await self._consumer.offsets_for_times({self._first: 0}))[self._first]
        return found or (await self.start_offset(), None)

    async def undecodable_span(self, offset: int) -> range:
        """From this offset, at which a read fails, the offsets of the batch at fault."""
        client = self._consumer._client
        request = FetchRequest(0, 1, FETCH_BYTES, 0, [(self.name, [(0, offset, FETCH_BYTES)])])
        response = await client.send(client.cluster.leader_for_partition(self._first), request)
        batches = MemoryRecords(response.topics[0][1][0][-1] or b"")
        while batches.has_next():
            batch = batches.next_batch()
            try:
                if batch.validate_crc():
                    deque(batch, maxlen=0)
                    continue
            except UNDECODABLE:
                pass
            return range(max(batch.base_offset, offset), batch.next_offset)
        raise KafkaError(f"{self.name} failed to decode at offset {offset}, but not a second time")

    @property
    def known_end(self) -> int:
        """The end as of the last fetch, which costs no request."""
        return self._consumer.last_stable_offset(self._first) or 0

    @property
    def known_end_with_open_transactions(self) -> int:
        return self._consumer.highwater(self._first) or 0

    @property
    def answered_s(self) -> float:
        """When the broker last answered a fetch, by the wall clock."""
        return (self._consumer.last_poll_timestamp(self._first) or 0) / 1000

    @property
    def is_silent(self) -> bool:
        """Whether the broker has stopped answering fetches."""
        return time.time() - max(self.answered_s, self._opened_s) > SILENCE_S

    def say_if_silent(self) -> None:
        """To one who follows a topic, no broker looks just like no news."""
        if self.is_silent != self._was_silent:
            self._was_silent = not self._was_silent
            said = "does not answer for %s, so nothing new can come" if self._was_silent else "answers for %s again"
            log.warning("Kafka %s.", said % self.name)


async def read_any(readers: Sequence[Reader]) -> list[ConsumerRecord]:
    """What the readers have, as soon as one has something, or nothing after about a second."""
    for _ in range(20):
        if records := [record for reader in readers for record in await reader.read()]:
            return records
        await asyncio.sleep(0.05)
    readers[0].say_if_silent()
    return []


class Sender:
    """Nothing counts as sent until `flush` returns. After an error, make a new one."""

    def __init__(self, settings: KafkaSettings) -> None:
        self._settings = settings
        self._producer = AIOKafkaProducer(
            **client_arguments(settings),
            enable_idempotence=True,  # implies acks=all, and keeps the order through retries
            max_batch_size=BATCH_BYTES,
            max_request_size=MAX_MESSAGE_BYTES,
        )
        self._deliveries: list[tuple[str, asyncio.Future[Any]]] = []

    async def __aenter__(self) -> Self:
        try:
            await self._producer.start()
        except BaseException:
            await self._producer.stop()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        for _name, delivery in self._deliveries:
            delivery.cancel()
        await _stop(self._producer)

    async def deliver(self, messages: Iterable[Outgoing]) -> list[int]:
        for message in messages:
            await self.send(message)
        return await self.flush()

    async def send(self, message: Outgoing) -> None:
        """Waits while the broker is behind."""
        topic, value, key, headers, partition = message
        name = topic.name(self._settings)
        try:
            delivery = await self._producer.send(name, value, key, partition, headers=list(headers))
        except TopicAuthorizationFailedError as error:
            raise MissingRight("Write", f"topic {name}") from error
        self._deliveries.append((name, delivery))

    async def flush(self) -> list[int]:
        """The offset of each message since the last flush, once the broker has them all."""
        offsets = []
        for name, delivery in self._deliveries:
            try:
                receipt = delivery.result() if delivery.done() else await asyncio.wait_for(delivery, DELIVERY_TIMEOUT_S)
            except TopicAuthorizationFailedError as error:
                raise MissingRight("Write", f"topic {name}") from error
            except TimeoutError as error:
                raise KafkaTimeoutError(f"{name} took no message for {DELIVERY_TIMEOUT_S} seconds") from error
            offsets.append(receipt.offset)
        self._deliveries.clear()
        return offsets
