"""Something too large for one message, sent as several that other writers' messages may come between."""

import re
import secrets
from collections.abc import Iterable, Iterator, Sequence

from aiokafka import ConsumerRecord

from schemas.errors import UserError
from stream import __version__
from stream.kafka.cluster.clients import Headers, Outgoing, header
from stream.kafka.cluster.topics import Topic
from stream.storage.snapshots import Arrays, decode_chunks

PART_HEADER = "orbwatch-part"
VERSION_HEADER = "orbwatch-version"
RELEASE_HEADER = "orbwatch-release"
RELEASE = __version__  # where none is named, it was 0.1.0
FORMAT_VERSION = 1  # of the records in every internal topic but the log
VERSIONED: Headers = ((VERSION_HEADER, str(FORMAT_VERSION).encode()),)

MAX_PARTS = 256
ABANDONED_MS = 3_600_000  # a worker was killed between the parts of a parcel, and another has sent it whole
_PART = re.compile(rb"([\w-]{1,64})/([0-9]{1,3})/([0-9]{1,3})")


class NewerFormat(UserError):
    def __init__(self, what: str) -> None:
        super().__init__(f"{what} was written by a newer orbwatch. Upgrade this one; it has overwritten nothing.")


def check_version(record: ConsumerRecord, newest: int = FORMAT_VERSION) -> None:
    version = header(record, VERSION_HEADER) or b""
    where = f"The record at offset {record.offset} of {record.topic}"
    if not version.isdigit():
        raise UserError(f"{where} was not written by orbwatch. Give orbwatch a topic prefix of its own (kafka.prefix).")
    if int(version) > newest:
        raise NewerFormat(where)


def parcel(topic: Topic, parts: Sequence[bytes], headers: Headers) -> Iterator[Outgoing]:
    name = secrets.token_hex(8).encode()
    for number, part in enumerate(parts, 1):
        yield Outgoing(topic, part, name, [*headers, (PART_HEADER, b"%s/%d/%d" % (name, number, len(parts)))])


class Parcels:
    """Holds parts until their parcel is whole."""

    def __init__(self) -> None:
        self._waiting: dict[tuple[bytes, int], dict[int, ConsumerRecord]] = {}  # oldest first

    def add(self, record: ConsumerRecord, max_parts: int = MAX_PARTS) -> list[ConsumerRecord]:
        """The parts in order if this was the last one missing, else none."""
        match = _PART.fullmatch(header(record, PART_HEADER) or b"")
        if not match or not 1 <= (number := int(match[2])) <= (count := int(match[3])) <= max_parts:
            raise ValueError(f"the header {PART_HEADER} must be NAME/NUMBER/COUNT, with at most {max_parts} parts")
        parts = self._waiting.setdefault((match[1], count), {})
        parts.setdefault(number, record)
        if len(parts) < count:
            return []
        del self._waiting[match[1], count]
        return [parts[number] for number in sorted(parts)]

    @property
    def offsets(self) -> tuple[int, ...]:
        """Of the parts that wait."""
        return tuple(record.offset for parts in self._waiting.values() for record in parts.values())

    def is_over(self, part_count: int, before_ms: int) -> bool:
        """Whether this many parts wait, or one that came before this time."""
        firsts = (next(iter(parts.values())) for parts in self._waiting.values())
        return len(self.offsets) >= part_count or any(record.timestamp < before_ms for record in firsts)

    def drop_oldest(self) -> list[ConsumerRecord]:
        return list(self._waiting.pop(next(iter(self._waiting))).values())


class ArrayParcels(Parcels):
    """Of named arrays, as workers write them."""

    def whole_among(self, records: Iterable[ConsumerRecord]) -> Iterator[Arrays]:
        for record in records:
            check_version(record)
            while self.is_over(2 * MAX_PARTS, before_ms=record.timestamp - ABANDONED_MS):
                self.drop_oldest()
            if parts := self.add(record):
                yield decode_chunks(part.value for part in parts)
