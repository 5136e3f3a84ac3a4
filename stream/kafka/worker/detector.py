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
from stream.kafka.cluster.clients import Outgoing, Reader, Sender
from stream.kafka.cluster.topics import ELSETS, LOG, PROGRESS
from stream.kafka.log.checkpoints import write_parts
from stream.kafka.log.entries import Entry, LogReader, Position
from stream.kafka.log.progress import Progress, Receipt, report
from stream.kafka.worker.background import Background
from stream.kafka.worker.outputs import score_messages
from stream.kafka.worker.recovery import recover
from stream.kafka.worker.replica import KEEPER_SHARD, Replica
from stream.metrics.registry import Metrics
from stream.process.threads import in_threads
from stream.weights.configuration import Configuration

log = logging.getLogger(__name__)

RECEIPT_DIGESTS = 20_000
BROKER_SILENCE_S = 30
BACKLOG_GAUGES_EVERY_S = 5  # more often than Prometheus asks


class Detector:
    """After any error, close it and start another."""

    def __init__(self, settings: KafkaSettings, own: Configuration, metrics: Metrics) -> None:
        self._settings = settings
        self._own = own
        self._own_hash = own.hash
        self._metrics = metrics
        self._clients = AsyncExitStack()
        self._noticed: set[str] = set()
        self._is_shown, self._show_after_s = False, 0.0
        self._are_scores_due = False
        self._delivering, self._checkpointing = Background(), Background()

    async def start(self, shards: Shards) -> None:
        self._metrics.not_ready = "loading a checkpoint"
        self._sender = await self._clients.enter_async_context(Sender(self._settings))
        self._progress = Progress(await self._clients.enter_async_context(Reader(self._settings, PROGRESS)))
        self._log_topic = await self._clients.enter_async_context(Reader(self._settings, LOG))
        position, parts = await recover(self._settings, self._progress, self._log_topic, shards)
        input_topic = ELSETS.name(self._settings)
        if parts:
            self._replica = await asyncio.to_thread(Replica.restore, parts, shards, input_topic, self._metrics)
        else:  # the log's first entry replaces this configuration
            monitor = Monitor(self._own.settings, self._own.weights, shards)
            self._replica = Replica(self._own, monitor, input_topic, self._metrics)
        self._backlog_end = await self._log_topic.end_offset()
        self._reached_before = max(map(self._progress.log_offset_of, shards.owned))
        self._log = LogReader(self._log_topic, position)
        self._metrics.not_ready = "reading the log"
        fields = {"checkpoint": position.head.marks, "objects": self._replica.monitor.object_count}
        log.info("Working for shards %s", sorted(shards.owned), extra=fields)

    async def close(self) -> None:
        self._metrics.hide_state()
        await self._delivering.cancel()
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
            await self._delivering.finish()
            if self._are_scores_due:  # what followed the last entry did not count
                await self._send_scores()
        # Gauges from the part that is read again would bring closed warnings back.
        if not entry or self._log.position.offset >= self._reached_before:
            await self._show_state(is_idle=not entry)
        return entry is not None

    async def _work(self, entry: Entry) -> None:
        position, head, replica = entry.position, entry.head, self._replica
        done = {shard for shard in self.shards.owned if self._progress.log_offset_of(shard) >= position.offset}
        is_repeat = done == self.shards.owned
        result = await asyncio.to_thread(replica.apply, entry, self._progress.delivered(position), is_repeat)
        if position.offset <= self._backlog_end:
            await asyncio.to_thread(replica.monitor.pairs.presume_scores_sent)
        records = () if KEEPER_SHARD in done else result.records
        receipts = self._receipts(position, result.digests) if result.digests or not is_repeat else []
        # In a backlog of history they would be replaced within moments. A restored monitor gives them all again.
        self._are_scores_due = head.input_drained
        with_scores = (head.is_mark and replica.monitor.is_live) or (head.input_drained and not self._log.is_behind)

        async def deliver() -> None:
            with self._metrics.stage("send"):
                await self._sender.deliver(result.events)
                await self._sender.deliver(await asyncio.to_thread(list, records))
                if with_scores:
                    await self._send_scores()
            await self._sender.deliver(receipts)

        await self._delivering.start(deliver)
        if with_scores or head.is_mark:  # scores need the monitor at rest, and a checkpoint all that came before it
            await self._delivering.finish()
        if head.is_mark:
            await self._start_checkpoint(position)

    async def _send_scores(self) -> None:
        """The objects' go out while PairWatch works on the pairs'."""
        monitor = self._replica.monitor
        of_objects = await asyncio.to_thread(monitor.take_object_scores)
        _, of_pairs = await asyncio.gather(
            self._sender.deliver(score_messages(of_objects)), asyncio.to_thread(monitor.take_scores, in_threads)
        )
        await self._sender.deliver(score_messages(of_pairs))
        self._are_scores_due = False

    def _receipts(self, position: Position, digests: list[str]) -> list[Outgoing]:
        receipts = (
            Receipt(
                shards=tuple(sorted(self.shards.owned)),
                log_offset=position.offset,
                input_offset=position.head.input_offset,
                is_live=self._replica.monitor.is_live,
                digests=tuple(digests[start : start + RECEIPT_DIGESTS]),
            )
            for start in range(0, max(len(digests), 1), RECEIPT_DIGESTS)
        )
        return list(map(report, receipts))

    async def _start_checkpoint(self, position: Position) -> None:
        """Work waits only while the state is compressed."""
        if position.offset <= self._progress.checkpointed.offset:
            return
        await self._checkpointing.finish()  # so that only one is ever held in memory
        with self._metrics.stage("checkpoint"):
            parts = await asyncio.to_thread(self._replica.checkpoint_parts, self._progress.written_parts(position))
        await self._checkpointing.start(partial(self._write_checkpoint, position, parts))

    async def _write_checkpoint(self, position: Position, parts: dict[str, list[bytes]]) -> None:
        object_count = self._replica.monitor.object_count
        async with Sender(self._settings) as sender:  # of its own, so that no alert waits behind the chunks
            await write_parts(sender, position, parts)
        self._metrics.note_checkpoint()
        log.info("Wrote checkpoint %d", position.head.marks, extra={"objects": object_count})

    async def _show_state(self, is_idle: bool) -> None:
        if not self._is_shown and (not self._log.is_behind or is_idle or time.monotonic() > self._show_after_s):
            await asyncio.to_thread(self._metrics.show_state, self._replica.monitor)
            self._is_shown, self._show_after_s = True, time.monotonic() + BACKLOG_GAUGES_EVERY_S
        self._metrics.not_ready = None
        if is_idle:
            self._metrics.lag_seconds.set(0)
            if self._log_topic.silence_s > BROKER_SILENCE_S:
                self._metrics.not_ready = "no answer from Kafka"
            await self._notice_configuration()

    async def _notice_configuration(self) -> None:
        head, monitor = self._log.position.head, self._replica.monitor
        if head.configuration_hash in self._noticed or not monitor.object_count:
            return
        self._noticed.add(head.configuration_hash)
        if head.configuration_hash != self._own_hash:
            log.warning(
                "This worker's detection settings or weights differ from those in the log, which it follows. "
                "A change takes effect once every worker has been restarted with it."
            )
        for entry in await asyncio.to_thread(monitor.unmatched_fleet_entries):
            log.warning("%s", entry)
