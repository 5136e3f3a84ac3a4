"""Appends entries to the log, and decides which of them are marks."""

import asyncio
import secrets
from typing import Any

from monitor.arrays import State
from monitor.shards import SHARD_COUNT
from schemas.settings.kafka import KafkaSettings
from schemas.times import US_PER_DAY
from stream.kafka.cluster.clients import Outgoing, Reader, Sender
from stream.kafka.cluster.parcels import RELEASE
from stream.kafka.cluster.topics import TICKS
from stream.kafka.log.entries import Head, LogReader, Position, append
from stream.storage.snapshots import encode_chunks
from stream.weights.configuration import Configuration

MARK_EVERY_ENTRIES = 2_000
MARK_EVERY_US = US_PER_DAY
MARK_EVERY_LIVE_SETS = 200_000  # once alerts wait for a recovery, it must take seconds


class Overtaken(Exception):
    """Another writer's entry came first."""


class LogWriter:
    def __init__(self, sender: Sender, reader: Reader, start: Position, settings: KafkaSettings) -> None:
        self._sender, self._reader, self._checkpoint_sets = sender, reader, settings.checkpoint_sets
        self._log = LogReader(reader, start)

    @property
    def head(self) -> Head:
        return self._log.position.head

    async def is_overtaken(self) -> bool:
        """Whether another writer's entry is at hand. It costs no request."""
        return await self._log.next_before(0) is not None

    async def catch_up(self) -> None:
        end_offset = await self._reader.end_offset()
        while await self._log.next_before(end_offset):
            pass

    async def append(self, arrays: State, row_count: int = 0, is_mark: bool = False, **changes: Any) -> None:
        """The entry's head is its parent's with these changes. Raises Overtaken."""
        head = self._next_head(row_count, is_mark, changes)
        self._reader.pause()  # so that it does not fetch what is about to be written
        offsets = await append(self._sender, head, await asyncio.to_thread(list, encode_chunks(arrays)))
        end_offset = offsets[-1] + 1
        if end_offset == self._log.position.offset + len(offsets):  # nobody else has written since its parent
            self._log.go_to(Position(offset=end_offset, head=head))
        else:
            await self._log.next_before(end_offset)
        if self.head.id != head.id:
            raise Overtaken
        await self._sender.deliver(Outgoing(TICKS, b"%d" % end_offset, partition=shard) for shard in range(SHARD_COUNT))

    async def configure(self, configuration: Configuration, started_us: int, **changes: Any) -> None:
        """The first entry of a new release is a mark, so that it soon has a checkpoint of its own."""
        is_upgrade = bool(self.head.id) and self.head.release != RELEASE
        changes |= {"configuration_hash": configuration.hash, "configured_by_start_us": started_us}
        await self.append(configuration.arrays(), is_mark=is_upgrade, kind="configuration", **changes)

    def _next_head(self, row_count: int, is_mark: bool, changes: dict[str, Any]) -> Head:
        last = self.head
        sets, entries = last.sets_since_mark + row_count, last.entries_since_mark + 1
        received_us = changes.get("received_us", last.received_us)
        marked_us = last.marked_us or received_us
        is_mark |= (
            sets >= self._checkpoint_sets
            or (changes.get("kind") == "live" and sets >= MARK_EVERY_LIVE_SETS)
            or entries >= MARK_EVERY_ENTRIES
            or abs(received_us - marked_us) >= MARK_EVERY_US
        )
        counts = {
            "is_mark": is_mark,
            "marks": last.marks + is_mark,
            "sets_since_mark": 0 if is_mark else sets,
            "entries_since_mark": 0 if is_mark else entries,
            "marked_us": received_us if is_mark else marked_us,
        }
        lineage = {"id": secrets.token_hex(8), "parent": last.id, "release": RELEASE}
        return last.model_copy(update={**lineage, **counts, **changes})
