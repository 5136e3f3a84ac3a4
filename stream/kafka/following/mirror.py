"""Fills a local archive from the output topics, for the commands that read with `--broker`."""

import logging
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, ExitStack, closing, contextmanager
from functools import partial
from itertools import groupby
from operator import attrgetter
from pathlib import Path

import orjson
from aiokafka import ConsumerRecord

from monitor.arrays import State, unpacked_json
from monitor.output import Score
from schemas.errors import UserError
from schemas.settings.detection import DetectionSettings
from schemas.settings.kafka import KafkaSettings
from schemas.settings.root import Settings
from stream.archive.record import Record
from stream.archive.writer import ArchiveWriter
from stream.kafka.cluster.admin import open_admin, require_topics
from stream.kafka.cluster.clients import Reader, read_any
from stream.kafka.cluster.parcels import ArrayParcels, check_version
from stream.kafka.cluster.running import run
from stream.kafka.cluster.topics import ARCHIVE, CATALOG, RECENT_SETS, RECORD, SCORES, Topic
from stream.kafka.following.copies import copy_path
from stream.kafka.record.messages import store
from stream.kafka.record.released import released_record
from stream.storage.snapshots import decode_state

log = logging.getLogger(__name__)

MIRRORED = (CATALOG, RECORD, ARCHIVE, SCORES)
TOMBSTONES_KEPT_S = 12 * 3600  # Kafka keeps them for a day by default


@contextmanager
def mirrored_archive(settings: Settings, follow: Callable[[Path], None] | None = None) -> Iterator[Path]:
    """What the topics hold now. With `follow`, call that once the copy has caught up, and copy on without end."""
    topics, identity, has_only_released = run(_survey(settings.kafka))
    with ExitStack() as stack:
        try:
            path = stack.enter_context(copy_path(settings, identity))
            connection = stack.enter_context(closing(sqlite3.connect(path)))
            copier = _Copier(settings, connection)
            run(copier.copy(topics, has_only_released, follow and partial(follow, path)))
        except sqlite3.DatabaseError as error:
            raise UserError(
                f"Cannot write the local copy of the record: {error}. Delete it, or give it more room "
                "(kafka.copies and TMPDIR)."
            ) from error
        yield path


async def _survey(settings: KafkaSettings) -> tuple[list[Topic], object | None, bool]:
    """The topics to copy, what tells this record from any other, and whether only release 0.1.0 has written here."""
    await require_topics(settings, [CATALOG, ARCHIVE, SCORES])
    async with open_admin(settings) as admin:
        missing = await admin.missing([RECORD, RECENT_SETS])
    if RECORD in missing and RECENT_SETS not in missing:
        log.warning(
            "Topic %s does not exist, or this user has no ACL to Read it. Showing the sets and events that release "
            "0.1.0 has written until now.",
            RECORD.name(settings),
        )
        return [CATALOG, ARCHIVE, SCORES], None, True
    await require_topics(settings, [RECORD])
    async with Reader(settings, RECORD) as reader:
        offset, timestamp = await reader.oldest()
    if timestamp is None:
        return list(MIRRORED), None, RECENT_SETS not in missing
    return list(MIRRORED), (sorted(settings.brokers), offset, timestamp), False


class _Copier:
    """Each commit holds how far each topic was read, and the next command goes on from there."""

    def __init__(self, settings: Settings, connection: sqlite3.Connection) -> None:
        self._settings, self._db = settings.kafka, connection
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA synchronous = NORMAL")
        connection.execute(
            "CREATE TABLE IF NOT EXISTS copied (topic, partition, offset, time_s, PRIMARY KEY (topic, partition))"
        )
        self._writer = ArchiveWriter(connection, settings.archive)
        self._parcels = {topic.name(self._settings): ArrayParcels() for topic in (RECORD, ARCHIVE)}
        scores, oldest_s = SCORES.name(self._settings), time.time() - TOMBSTONES_KEPT_S
        if connection.execute("DELETE FROM copied WHERE topic = ? AND time_s < ?", (scores, oldest_s)).rowcount:
            connection.execute("DELETE FROM copied WHERE topic = ?", (scores,))
            connection.execute("DELETE FROM archive_scores")
        connection.commit()

    async def copy(self, topics: list[Topic], with_released: bool, caught_up: Callable[[], None] | None) -> None:
        """With `caught_up`, call that and copy on without end."""
        if not self._db.execute("SELECT 1 FROM copied").fetchone():
            log.info("Copying the record from the broker. Later commands read only what is new.")
        if with_released:
            async for arrays in released_record(self._settings):
                store(arrays, self._writer)
        async with AsyncExitStack() as stack:
            readers = []
            for topic in topics:
                readers.append(reader := await stack.enter_async_context(Reader(self._settings, topic, True)))
                copied = self._db.execute("SELECT partition, offset FROM copied WHERE topic = ?", (reader.name,))
                await reader.seek_all(dict(copied.fetchall()))
                async for records in reader.read_to_end():
                    self._take(records)
                if topic is RECORD and await reader.start_offset() and (first_us := Record(self._db).first_known_us()):
                    self._writer.note_whole_since(first_us)  # its start has expired
            self._db.commit()
            if caught_up:
                caught_up()
            while caught_up:
                self._take(await read_any(readers))

    def _take(self, records: list[ConsumerRecord]) -> None:
        for name, of_topic in groupby(records, key=attrgetter("topic")):
            batch = list(of_topic)
            if name in self._parcels:
                for arrays in self._parcels[name].whole_among(batch):
                    store(arrays, self._writer)
                if self._parcels[name].offsets:  # the next command must read the parts that wait again
                    continue
            elif name == SCORES.name(self._settings):
                latest = {record.key.decode(): record.value for record in batch}
                self._writer.add_scores([Score(key, value and orjson.loads(value)) for key, value in latest.items()])
            else:
                for record in batch:
                    check_version(record)
                    self._describe(decode_state(record.value))
            ends = {record.partition: record.offset + 1 for record in batch}
            rows = [(name, *end, time.time()) for end in ends.items()]
            self._db.executemany("INSERT OR REPLACE INTO copied VALUES (?, ?, ?, ?)", rows)
        self._db.commit()

    def _describe(self, arrays: State) -> None:
        if "versions" not in arrays:
            self._writer.describe(**arrays)
            return
        versions = unpacked_json(arrays["versions"])
        settings = DetectionSettings.model_validate(versions["settings"])
        self._writer.note_versions(settings, versions["weights"], since_us=versions["since_us"], code=versions["code"])
