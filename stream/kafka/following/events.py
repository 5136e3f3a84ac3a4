"""Follows the event or alert topics."""

import asyncio
from collections.abc import AsyncGenerator, Iterator
from contextlib import AsyncExitStack
from typing import Any

import orjson

from schemas.settings.kafka import KafkaSettings
from stream.kafka.cluster.admin import require_topics
from stream.kafka.cluster.clients import Reader, read_any
from stream.kafka.cluster.running import blocking
from stream.kafka.cluster.topics import ALERTS, EVENTS

Message = dict[str, Any]

REMEMBERED_IDS = 500_000  # a repeat lies at most two checkpoints back


def follow_events(settings: KafkaSettings, alerts_only: bool, from_start: bool, stop_at_end: bool) -> Iterator[Message]:
    """Each message once. What the topics held at the start comes in order of time."""
    batches = _batches(settings, alerts_only, from_start, stop_at_end)
    seen: set[str] = set()
    seen_earlier: set[str] = set()
    with blocking() as wait:
        try:
            while (batch := wait(anext(batches, None))) is not None:
                for message in batch:
                    if message["id"] not in seen and message["id"] not in seen_earlier:
                        seen.add(message["id"])
                        yield message
                if len(seen) > REMEMBERED_IDS:
                    seen, seen_earlier = set(), seen
        finally:
            wait(batches.aclose())


async def _batches(
    settings: KafkaSettings, alerts_only: bool, from_start: bool, stop_at_end: bool
) -> AsyncGenerator[list[Message]]:
    topics = list(ALERTS.values()) if alerts_only else [EVENTS]
    await require_topics(settings, topics)
    async with AsyncExitStack() as stack:
        readers = [await stack.enter_async_context(Reader(settings, topic, skips_deleted=True)) for topic in topics]
        if from_start:
            values = [
                record.value for reader in readers async for records in reader.read_to_end() for record in records
            ]
            values.sort(key=lambda value: orjson.loads(value)["time"])  # as bytes they take a tenth of the memory
            for start in range(0, len(values), 1_000):
                yield [orjson.loads(value) for value in values[start : start + 1_000]]
        else:
            await asyncio.gather(*(reader.skip_to_end() for reader in readers))
        while not stop_at_end:
            yield [orjson.loads(record.value) for record in await read_any(readers)]
