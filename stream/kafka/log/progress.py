"""What the workers have done: which checkpoints are complete, and which messages have been delivered."""

from collections import defaultdict
from typing import Annotated, Literal

from aiokafka import ConsumerRecord
from aiokafka.errors import OffsetOutOfRangeError
from pydantic import BaseModel, Field, TypeAdapter

from monitor.shards import SHARD_COUNT
from schemas.errors import UserError
from stream.kafka.cluster.clients import Outgoing, Reader
from stream.kafka.cluster.parcels import RELEASE, VERSIONED, check_version
from stream.kafka.cluster.topics import PROGRESS
from stream.kafka.log.entries import Position

KEPT_CHECKPOINTS = 2  # the older one serves if the newer is damaged
SHARED_PARTS = ("configuration", "common")


def shard_part(shard: int) -> str:
    return f"shard-{shard}"


ALL_PARTS = frozenset([*SHARED_PARTS, *map(shard_part, range(SHARD_COUNT))])


class Manifest(BaseModel, frozen=True):
    """One part of the state at one mark. It is written after its chunks."""

    type: Literal["manifest"] = "manifest"
    release: str = ""
    position: Position
    part: str
    shard_count: int = SHARD_COUNT
    chunks: dict[int, str]  # SHA-256 by offset in the checkpoints topic

    @property
    def log_offset(self) -> int:
        return self.position.offset


class Receipt(BaseModel, frozen=True):
    """These shards have delivered all that follows from the log up to an offset."""

    type: Literal["receipt"] = "receipt"
    release: str = ""
    shards: tuple[int, ...]
    log_offset: int
    input_offset: int
    is_live: bool
    digests: tuple[str, ...]  # of the event messages, so that a recovery need not send them again


Checkpoint = dict[str, Manifest]
_RECORD: TypeAdapter[Manifest | Receipt] = TypeAdapter(Annotated[Manifest | Receipt, Field(discriminator="type")])


def report(record: Manifest | Receipt) -> Outgoing:
    return Outgoing(PROGRESS, record.model_dump_json().encode(), headers=VERSIONED)


class Progress:
    def __init__(self, reader: Reader) -> None:
        self.is_live = False
        self._reader = reader
        self._receipts: dict[int, Receipt] = {}  # each shard's furthest
        self.reached_by_others: dict[int, int] = {}  # each shard's furthest log offset under another release
        # By log offset and release, as the parts of two releases do not fit together.
        self._checkpoints: defaultdict[tuple[int, str], Checkpoint] = defaultdict(dict)
        self._digests: defaultdict[int, set[str]] = defaultdict(set)  # by log offset, as is the next
        self._first_offsets: dict[int, int] = {}

    async def catch_up(self) -> None:
        while True:
            try:
                async for records in self._reader.read_to_end():
                    self.take(records)
                return
            except OffsetOutOfRangeError:  # what was deleted is older than the checkpoints that are kept
                await self._reader.skip_to_start()

    async def read_on(self, wait_s: float = 0) -> None:
        try:
            self.take(await self._reader.read(wait_s))
        except OffsetOutOfRangeError:
            await self.catch_up()

    def complete_checkpoints(self) -> list[Checkpoint]:
        """Newest first. Only these are loaded, so any set of shards fits the shared parts."""
        return [parts for _, parts in sorted(self._checkpoints.items(), reverse=True) if parts.keys() == ALL_PARTS]

    @property
    def checkpointed(self) -> Position:
        """Of the newest complete checkpoint, else the start of the log."""
        return next(map(position_of, self.complete_checkpoints()), Position())

    def written_parts(self, position: Position) -> set[str]:
        return set(self._checkpoints.get((position.offset, RELEASE), ()))

    def delivered(self, position: Position) -> set[str]:
        return self._digests.get(position.offset, set())

    def log_offset_of(self, shard: int) -> int:
        return self._receipts[shard].log_offset if shard in self._receipts else 0

    @property
    def log_offset(self) -> int:
        """Every shard has delivered all that follows from the log before this offset."""
        return min(map(self.log_offset_of, range(SHARD_COUNT)))

    @property
    def input_offset(self) -> int:
        """Likewise of the input."""
        done = [receipt.input_offset for receipt in self._receipts.values()]
        return min(done) if len(done) == SHARD_COUNT else 0

    def first_offset_since(self, log_offset: int) -> int:
        """Where this topic's records about the log from that offset on begin."""
        return min(offset for about, offset in self._first_offsets.items() if about >= log_offset)

    def take(self, records: list[ConsumerRecord]) -> None:
        for record in records:
            check_version(record)
            item = _RECORD.validate_json(record.value)
            self._first_offsets.setdefault(item.log_offset, record.offset)
            if isinstance(item, Manifest):
                self._take_manifest(item)
                continue
            self.is_live |= item.is_live
            self._digests[item.log_offset].update(item.digests)
            self._receipts |= {shard: item for shard in item.shards if item.log_offset > self.log_offset_of(shard)}
            for shard in item.shards if item.release != RELEASE else ():
                self.reached_by_others[shard] = max(self.reached_by_others.get(shard, 0), item.log_offset)

    def _take_manifest(self, manifest: Manifest) -> None:
        if manifest.shard_count != SHARD_COUNT:
            raise UserError(
                f"The checkpoints under this prefix have {manifest.shard_count} shards, and this release has "
                f"{SHARD_COUNT}. Use the release that wrote them, or publish the history under a new prefix."
            )
        # The first copy of a part counts: its chunks come before those of any later mark, which makes deleting safe.
        self._checkpoints[manifest.log_offset, manifest.release].setdefault(manifest.part, manifest)
        if len(complete := self.complete_checkpoints()) > KEPT_CHECKPOINTS:
            oldest = position_of(complete[KEPT_CHECKPOINTS - 1]).offset
            for key in [key for key in self._checkpoints if key[0] < oldest]:
                del self._checkpoints[key]
            for table in (self._digests, self._first_offsets):
                for log_offset in [log_offset for log_offset in table if log_offset < oldest]:
                    del table[log_offset]


def position_of(checkpoint: Checkpoint) -> Position:
    return checkpoint["common"].position
