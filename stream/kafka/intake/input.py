"""Reads the input topic, whatever is in it."""

import logging

from aiokafka import ConsumerRecord
from aiokafka.errors import CorruptRecordException, OffsetOutOfRangeError, UnsupportedCodecError

from stream.kafka.cluster.clients import Reader
from stream.kafka.intake.texts import unfinished_lines

log = logging.getLogger(__name__)

MAX_MESSAGES = 20_000
LINE_WAIT_S = 0.5
# The broker stores what the client cannot decode, such as a header whose name is not UTF-8.
UNDECODABLE = (UnicodeDecodeError, CorruptRecordException, UnsupportedCodecError)


class Unreadable(Exception):
    """The input from one offset up to another cannot be had."""

    def __init__(self, offset: int, end_offset: int, reason: str) -> None:
        super().__init__(reason)
        self.offset, self.end_offset = offset, end_offset


class Input:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._lines: list[ConsumerRecord] = []  # read, but perhaps the start of a TLE

    async def resume(self, offset: int, held_offsets: tuple[int, ...]) -> list[ConsumerRecord]:
        """Go to an offset, and fetch again the earlier messages that were held."""
        held, start_offset = [], await self._reader.start_offset()
        if offset > await self._reader.end_offset():
            log.error("%s ends before offset %d, so it was made anew: reading all of it", self._reader.name, offset)
            offset, held_offsets = start_offset, ()
        for held_offset in sorted(held for held in held_offsets if held >= start_offset):
            if held_offset != await self._reader.position():
                self._reader.seek(held_offset)
            while not (records := await self._reader.read(wait_s=1, limit=1)):
                pass
            held += records
        self._reader.seek(offset)
        self._lines = []
        return held

    async def read(self, wait_s: float) -> list[ConsumerRecord]:
        """The messages that wait. Raises Unreadable, after which reading goes on."""
        offset = await self._reader.position()
        try:
            new = await self._reader.read(LINE_WAIT_S if self._lines else wait_s, MAX_MESSAGES)
        except (OffsetOutOfRangeError, *UNDECODABLE):
            return await self._read_up_to_fault(offset)
        records = self._lines + new
        ready = len(records) - (unfinished_lines(records) if new else 0)
        self._lines = records[ready:]
        return records[:ready]

    def is_drained_at(self, offset: int) -> bool:
        return offset >= self._reader.known_end

    async def _read_up_to_fault(self, offset: int) -> list[ConsumerRecord]:
        """A failed read gives nothing, so take the messages before the fault one by one."""
        records, self._lines = self._lines, []
        self._reader.seek(offset)
        try:
            while len(records) < MAX_MESSAGES and (one := await self._reader.read(wait_s=1, limit=1)):
                records += one
                offset = one[0].offset + 1
        except (OffsetOutOfRangeError, *UNDECODABLE) as error:
            if not records:
                raise await self._skip(offset, error) from error
            self._reader.seek(offset)
        return records

    async def _skip(self, offset: int, error: Exception) -> Unreadable:
        if isinstance(error, UNDECODABLE):
            self._reader.seek(offset + 1)
            return Unreadable(offset, offset + 1, f"the message, or its batch, cannot be decoded: {error}")
        start_offset = await self._reader.start_offset()
        self._reader.seek(start_offset)
        return Unreadable(offset, start_offset, f"the input from this offset up to {start_offset} expired unread")
