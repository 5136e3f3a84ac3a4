"""Goes on from where another release stopped.

This release would say other things about the entries that the other has handled since the last checkpoint. So it works
through those in silence, and then continues or ends each event that readers know as open.
"""

from collections.abc import Iterable

import orjson

from monitor.output import Event
from monitor.shards import Shards, shard_of
from schemas.settings.kafka import KafkaSettings
from stream.kafka.cluster.clients import Reader, header
from stream.kafka.cluster.parcels import RELEASE, RELEASE_HEADER
from stream.kafka.cluster.topics import EVENTS


class Upgrade:
    def __init__(self, reached: dict[int, int] | None = None, heard: Iterable[Event] = ()) -> None:
        self._reached = reached or {}  # by shard, the offset in the log up to which the other release delivered
        self.heard = list(heard)  # the last message of each event

    @property
    def is_pending(self) -> bool:
        return bool(self._reached)

    def take_due_shards(self, log_offset: int) -> Shards:
        """Those for which the entry that ends at this offset is the first of this release's own."""
        due = frozenset(shard for shard, reached in self._reached.items() if reached < log_offset)
        self._reached = {shard: reached for shard, reached in self._reached.items() if shard not in due}
        return Shards(due)

    def keep_only(self, shards: Shards) -> None:
        self._reached = {shard: reached for shard, reached in self._reached.items() if shard in shards.owned}

    def is_silent(self, event: Event) -> bool:
        return self.is_pending and shard_of(event.subject) in self._reached


async def read_heard(settings: KafkaSettings, checkpointed: Iterable[Event], shards: Shards) -> list[Event]:
    """What other releases last said of each event. An open event may be older than all that the topic holds."""
    last = {event.event_id: event for event in checkpointed}
    async with Reader(settings, EVENTS, skips_deleted=True) as reader:
        async for records in reader.read_to_end():
            for record in records:
                if header(record, RELEASE_HEADER) == RELEASE.encode() or not shards.own((record.key or b"").decode()):
                    continue
                data = (message := orjson.loads(record.value))["data"]
                earlier = last.get(data["event_id"])
                is_alert = data["severity"] != "info" or (earlier is not None and earlier.is_alert)
                if not data.get("test") and (not earlier or earlier.sequence < data["sequence"]):
                    last[data["event_id"]] = Event.of(message, is_alert)
    return list(last.values())
