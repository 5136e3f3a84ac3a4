"""The log: a chain of entries, each of which names the one before it.

Any number of sequencers may write at once. Of the entries that name the same parent, the first to be whole counts
and the rest are skipped, so every reader sees the same chain.
"""

from collections import deque
from dataclasses import dataclass
from typing import Literal

from aiokafka import ConsumerRecord
from pydantic import BaseModel

from monitor.arrays import State
from stream.kafka.cluster.clients import Reader, Sender, header
from stream.kafka.cluster.parcels import VERSION_HEADER, Parcels, check_version, parcel
from stream.kafka.cluster.topics import LOG
from stream.storage.snapshots import decode_chunks

ENTRY_HEADER = "orbwatch-entry"
LOG_VERSION = 2

Kind = Literal["nothing", "configuration", "satcat", "missions", "replay", "live", "heard"]


class Head(BaseModel, frozen=True):
    """What an entry holds, and all that a sequencer needs to go on from it. The default is the empty log."""

    id: str = ""
    parent: str = ""
    release: str = ""  # that wrote it
    kind: Kind = "nothing"
    input_offset: int = 0  # it covers the input from its parent's offset up to this one
    held_offsets: tuple[int, ...] = ()  # but for these: parts of batches that are not yet whole
    last_input: tuple[int, str] | None = None  # the offset and digest of the last message, to know the topic again
    input_drained: bool = True
    received_us: int = 0  # of its input; it goes back only when a clock is corrected
    configuration_hash: str = ""
    configured_by_start_us: int = 0  # when the worker whose configuration is in force was started
    is_rebuilding: bool = False  # `rebuild` is writing the log, and nobody else may
    is_mark: bool = False  # every shard writes a checkpoint after this entry
    marks: int = 0
    sets_since_mark: int = 0
    entries_since_mark: int = 0
    marked_us: int = 0


class Position(BaseModel, frozen=True):
    """The place in the log just after an entry."""

    offset: int = 0
    head: Head = Head()


@dataclass(frozen=True, slots=True)
class Entry:
    position: Position
    chunks: list[bytes]

    @property
    def head(self) -> Head:
        return self.position.head

    def arrays(self) -> State:
        return decode_chunks(self.chunks)


async def append(sender: Sender, head: Head, chunks: list[bytes]) -> list[int]:
    """Returns the offsets of its records. If another's came between its parent and them, it may not count."""
    headers = [(VERSION_HEADER, b"%d" % LOG_VERSION), (ENTRY_HEADER, head.model_dump_json().encode())]
    return await sender.deliver(parcel(LOG, chunks, headers))


async def fence(sender: Sender) -> None:
    """An entry that never counts. A worker whose release cannot read its format exits when it meets it."""
    await append(sender, Head(parent="none"), [b""])


class Chain:
    """Picks the entries that count out of the log's records."""

    def __init__(self, head: Head) -> None:
        self._head = head
        self._parcels = Parcels()

    def add(self, record: ConsumerRecord) -> Entry | None:
        check_version(record, LOG_VERSION)
        head = Head.model_validate_json(header(record, ENTRY_HEADER) or b"")
        if head.parent != self._head.id or not (parts := self._parcels.add(record)):
            return None
        self._head, self._parcels = head, Parcels()
        return Entry(Position(offset=record.offset + 1, head=head), [part.value for part in parts])


class LogReader:
    def __init__(self, reader: Reader, position: Position) -> None:
        self._reader = reader
        self.go_to(position)

    def go_to(self, position: Position) -> None:
        self.position = position
        self._chain = Chain(position.head)
        self._entries: deque[Entry] = deque()
        self._reader.seek(position.offset)

    async def next_before(self, offset: int) -> Entry | None:
        """The next entry. Returns None, rather than wait for one, once the log is read up to this offset."""
        while not self._entries:
            is_due = await self._reader.position() < offset
            records = await self._reader.read(wait_s=1 if is_due else 0)
            if not records and not is_due:
                return None
            self._entries.extend(filter(None, map(self._chain.add, records)))
        entry = self._entries.popleft()
        self.position = entry.position
        return entry

    @property
    def is_behind(self) -> bool:
        """Whether the log went on past this position at the last fetch."""
        return self.position.offset < self._reader.known_end
