"""Reads the input topic, whatever is in it and whatever has become of it."""

from bisect import bisect_left
from hashlib import blake2b
from typing import NamedTuple

from aiokafka import ConsumerRecord
from aiokafka.errors import OffsetOutOfRangeError

from schemas.times import US_PER_SECOND
from stream.kafka.cluster.clients import UNDECODABLE, Reader
from stream.kafka.intake.clocks import Clocks
from stream.kafka.intake.texts import unfinished_lines
from stream.kafka.log.entries import Head
from stream.process.clock import now_us

MAX_MESSAGES = 20_000
MAX_BYTES = 16 * 2**20
MESSAGES_AT_ONCE = 4  # each may have come compressed, and be very large
LINE_WAIT_S = 0.5
REFETCH_S = 5


class Gap(Exception):
    """The input at these offsets cannot be had. Reading goes on after them."""

    def __init__(self, offsets: range, reason: str, has_expired: bool = False) -> None:
        super().__init__(reason)
        self.offsets, self.has_expired = offsets, has_expired


class TopicReplaced(Exception):
    """The topic is not the one that was read, so its offsets mean something else."""


class Fetched(NamedTuple):
    records: list[ConsumerRecord]
    end_offset: int  # they are all the input before this offset
    clocks: Clocks


def last_before(offset: int, records: list[ConsumerRecord]) -> tuple[int, str] | None:
    """The offset and digest of the last of the records before this offset."""
    count = bisect_left(records, offset, key=lambda record: record.offset)
    if not count:
        return None
    last = records[count - 1]
    return last.offset, blake2b(b"%d %s" % (last.timestamp, last.value or b""), digest_size=8).hexdigest()


class Input:
    def __init__(self, reader: Reader, idle_reader: Reader) -> None:
        """The second reader only asks, as a question to the first would wait behind its fetch."""
        self._reader, self._idle_reader = reader, idle_reader
        self._lines: list[ConsumerRecord] = []  # read, but perhaps the start of a TLE
        self._oldest: tuple[int, int | None] = 0, None  # its offset and timestamp; with no message, the offset to come
        self._drained_us = 0

    async def resume(self, head: Head) -> list[ConsumerRecord]:
        """Go to where the log ends, and fetch again the earlier messages that were held. Raises TopicReplaced."""
        self._lines, self._drained_us = [], 0
        self._oldest = await self._idle_reader.oldest()
        start_offset = await self._idle_reader.start_offset()
        if head.input_offset > await self._idle_reader.end_offset():
            raise TopicReplaced
        last_offset = head.last_input[0] if head.last_input else -1
        if last_offset >= start_offset and last_before(last_offset + 1, await self._at(last_offset)) != head.last_input:
            raise TopicReplaced
        held_offsets = sorted(offset for offset in head.held_offsets if offset >= start_offset)
        held = [record for offset in held_offsets for record in await self._at(offset)]
        self._reader.seek(head.input_offset)
        return held

    async def read(self, wait_s: float) -> Fetched:
        """The messages that wait. Raises Gap and TopicReplaced."""
        since_us = self._drained_us
        new = await self._read_up_to_fault(LINE_WAIT_S if self._lines else wait_s)
        position = await self._reader.position()
        if position >= self._reader.known_end_with_open_transactions:
            self._drained_us = int(self._reader.answered_s * US_PER_SECOND)
        await self._check_topic()
        records = self._lines + new
        ready = len(records) - (unfinished_lines(records) if new else 0)
        self._lines = records[ready:]
        return Fetched(records[:ready], self._lines[0].offset if self._lines else position, Clocks(now_us(), since_us))

    def is_drained_at(self, offset: int) -> bool:
        return offset >= self._reader.known_end

    async def _at(self, offset: int) -> list[ConsumerRecord]:
        """The message there, if there is one that can be read."""
        if offset != await self._reader.position():
            self._reader.seek(offset)
        records: list[ConsumerRecord] = []
        try:
            while await self._reader.position() <= offset:
                records = await self._reader.read(wait_s=1, limit=1)
        except UNDECODABLE:
            return []
        return [record for record in records if record.offset == offset]

    async def _check_topic(self) -> None:
        """In one and the same topic, the oldest message only ever gives way to a later one."""
        (offset, timestamp), (new_offset, new_timestamp) = self._oldest, await self._idle_reader.oldest()
        if new_offset > offset or (new_offset == offset and timestamp is None):
            self._oldest = new_offset, new_timestamp
        elif new_offset < offset or new_timestamp not in (None, timestamp):
            raise TopicReplaced

    async def _read_up_to_fault(self, wait_s: float) -> list[ConsumerRecord]:
        records: list[ConsumerRecord] = []
        size, limit = 0, MESSAGES_AT_ONCE
        while len(records) < MAX_MESSAGES and size < MAX_BYTES:
            offset = await self._reader.position()
            try:
                some = await self._reader.read(wait_s, limit)
            except (OffsetOutOfRangeError, *UNDECODABLE) as error:
                self._reader.seek(offset)
                if limit > 1:  # a failed read gives nothing, so take the messages before the fault one by one
                    limit, wait_s = 1, REFETCH_S
                    continue
                if records or self._lines:
                    break
                raise await self._skip(offset, error) from error
            if not some:
                break
            records += (record for record in some if record.partition == 0)  # others are a fault of the settings
            size, wait_s = size + sum(len(record.value or b"") for record in some), 0
        return records

    async def _skip(self, offset: int, error: Exception) -> Gap | TopicReplaced:
        await self._check_topic()
        if isinstance(error, UNDECODABLE):
            span = await self._idle_reader.undecodable_span(offset)
            gap = Gap(span, f"{_counted(span)} cannot be decoded: {error}")
        elif span := range(offset, await self._idle_reader.start_offset()):
            gap = Gap(span, f"{_counted(span)} expired unread", has_expired=True)
        else:
            return TopicReplaced()
        self._reader.seek(span.stop)
        return gap


def _counted(span: range) -> str:
    return "the message" if len(span) == 1 else f"the {len(span):,} messages from this offset up to {span.stop}"
