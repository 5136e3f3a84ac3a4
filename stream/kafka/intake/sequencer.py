"""Validates the input and appends it to the log. One worker does this at a time, but a second would do no harm."""

import asyncio
import logging
import secrets
from collections.abc import Iterator
from contextlib import AsyncExitStack
from typing import Any

from monitor.arrays import State
from monitor.shards import SHARD_COUNT
from schemas.settings.kafka import KafkaSettings
from schemas.times import US_PER_DAY
from stream.kafka.cluster.admin import open_admin
from stream.kafka.cluster.clients import Outgoing, Reader, Sender
from stream.kafka.cluster.topics import ELSETS, LOG, PROGRESS, TICKS
from stream.kafka.intake.dead_letters import dead_letter
from stream.kafka.intake.input import Input, Unreadable
from stream.kafka.intake.steps import Intake, Step
from stream.kafka.log.checkpoints import delete_old
from stream.kafka.log.entries import Head, LogReader, append
from stream.kafka.log.progress import Progress
from stream.metrics.registry import Metrics
from stream.process.clock import now_us
from stream.storage.snapshots import encode_chunks
from stream.weights.configuration import Configuration

log = logging.getLogger(__name__)

MARK_EVERY_ENTRIES = 2_000
MARK_EVERY_US = US_PER_DAY
MAX_MARKS_AHEAD = 2  # of the newest complete checkpoint. This bounds the log; the rest waits in the input topic


class _Overtaken(Exception):
    """Another sequencer's entry came first."""


class Sequencer:
    def __init__(
        self, settings: KafkaSettings, configuration: Configuration, started_us: int, metrics: Metrics
    ) -> None:
        self._settings = settings
        self._configuration = configuration
        self._started_us = started_us
        self._metrics = metrics

    async def run(self) -> None:
        """Until canceled, or until Kafka fails."""
        async with AsyncExitStack() as stack:
            self._admin = await stack.enter_async_context(open_admin(self._settings))
            self._sender = await stack.enter_async_context(Sender(self._settings))
            self._input = Input(await stack.enter_async_context(Reader(self._settings, ELSETS)))
            self._progress = Progress(await stack.enter_async_context(Reader(self._settings, PROGRESS)))
            log_topic = await stack.enter_async_context(Reader(self._settings, LOG))
            await self._progress.catch_up()
            self._log = LogReader(log_topic, self._progress.checkpointed)
            self._deleted_behind = 0
            while True:
                end_offset = await log_topic.end_offset()
                while await self._log.next_before(end_offset):
                    pass
                try:
                    await self._configure()
                    await self._sequence()
                except _Overtaken:
                    log.info("Another worker wrote to the log first: going on from its entry")

    @property
    def _head(self) -> Head:
        return self._log.position.head

    async def _configure(self) -> None:
        """The worker that was started last decides, so that a rolling change never flips back."""
        if self._head.configuration_hash != self._configuration.hash:
            if self._started_us < self._head.configured_by_start_us:
                return
            if self._head.configuration_hash:
                log.warning("Changing the detection settings or weights of every worker to this worker's")
            changes = {"configuration_hash": self._configuration.hash, "configured_by_start_us": self._started_us}
            await self._append(self._configuration.arrays(), 0, kind="configuration", **changes)

    async def _sequence(self) -> None:
        held = await self._input.resume(self._head.input_offset, self._head.held_offsets)
        intake = Intake(self._head.received_us, held, self._settings.checkpoint_sets)
        log.info("Validating the input from offset %d", self._head.input_offset)
        while True:
            await self._wait_for_room()
            try:
                records = await self._input.read(wait_s=1)
            except Unreadable as gap:
                await self._skip(gap)
                continue
            if records:
                steps = intake.steps(records, now_us())
                while step := await asyncio.to_thread(self._validated, steps):
                    await self._wait_for_room()
                    await self._write(step)

    def _validated(self, steps: Iterator[Step]) -> Step | None:
        with self._metrics.stage("validate"):
            return next(steps, None)

    async def _skip(self, gap: Unreadable) -> None:
        log.error("Input at offset %d is lost: %s", gap.offset, gap)
        letter = dead_letter(ELSETS.name(self._settings), gap.offset, now_us(), str(gap))
        head = self._head
        await self._write(
            Step(head.received_us, letters=[letter], input_offset=gap.end_offset, held_offsets=head.held_offsets)
        )

    async def _write(self, step: Step) -> None:
        # The letters go first: once the entry is in the log, nobody reads its input again.
        await self._sender.deliver(step.letters)
        await self._append(
            await asyncio.to_thread(step.arrays),
            step.row_count,
            kind=step.kind,
            input_offset=step.input_offset,
            held_offsets=step.held_offsets,
            input_drained=self._input.is_drained_at(step.input_offset),
            received_us=step.received_us,
        )
        self._metrics.count_invalid(len(step.letters))

    async def _append(self, arrays: State, row_count: int, **changes: Any) -> None:
        head = self._next_head(row_count, changes)
        end_offset = await append(self._sender, head, await asyncio.to_thread(list, encode_chunks(arrays)))
        await self._log.next_before(end_offset)
        if self._head.id != head.id:
            raise _Overtaken
        await self._sender.deliver(Outgoing(TICKS, b"%d" % end_offset, partition=shard) for shard in range(SHARD_COUNT))

    def _next_head(self, row_count: int, changes: dict[str, Any]) -> Head:
        last = self._head
        sets, entries = last.sets_since_mark + row_count, last.entries_since_mark + 1
        received_us = changes.get("received_us", last.received_us)
        marked_us = last.marked_us or received_us
        is_mark = (
            sets >= self._settings.checkpoint_sets
            or entries >= MARK_EVERY_ENTRIES
            or received_us - marked_us >= MARK_EVERY_US
        )
        counts = {
            "is_mark": is_mark,
            "marks": last.marks + is_mark,
            "sets_since_mark": 0 if is_mark else sets,
            "entries_since_mark": 0 if is_mark else entries,
            "marked_us": received_us if is_mark else marked_us,
        }
        return last.model_copy(update={"id": secrets.token_hex(8), "parent": last.id, **counts, **changes})

    async def _wait_for_room(self) -> None:
        await self._progress.read_on()
        while True:
            checkpointed = self._progress.checkpointed
            if checkpointed.offset > self._deleted_behind:
                await delete_old(self._admin, self._progress)
                self._deleted_behind = checkpointed.offset
            if self._head.marks - checkpointed.head.marks < MAX_MARKS_AHEAD:
                return
            await self._progress.read_on(wait_s=1)
