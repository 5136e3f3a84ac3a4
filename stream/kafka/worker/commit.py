"""What a worker writes after each entry of the log, and in what order. That order is the delivery guarantee."""

import asyncio
import logging
from collections.abc import Iterator

from schemas.settings.kafka import KafkaSettings
from stream.kafka.cluster.clients import Outgoing, Sender
from stream.kafka.cluster.parcels import RELEASE
from stream.kafka.log.checkpoints import write_chunks
from stream.kafka.log.entries import Position
from stream.kafka.log.progress import Progress, Receipt, report
from stream.kafka.worker.background import Background
from stream.kafka.worker.outputs import score_messages
from stream.kafka.worker.results import Result, ShardedReplica
from stream.metrics.registry import Metrics

log = logging.getLogger(__name__)

RECEIPT_DIGESTS = 20_000


class Committer:
    def __init__(
        self,
        settings: KafkaSettings,
        sender: Sender,
        progress: Progress,
        replica: ShardedReplica,
        checkpointing: Background,
        metrics: Metrics,
    ) -> None:
        self._settings, self._sender, self._progress = settings, sender, progress
        self._replica, self._metrics = replica, metrics
        self._checkpointing = checkpointing

    async def commit(self, position: Position, result: Result, with_scores: bool, with_checkpoint: bool) -> None:
        """Each step begins only once Kafka has all of the one before, so a worker may die between any two lines.

        The next owner of its shards then loads the last whole checkpoint and works through the log again. It computes
        the same messages, and sends those that no receipt lists. Scores and a checkpoint need the monitor at rest.
        """
        deliver = self._sender.deliver
        with self._metrics.stage("send"):
            # 1. The events and alerts, for which people wait.
            await deliver(result.events)
            # 2. The lasting record, and the dead letters of the sets that the monitor refused.
            await deliver(await asyncio.to_thread(list, result.records))
            # 3. The scores, which are a latest value and may wait for a later entry.
            if with_scores:
                await self.send_scores()
        # 4. The receipt. From here on, nobody sends any of the above again.
        await deliver(self._receipts(position, result))
        if not with_checkpoint:
            return
        # 5. The state as it is now. The next entry waits only while it is compressed.
        await self._checkpointing.finish()  # so that only one is ever held in memory
        with self._metrics.stage("checkpoint"):
            parts = await asyncio.to_thread(self._replica.checkpoint_parts, self._progress.written_parts(position))
        fields = {"objects": self._replica.monitor.object_count}

        async def write_checkpoint() -> None:
            async with Sender(self._settings) as sender:  # of its own, so that no alert waits behind the chunks
                for part, chunks in parts.items():
                    # 6. Each part's chunks.
                    manifest = await write_chunks(sender, position, part, chunks)
                    # 7. Its manifest. Only when every part of two checkpoints has one is the log before them deleted.
                    await sender.deliver([report(manifest)])
            self._metrics.note_checkpoint()
            log.info("Wrote checkpoint %d", position.head.marks, extra=fields)

        await self._checkpointing.start(write_checkpoint)

    async def send_scores(self) -> None:
        """The objects' go out while PairWatch works on the pairs'."""
        monitor = self._replica.monitor
        of_objects = await asyncio.to_thread(monitor.take_object_scores)
        _, of_pairs = await asyncio.gather(
            self._sender.deliver(score_messages(of_objects)), asyncio.to_thread(monitor.take_scores)
        )
        await self._sender.deliver(score_messages(of_pairs))

    def _receipts(self, position: Position, result: Result) -> Iterator[Outgoing]:
        for start in range(0, max(len(result.digests), not result.is_repeat), RECEIPT_DIGESTS):
            yield report(
                Receipt(
                    release=RELEASE,
                    shards=result.shards,
                    log_offset=position.offset,
                    input_offset=position.head.input_offset,
                    is_live=result.is_live,
                    digests=tuple(result.digests[start : start + RECEIPT_DIGESTS]),
                )
            )
