"""Reads the log for a set of shards: delivers what follows from each entry, and writes checkpoints."""

import asyncio
import logging
import time
from contextlib import AsyncExitStack
from functools import partial

from monitor.engine import Monitor
from monitor.shards import Shards
from schemas.settings.kafka import KafkaSettings
from schemas.times import US_PER_SECOND
from stream.kafka.cluster.clients import Reader, Sender
from stream.kafka.cluster.parcels import RELEASE
from stream.kafka.cluster.topics import ELSETS, LOG, PROGRESS
from stream.kafka.cluster.watchdog import NO_ANSWER
from stream.kafka.log.entries import Entry, LogReader, Position, fence
from stream.kafka.log.progress import Progress
from stream.kafka.record.released import begin_record
from stream.kafka.worker.background import Background
from stream.kafka.worker.commit import Committer
from stream.kafka.worker.recovery import recover
from stream.kafka.worker.results import KEEPER_SHARD, ShardedReplica
from stream.kafka.worker.upgrade import Upgrade, read_heard
from stream.metrics.registry import Metrics
from stream.replica import Replica
from stream.weights.configuration import Configuration

log = logging.getLogger(__name__)

BACKLOG_GAUGES_EVERY_S = 5  # more often than Prometheus asks


class Detector:
    """After any error, close it and start another."""

    def __init__(self, settings: KafkaSettings, own: Configuration, metrics: Metrics) -> None:
        self._settings = settings
        self._own = own
        self._own_hash = own.hash
        self._metrics = metrics
        self._clients = AsyncExitStack()
        self.input_offset: int | None = None  # how far it has come
        self._noticed: set[str] = set()
        self._is_shown, self._show_after_s = False, 0.0
        self._are_scores_due = False
        self._committing, self._checkpointing = Background(), Background()

    async def start(self, shards: Shards) -> None:
        self._metrics.not_ready = "loading a checkpoint"
        sender = await self._clients.enter_async_context(Sender(self._settings))
        self._progress = Progress(await self._clients.enter_async_context(Reader(self._settings, PROGRESS)))
        self._log_topic = await self._clients.enter_async_context(Reader(self._settings, LOG))
        position, parts = await recover(self._settings, self._progress, self._log_topic, shards)
        if parts:
            configuration = Configuration.from_arrays(parts.pop("configuration"))
            replica = await asyncio.to_thread(Replica.restore, configuration, parts, shards)
        else:  # the log's first entry replaces this configuration
            replica = Replica(self._own, Monitor(self._own.settings, self._own.weights, shards))
        self._replica = ShardedReplica(replica, ELSETS.name(self._settings), self._metrics)
        await self._prepare_upgrade(position, sender)
        self._committer = Committer(
            self._settings, sender, self._progress, self._replica, self._checkpointing, self._metrics
        )
        self._backlog_end = await self._log_topic.end_offset()
        self._reached_before = max(map(self._progress.log_offset_of, shards.owned))
        self._log = LogReader(self._log_topic, position)
        self._metrics.not_ready = "reading the log"
        fields = {"checkpoint": position.head.marks, "objects": self._replica.monitor.object_count}
        log.info("Working for shards %s", sorted(shards.owned), extra=fields)

    async def close(self) -> None:
        self._metrics.hide_state()
        await self._committing.cancel()
        await self._checkpointing.cancel()
        await self._clients.aclose()

    @property
    def shards(self) -> Shards:
        return self._replica.monitor.shards

    async def keep_only(self, shards: Shards) -> None:
        """Giving up shards needs no checkpoint."""
        await asyncio.to_thread(self._replica.keep_only, shards)
        self._is_shown = False
        log.info("Working for shards %s", sorted(shards.owned))

    async def read_next(self, log_offset: int) -> bool:
        """Work through one entry. False if there is none, and the log is read up to this offset."""
        self._checkpointing.check()
        entry = await self._log.next_before(max(log_offset, self._backlog_end))
        await self._progress.read_on()
        if entry:
            self._metrics.lag_seconds.set(max(time.time() - entry.head.received_us / US_PER_SECOND, 0))
            await self._work(entry)
            self._is_shown = False
        else:
            await self._committing.finish()
            if self._are_scores_due:  # what followed the last entry did not count
                await self._committer.send_scores()
                self._are_scores_due = False
        self.input_offset = self._log.position.head.input_offset
        # Gauges from the part that is read again would bring closed warnings back.
        if not entry or self._log.position.offset >= self._reached_before:
            await self._show_state(is_idle=not entry)
        return entry is not None

    async def _prepare_upgrade(self, position: Position, sender: Sender) -> None:
        others = self._progress.reached_by_others
        reached = {shard: others[shard] for shard in self.shards.owned if others.get(shard, -1) >= position.offset}
        if not reached:
            return
        self._metrics.not_ready = "taking over from another release"
        await fence(sender)
        heard = await read_heard(self._settings, self._replica.monitor.open_events(), self.shards)
        self._replica.upgrade = Upgrade(reached, heard)
        if reached.get(KEEPER_SHARD) == self._progress.log_offset_of(KEEPER_SHARD):
            await begin_record(self._settings)

    async def _work(self, entry: Entry) -> None:
        position, head, replica = entry.position, entry.head, self._replica
        done = {shard for shard in self.shards.owned if self._progress.log_offset_of(shard) >= position.offset}
        result = await asyncio.to_thread(replica.apply, entry, self._progress.delivered(position), done)
        if position.offset <= self._backlog_end:
            await asyncio.to_thread(replica.monitor.pairs.presume_scores_sent)
        # In a backlog of history they would be replaced within moments. A restored monitor gives them all again.
        with_scores = (head.is_mark and replica.monitor.is_live) or (head.input_drained and not self._log.is_behind)
        self._are_scores_due = head.input_drained and not with_scores
        # Halfway through an upgrade, the state holds events that nobody has been told of.
        is_new_mark = head.is_mark and position.offset > self._progress.checkpointed.offset
        with_checkpoint = is_new_mark and not replica.upgrade.is_pending
        await self._committing.start(partial(self._committer.commit, position, result, with_scores, with_checkpoint))
        if with_scores or with_checkpoint:
            await self._committing.finish()

    async def _show_state(self, is_idle: bool) -> None:
        if not self._is_shown and (not self._log.is_behind or is_idle or time.monotonic() > self._show_after_s):
            await asyncio.to_thread(self._metrics.show_state, self._replica.monitor)
            self._is_shown, self._show_after_s = True, time.monotonic() + BACKLOG_GAUGES_EVERY_S
        self._metrics.not_ready = "a rebuild is unfinished" if self._log.position.head.is_rebuilding else None
        if is_idle:
            self._metrics.lag_seconds.set(0)
            if self._log_topic.is_silent:
                self._metrics.not_ready = NO_ANSWER
            await self._notice_configuration()

    async def _notice_configuration(self) -> None:
        head, monitor = self._log.position.head, self._replica.monitor
        if head.configuration_hash in self._noticed or head.release != RELEASE or not monitor.object_count:
            return
        self._noticed.add(head.configuration_hash)
        if head.configuration_hash != self._own_hash:
            log.warning(
                "This worker's detection settings or weights differ from those in the log, which it follows. "
                "A change takes effect once every worker has been restarted with it."
            )
        for entry in await asyncio.to_thread(monitor.unmatched_fleet_entries):
            log.warning("%s", entry)
