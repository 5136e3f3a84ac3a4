"""The poller's memory, in a compacted topic, so that a new container stays within the providers' limits."""

import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any

import orjson

from schemas.settings.kafka import KafkaSettings
from stream.kafka.cluster.admin import prepare_topics
from stream.kafka.cluster.clients import Outgoing, Reader, Sender
from stream.kafka.cluster.running import Wait, blocking, entered
from stream.kafka.cluster.topics import FEEDS

FRESH_S = 1  # asking the broker takes a moment, and the poller asks for each feed in turn


@contextmanager
def open_ledger(settings: KafkaSettings) -> Iterator["KafkaLedger"]:
    with blocking() as wait, entered(wait, _clients(settings)) as (reader, sender):
        yield KafkaLedger(reader, sender, wait)


@asynccontextmanager
async def _clients(settings: KafkaSettings) -> AsyncIterator[tuple[Reader, Sender]]:
    await prepare_topics(settings, [FEEDS])
    async with Reader(settings, FEEDS) as reader, Sender(settings) as sender:
        yield reader, sender


class KafkaLedger:
    def __init__(self, reader: Reader, sender: Sender, wait: Wait) -> None:
        self._reader, self._sender, self._wait = reader, sender, wait
        self._values: dict[str, bytes | None] = {}
        self._fresh_until = 0.0

    def get(self, key: str) -> dict[str, Any] | None:
        if time.monotonic() >= self._fresh_until:
            self._wait(self._catch_up())
        value = self._values.get(key)
        return orjson.loads(value) if value else None

    def put(self, key: str, value: dict[str, Any]) -> None:
        self._wait(self._sender.deliver([Outgoing(FEEDS, orjson.dumps(value), key.encode())]))
        self._values[key] = orjson.dumps(value)

    async def _catch_up(self) -> None:
        async for records in self._reader.read_to_end():
            self._values |= {record.key.decode(): record.value for record in records}
        self._fresh_until = time.monotonic() + FRESH_S
