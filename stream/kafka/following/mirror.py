"""Fills a local archive from the output topics, for `view` and `report`."""

from collections.abc import Callable
from contextlib import AsyncExitStack

import orjson
from aiokafka import ConsumerRecord

from monitor.arrays import State, unpacked_json
from monitor.output import Event, Score
from schemas.settings.detection import DetectionSettings
from schemas.settings.kafka import KafkaSettings
from stream.archive.writer import ArchiveWriter
from stream.kafka.cluster.admin import require_topics
from stream.kafka.cluster.clients import Reader, read_any
from stream.kafka.cluster.parcels import MAX_PARTS, Parcels, check_version
from stream.kafka.cluster.running import run
from stream.kafka.cluster.topics import ARCHIVE, CATALOG, EVENTS, RECENT_SETS, SCORES
from stream.storage.snapshots import decode_chunks, decode_state

MIRRORED = (CATALOG, RECENT_SETS, ARCHIVE, EVENTS, SCORES)
ABANDONED_MS = 3_600_000  # a worker was killed between the parts of a parcel, and another has sent it whole


def mirror(
    settings: KafkaSettings,
    writer: ArchiveWriter,
    commit: Callable[[], None],
    once: bool,
    caught_up: Callable[[], None],
) -> None:
    """Blocks. `commit` is called after each batch and about every second, and may raise to end the mirroring."""
    run(_mirror(settings, _Copier(settings, writer), commit, once, caught_up))


async def _mirror(
    settings: KafkaSettings, copier: "_Copier", commit: Callable[[], None], once: bool, caught_up: Callable[[], None]
) -> None:
    await require_topics(settings, MIRRORED)
    async with AsyncExitStack() as stack:
        readers = []
        for topic in MIRRORED:
            readers.append(await stack.enter_async_context(Reader(settings, topic, skips_deleted=True)))
            async for records in readers[-1].read_to_end():
                copier.copy(records)
                commit()
        caught_up()
        while not once:
            copier.copy(await read_any(readers))
            commit()


class _Copier:
    def __init__(self, settings: KafkaSettings, writer: ArchiveWriter) -> None:
        self._topics = {topic.name(settings): topic for topic in MIRRORED}
        self._writer = writer
        self._parcels = Parcels()

    def copy(self, records: list[ConsumerRecord]) -> None:
        events, scores = [], []
        for record in records:
            topic = self._topics[record.topic]
            if topic is EVENTS:
                events.append(Event(orjson.loads(record.value), is_alert=False))  # its severity marks an alert
            elif topic is SCORES:
                scores.append(Score(record.key.decode(), record.value and orjson.loads(record.value)))
            elif topic is CATALOG:
                check_version(record)
                self._store(decode_state(record.value))
            else:
                check_version(record)
                while self._parcels.is_over(2 * MAX_PARTS, before_ms=record.timestamp - ABANDONED_MS):
                    self._parcels.drop_oldest()
                if parts := self._parcels.add(record):
                    self._store(decode_chunks(part.value for part in parts))
        self._writer.add_events(events)
        self._writer.add_scores(scores)

    def _store(self, arrays: State) -> None:
        if "alert" in arrays:
            self._writer.add_events([Event(unpacked_json(arrays["alert"]), True, arrays.get("evidence"))])
        elif "day" in arrays:
            self._writer.add_days([arrays["day"]])
        elif "sets" in arrays:
            self._writer.add_sets(arrays["sets"], unpacked_json(arrays["mode"]), arrays["outcomes"])
        elif "versions" in arrays:
            versions = unpacked_json(arrays["versions"])
            settings = DetectionSettings.model_validate(versions["settings"])
            self._writer.note_versions(
                settings, versions["weights"], since_us=versions["since_us"], code=versions["code"]
            )
        else:
            self._writer.describe(**arrays)
