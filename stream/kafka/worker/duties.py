"""Keeps a worker's duties running for whichever shards the group gives it."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from functools import partial

from monitor.shards import Shards
from schemas.settings.root import Settings
from stream.kafka.cluster.connection import can_pass
from stream.kafka.cluster.running import RETRY_S, keep_trying
from stream.kafka.cluster.watchdog import NO_ANSWER
from stream.kafka.following.outbox import notify
from stream.kafka.intake.sequencer import Sequencer
from stream.kafka.worker.detector import Detector
from stream.metrics.registry import Metrics
from stream.process.clock import now_us
from stream.weights.configuration import Configuration

log = logging.getLogger(__name__)

SEQUENCER_SHARD = 0  # its owner validates the input
NOTIFIER_SHARD = 1  # its owner serves the receivers


class Duties:
    def __init__(self, settings: Settings, configuration: Configuration, metrics: Metrics) -> None:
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
        self._reassigned = asyncio.Event()

    async def read_on(self, log_offset: int = 0) -> None:
        """Work through the log up to this offset, and beyond it as far as is at hand."""
        async with self._detecting:
            try:
                while (detector := await self._current_detector()) and await detector.read_next(log_offset):
                    pass
            except BaseException as error:
                await self._drop_detector()
                if not can_pass(error):
                    raise
                self._metrics.not_ready = NO_ANSWER
                log.warning("Starting again from the newest checkpoint, after %r", error)
                await asyncio.sleep(RETRY_S)

    @property
    def input_offset(self) -> int | None:
        return self._detector.input_offset if self._detector else None

    async def sequence(self) -> None:
        await self._state_is_readable.wait()  # a release that cannot read the state must not write to the log

        def run() -> Awaitable[None]:
            return Sequencer(self._settings.kafka, self._configuration, self._started_us, self._metrics).run()

        await self._while_owning(SEQUENCER_SHARD, partial(keep_trying, run, "Validating from the end of the log"))

    async def notify(self) -> None:
        await self._while_owning(NOTIFIER_SHARD, partial(notify, self._settings, self._metrics, self._started_us))

    async def close(self) -> None:
        async with self._detecting:
            await self._drop_detector()

    async def _while_owning(self, shard: int, duty: Callable[[], Awaitable[None]]) -> None:
        while True:
            await self._until_owning_is(True, shard)
            tasks = [asyncio.ensure_future(duty()), asyncio.ensure_future(self._until_owning_is(False, shard))]
            try:
                done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
                done.pop().result()
            finally:
                for task in tasks:
                    task.cancel()
                await asyncio.gather(*tasks, return_exceptions=True)

    async def _until_owning_is(self, is_mine: bool, shard: int) -> None:
        while (self._assigned is not None and shard in self._assigned.owned) != is_mine:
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
            self._detector = Detector(self._settings.kafka, self._configuration, self._metrics)
            await self._detector.start(shards)
            self._state_is_readable.set()
        return self._detector

    async def _drop_detector(self) -> None:
        detector, self._detector = self._detector, None
        if detector:
            await detector.close()
