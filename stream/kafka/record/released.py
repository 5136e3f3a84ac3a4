"""Release 0.1.0 had no record, but kept sets and events for 60 days. They become the start of the record."""

import logging
from collections.abc import AsyncIterator

import orjson

from monitor.arrays import State
from monitor.output import Event
from schemas.settings.kafka import KafkaSettings
from schemas.times import datetime_from_us
from stream.kafka.cluster.admin import open_admin
from stream.kafka.cluster.clients import Reader, Sender, header
from stream.kafka.cluster.parcels import RELEASE_HEADER, ArrayParcels
from stream.kafka.cluster.topics import EVENTS, RECENT_SETS, RECORD
from stream.kafka.record import messages

log = logging.getLogger(__name__)


async def released_record(settings: KafkaSettings) -> AsyncIterator[State]:
    """As parcels of the record."""
    first_us, parcels = None, ArrayParcels()
    async with Reader(settings, RECENT_SETS, skips_deleted=True) as reader:
        async for records in reader.read_to_end():
            for arrays in parcels.whole_among(records):
                known_us = int(arrays["sets"]["known_us"].min())
                first_us = min(first_us or known_us, known_us)
                yield arrays
    async with Reader(settings, EVENTS, skips_deleted=True) as reader:
        async for records in reader.read_to_end():
            sent = (orjson.loads(record.value) for record in records if header(record, RELEASE_HEADER) is None)
            # A message's severity marks it and the later ones as an alert.
            yield messages.event_arrays(Event.of(message, False) for message in sent if not message["data"].get("test"))
    if first_us is not None:
        log.info("The record of element sets is whole from %s on.", f"{datetime_from_us(first_us):%Y-%m-%d %H:%M}Z")
        yield messages.partial_past(first_us)


async def begin_record(settings: KafkaSettings) -> None:
    async with open_admin(settings) as admin:
        if await admin.missing([RECENT_SETS]):
            return
    async with Sender(settings) as sender:
        async for arrays in released_record(settings):
            await sender.deliver(messages.packed(RECORD, arrays))
    log.info("The record has all that %s held. That topic may now be deleted.", RECENT_SETS.name(settings))
