"""Validates the input and appends it to the log. One worker does this at a time, but a second would do no harm."""

import asyncio
import logging
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack

from monitor.arrays import Records
from monitor.orbits.propagation import secular_rates
from schemas.elsets import ElementSets
from schemas.settings.kafka import KafkaSettings
from schemas.times import US_PER_SECOND
from stream.kafka.cluster.admin import open_admin
from stream.kafka.cluster.clients import Reader, Sender
from stream.kafka.cluster.parcels import RELEASE
from stream.kafka.cluster.topics import ELSETS, LOG, PROGRESS
from stream.kafka.intake.dead_letters import dead_letter
from stream.kafka.intake.input import Gap, Input, TopicReplaced, last_before
from stream.kafka.intake.steps import Intake, Step
from stream.kafka.log.checkpoints import delete_old
from stream.kafka.log.entries import Head
from stream.kafka.log.progress import Progress
from stream.kafka.log.writer import LogWriter, Overtaken
from stream.metrics.registry import Metrics
from stream.process.clock import now_us
from stream.process.secular import SecularRateProcess
from stream.weights.configuration import Configuration

log = logging.getLogger(__name__)

MAX_MARKS_AHEAD = 2  # of the newest complete checkpoint. This bounds the log; the rest waits in the input topic
LARGE_STEP_SETS = 10_000


class Sequencer:
    def __init__(
        self, settings: KafkaSettings, configuration: Configuration, started_us: int, metrics: Metrics
    ) -> None:
        self._settings = settings
        self._configuration = configuration
        self._started_us = started_us
        self._metrics = metrics
        self._rate_process: SecularRateProcess | None = None

    async def run(self) -> None:
        """Until canceled, or until Kafka fails."""
        async with AsyncExitStack() as stack:
            stack.callback(self._end_rate_process)
            self._admin = await stack.enter_async_context(open_admin(self._settings))
            self._sender = await stack.enter_async_context(Sender(self._settings))
            self._input = Input(*[await stack.enter_async_context(Reader(self._settings, ELSETS)) for _ in range(2)])
            self._progress = Progress(await stack.enter_async_context(Reader(self._settings, PROGRESS)))
            log_topic = await stack.enter_async_context(Reader(self._settings, LOG))
            await self._progress.catch_up()
            self._log = LogWriter(self._sender, log_topic, self._progress.checkpointed, self._settings)
            self._deleted_behind = 0
            while True:
                await self._log.catch_up()
                if self._head.is_rebuilding:
                    await asyncio.sleep(1)
                    continue
                try:
                    await self._configure()
                    await self._sequence()
                except Overtaken:
                    log.info("Another worker wrote to the log first: going on from its entry")

    @property
    def _head(self) -> Head:
        return self._log.head

    async def _configure(self) -> None:
        """The worker that was started last decides, so that a rolling change never flips back."""
        head = self._head
        is_newest = not self._started_us < head.configured_by_start_us <= now_us()  # else that one's clock was fast
        if head.release != RELEASE or (head.configuration_hash != self._configuration.hash and is_newest):
            if head.release == RELEASE:
                log.warning("Changing the detection settings or weights of every worker to this worker's")
            await self._log.configure(self._configuration, self._started_us)

    async def _sequence(self) -> None:
        """Returns when the input topic turns out to be another."""
        try:
            head = self._head
            intake = Intake(head.received_us, await self._input.resume(head), self._settings.checkpoint_sets)
            log.info("Validating the input from offset %d", head.input_offset)
            while True:
                await self._wait_for_room()
                try:
                    await self._take_input(intake)
                except Gap as gap:
                    await self._skip(gap)
        except TopicReplaced:
            await self._start_over()

    async def _take_input(self, intake: Intake) -> None:
        records, end_offset, clocks = await self._input.read(wait_s=1)
        if records:
            self._metrics.broker_clock_skew_seconds.set(clocks.skew_us(records[-1]) / US_PER_SECOND)
        elif await self._log.is_overtaken():
            raise Overtaken
        if end_offset > self._head.input_offset:  # also with no records, past the marker that ends a transaction
            steps = intake.steps(records, end_offset, clocks)
            while step := await asyncio.to_thread(self._validated, steps):
                await self._wait_for_room()
                await self._write(step, last_before(step.input_offset, records) or self._head.last_input)
                self._metrics.count_invalid(len(step.letters))

    def _validated(self, steps: Iterator[Step]) -> Step | None:
        with self._metrics.stage("validate"):
            return next(steps, None)

    async def _skip(self, gap: Gap) -> None:
        head = self._head
        log.error("Input at offset %d is lost: %s", gap.offsets.start, gap)
        letter = dead_letter(ELSETS.name(self._settings), gap.offsets.start, now_us(), str(gap))
        step = Step(head.received_us, letters=[letter], input_offset=gap.offsets.stop, held_offsets=head.held_offsets)
        await self._write(step, head.last_input)
        self._metrics.count_invalid(len(gap.offsets))
        if gap.has_expired:
            self._metrics.count_lost(len(gap.offsets), "expired")

    async def _start_over(self) -> None:
        reason = (
            f"the topic was deleted and created again, or cut short, after offset {self._head.input_offset}. Whatever "
            "waited unread in it is lost. What it holds now is read from its start"
        )
        log.error("Input may be lost: %s", reason)
        letter = dead_letter(ELSETS.name(self._settings), None, now_us(), reason)
        await self._write(Step(self._head.received_us, letters=[letter]), last_input=None)
        self._metrics.count_lost(1, "topic_replaced")

    async def _write(self, step: Step, last_input: tuple[int, str] | None) -> None:
        # The letters go first: once the entry is in the log, nobody reads its input again.
        await self._sender.deliver(step.letters)
        await self._log.append(
            await asyncio.to_thread(step.arrays, self._rates_for(step)),
            step.row_count,
            kind=step.kind,
            input_offset=step.input_offset,
            held_offsets=step.held_offsets,
            last_input=last_input,
            input_drained=self._input.is_drained_at(step.input_offset),
            received_us=step.received_us,
        )

    def _rates_for(self, step: Step) -> Callable[[ElementSets], Records]:
        """A history's are worked out beside the worker, from its second large step until live data comes."""
        rates_of = self._rate_process or secular_rates
        if step.kind == "live":
            self._end_rate_process()
            return secular_rates
        if step.kind == "replay" and step.row_count >= LARGE_STEP_SETS and not self._rate_process:
            self._rate_process = SecularRateProcess()
        return rates_of

    def _end_rate_process(self) -> None:
        if self._rate_process:
            self._rate_process.close()
            self._rate_process = None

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
