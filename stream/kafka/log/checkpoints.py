"""Writes, loads and deletes checkpoints."""

import asyncio
from collections.abc import Iterator
from hashlib import sha256

from monitor.arrays import State
from stream.kafka.cluster.admin import Admin
from stream.kafka.cluster.clients import Outgoing, Reader, Sender
from stream.kafka.cluster.parcels import RELEASE, VERSIONED
from stream.kafka.cluster.topics import CHECKPOINTS, LOG, PROGRESS
from stream.kafka.log.entries import Position
from stream.kafka.log.progress import KEPT_CHECKPOINTS, Manifest, Progress, position_of
from stream.storage.snapshots import DamagedSnapshot, decode_chunks


async def write_chunks(sender: Sender, position: Position, part: str, chunks: list[bytes]) -> Manifest:
    hashes, offsets = await asyncio.gather(
        asyncio.to_thread(list, (sha256(chunk).hexdigest() for chunk in chunks)),
        sender.deliver(Outgoing(CHECKPOINTS, chunk, headers=VERSIONED) for chunk in chunks),
    )
    return Manifest(release=RELEASE, position=position, part=part, chunks=dict(zip(offsets, hashes, strict=True)))


async def load_parts(reader: Reader, manifests: list[Manifest]) -> dict[str, State]:
    """One pass over the topic. The compressed chunks are given up as the arrays fill."""
    wanted = {offset for manifest in manifests for offset in manifest.chunks}
    if min(wanted) < await reader.start_offset() or max(wanted) >= await reader.end_offset():
        raise DamagedSnapshot(f"{reader.name} no longer holds all of its chunks")
    chunks: dict[int, bytes] = {}
    reader.seek(min(wanted))
    while await reader.position() <= max(wanted):
        chunks |= {record.offset: record.value for record in await reader.read(wait_s=1) if record.offset in wanted}

    def verified(manifest: Manifest) -> Iterator[bytes]:
        for offset, digest in manifest.chunks.items():
            chunk = chunks.pop(offset, None) or b""
            if sha256(chunk).hexdigest() != digest:
                raise DamagedSnapshot(f"the chunk at offset {offset} of {reader.name} is not as it was written")
            yield chunk

    return {manifest.part: await asyncio.to_thread(decode_chunks, verified(manifest)) for manifest in manifests}


async def delete_old(admin: Admin, progress: Progress) -> None:
    """Delete all that lies behind the checkpoints that are kept."""
    complete = progress.complete_checkpoints()
    if len(complete) < KEPT_CHECKPOINTS:
        return
    oldest = complete[KEPT_CHECKPOINTS - 1]
    log_offset = position_of(oldest).offset
    # Manifests go first, so that none outlives its chunks.
    await admin.delete_before(PROGRESS, progress.first_offset_since(log_offset))
    await admin.delete_before(CHECKPOINTS, min(min(manifest.chunks) for manifest in oldest.values()))
    await admin.delete_before(LOG, log_offset)
