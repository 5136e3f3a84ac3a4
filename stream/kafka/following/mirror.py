"""Fills a local archive from the output topics, for `view` and `report`."""

import logging
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, closing, contextmanager
from pathlib import Path

import orjson
from aiokafka import ConsumerRecord

from monitor.arrays import State, unpacked_json
from monitor.output import Event, Score
from schemas.errors import UserError
from schemas.settings.detection import DetectionSettings
from schemas.settings.kafka import KafkaSettings
from schemas.settings.root import Settings
from stream.archive.writer import ArchiveWriter
from stream.kafka.cluster.admin import require_topics
from stream.kafka.cluster.clients import Reader, read_any
from stream.kafka.cluster.parcels import MAX_PARTS, Parcels, check_version
from stream.kafka.cluster.running import run
from stream.kafka.cluster.topics import ARCHIVE, CATALOG, EVENTS, RECENT_SETS, SCORES
from stream.storage.snapshots import decode_chunks, decode_state

log = logging.getLogger(__name__)

MIRRORED = (CATALOG, RECENT_SETS, ARCHIVE, EVENTS, SCORES)
ABANDONED_MS = 3_600_000  # a worker was killed between the parts of a parcel, and another has sent it whole


@contextmanager
def mirrored_archive(settings: Settings, follow: Callable[[Path], None] | None = None) -> Iterator[Path]:
    """What the topics hold now. With `follow`, call that once the copy has caught up, and copy on without end."""
    with tempfile.TemporaryDirectory(prefix="orbwatch-") as folder:
        path = Path(folder, "archive.sqlite")
        with closing(sqlite3.connect(path)) as connection:
            try:
                connection.execute("PRAGMA journal_mode = WAL")
                connection.execute("PRAGMA synchronous = OFF")
                writer = ArchiveWriter(connection, settings.archive)
                connection.commit()
                log.info("Copying the events and their evidence from the broker.")
                mirror(settings.kafka, writer, connection.commit, not follow, lambda: follow(path) if follow else None)
            except sqlite3.OperationalError as error:
                raise UserError(f"Cannot write the copy in {folder}: {error}. Point TMPDIR at more room.") from error
            yield path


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
        self._writer.add_events(event for event in events if not event.message["data"].get("test"))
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
