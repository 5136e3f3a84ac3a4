"""Finds the state that a worker starts from, in Kafka alone."""

import logging

from monitor.arrays import State
from monitor.shards import Shards
from schemas.errors import UserError
from schemas.settings.kafka import KafkaSettings
from stream.kafka.cluster.clients import Reader
from stream.kafka.cluster.topics import CHECKPOINTS
from stream.kafka.log.checkpoints import load_parts
from stream.kafka.log.entries import Position
from stream.kafka.log.progress import SHARED_PARTS, Progress, position_of, shard_part
from stream.storage.snapshots import DamagedSnapshot

log = logging.getLogger(__name__)


async def recover(
    settings: KafkaSettings, progress: Progress, log_topic: Reader, shards: Shards
) -> tuple[Position, dict[str, State] | None]:
    """The newest checkpoint that is whole and that the log goes on from, else the start of the log."""
    names = [*SHARED_PARTS, *map(shard_part, shards.owned)]
    await progress.catch_up()
    while True:
        checkpointed = progress.checkpointed
        start_offset, end_offset = await log_topic.start_offset(), await log_topic.end_offset()
        if (furthest := max(checkpointed.offset, *map(progress.log_offset_of, shards.owned))) > end_offset:
            raise _lost(f"{log_topic.name} ends at offset {end_offset}, but workers have read up to {furthest}")
        for checkpoint in progress.complete_checkpoints():
            if position_of(checkpoint).offset >= start_offset:
                try:
                    async with Reader(settings, CHECKPOINTS) as reader:
                        return position_of(checkpoint), await load_parts(reader, [checkpoint[name] for name in names])
                except DamagedSnapshot as error:
                    log.error("Passing over checkpoint %d: %s", position_of(checkpoint).head.marks, error)
        if start_offset == 0:
            return Position(), None
        await progress.catch_up()
        if progress.checkpointed == checkpointed:  # else the others moved on meanwhile, and deleted what was sought
            raise _lost(f"{log_topic.name} starts at offset {start_offset}, and no sound checkpoint leads up to that")


def _lost(cause: str) -> UserError:
    return UserError(
        f"The state cannot be recovered: {cause}. Nothing was overwritten. Restore the topics from a backup, or "
        "publish the history under a new prefix (kafka.prefix)."
    )
