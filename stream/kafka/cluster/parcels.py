"""Something too large for one message, sent as several that other writers' messages may come between."""

import re
import secrets
from collections.abc import Iterator, Sequence

from aiokafka import ConsumerRecord

from schemas.errors import UserError
from stream.kafka.cluster.clients import Headers, Outgoing, header
from stream.kafka.cluster.topics import Topic

PART_HEADER = "orbwatch-part"
VERSION_HEADER = "orbwatch-version"
FORMAT_VERSION = 1  # of the records in every internal topic
VERSIONED: Headers = ((VERSION_HEADER, str(FORMAT_VERSION).encode()),)

MAX_PARTS = 256
_PART = re.compile(rb"([\w-]{1,64})/([0-9]{1,3})/([0-9]{1,3})")


class NewerFormat(UserError):
    def __init__(self, what: str) -> None:
        super().__init__(f"{what} was written by a newer orbwatch. Upgrade this one; it has overwritten nothing.")


def check_version(record: ConsumerRecord) -> None:
    version = header(record, VERSION_HEADER) or b""
    where = f"The record at offset {record.offset} of {record.topic}"
    if not version.isdigit():
        raise UserError(f"{where} was not written by orbwatch. Give orbwatch a topic prefix of its own (kafka.prefix).")
    if int(version) > FORMAT_VERSION:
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
