"""Keeps a worker's two duties running for whichever shards the group gives it."""

import asyncio
import logging
from contextlib import suppress

from aiokafka.errors import KafkaError

from monitor.shards import Shards
from schemas.settings.kafka import KafkaSettings
from stream.kafka.intake.sequencer import Sequencer
from stream.kafka.worker.detector import Detector
from stream.metrics.registry import Metrics
from stream.process.clock import now_us
from stream.weights.configuration import Configuration

log = logging.getLogger(__name__)

SEQUENCER_SHARD = 0  # its owner validates the input
RETRY_S = 1
# Worth another try. Anything else ends the process, which loses nothing.
PASSING_FAULTS = (KafkaError, TimeoutError, ConnectionError)


class Duties:
    def __init__(self, settings: KafkaSettings, configuration: Configuration, metrics: Metrics) -> None:
        self._settings = settings
        self._configuration = configuration
        self._metrics = metrics
        self._started_us = now_us()
        self._assigned: Shards | None = None
        self._detector: Detector | None = None
        self._detecting = asyncio.Lock()
        self._reassigned = asyncio.Event()
        self._state_is_readable = asyncio.Event()

    def assign(self, shards: Shards) -> None:
        """Work goes on through a rebalance: two owners of a shard only send the same messages twice."""
        self._assigned = shards
        self._reassigned.set()

    async def read_on(self, log_offset: int = 0) -> None:
        """Work through the log up to this offset, and beyond it as far as is at hand."""
        async with self._detecting:
            try:
                while (detector := await self._current_detector()) and await detector.read_next(log_offset):
                    pass
            except BaseException as error:
                await self._drop_detector()
                if not isinstance(error, PASSING_FAULTS):
                    raise
                self._metrics.not_ready = "no answer from Kafka"
                log.warning("Starting again from the newest checkpoint, after %r", error)
                await asyncio.sleep(RETRY_S)

    async def sequence(self) -> None:
        """Validate the input for as long as that is this worker's turn."""
        await self._state_is_readable.wait()  # a release that cannot read the state must not write to the log
        while True:
            await self._until_turn_is(True)
            sequencer = Sequencer(self._settings, self._configuration, self._started_us, self._metrics)
            tasks = [asyncio.create_task(sequencer.run()), asyncio.create_task(self._until_turn_is(False))]
            try:
                done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
                done.pop().result()
            except PASSING_FAULTS as error:
                log.warning("Validating again from the end of the log, after %r", error)
                await asyncio.sleep(RETRY_S)
            finally:
                for task in tasks:
                    task.cancel()
                await asyncio.gather(*tasks, return_exceptions=True)

    async def close(self) -> None:
        async with self._detecting:
            await self._drop_detector()

    async def _until_turn_is(self, is_mine: bool) -> None:
        while (self._assigned is not None and SEQUENCER_SHARD in self._assigned.owned) != is_mine:
            self._reassigned.clear()
            await self._reassigned.wait()

    async def _current_detector(self) -> Detector | None:
        shards = self._assigned
        if shards is None:
            return None
        if self._detector and shards != self._detector.shards:
            if shards.owned and shards.owned < self._detector.shards.owned:
                await self._detector.keep_only(shards)
            else:
                await self._drop_detector()
        if not shards.owned:
            self._metrics.not_ready = None  # a spare
        elif not self._detector:
            self._detector = Detector(self._settings, self._configuration, self._metrics)
            await self._detector.start(shards)
            self._state_is_readable.set()
        return self._detector

    async def _drop_detector(self) -> None:
        detector, self._detector = self._detector, None
        if detector:
            with suppress(*PASSING_FAULTS):
                await detector.close()
