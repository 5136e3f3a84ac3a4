"""Says when a process cannot work with Kafka. It has clients of its own, as those at work may be stuck."""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack

from schemas.errors import UserError
from schemas.settings.kafka import KafkaSettings
from stream.kafka.cluster.admin import open_admin
from stream.kafka.cluster.clients import Reader
from stream.kafka.cluster.connection import can_pass, check_connection
from stream.kafka.cluster.topics import ELSETS, Topic
from stream.metrics.registry import Metrics

log = logging.getLogger(__name__)

NO_ANSWER = "no answer from Kafka"
TOPIC_MISSING = "a topic is missing"
INPUT_MISSING = "the input topic is missing"
TOPIC_SETTINGS = "a topic's settings would lose data"
INPUT_STALLED = "input waits and is not processed"

LONGEST_PERIOD_S = 5
ANSWER_TIMEOUT_S = 10
SILENT_PERIODS, STALLED_PERIODS = 3, 12


class Watchdog:
    def __init__(
        self,
        settings: KafkaSettings,
        topics: Sequence[Topic],
        metrics: Metrics,
        input_offset: Callable[[], int | None] | None = None,  # how far a worker has come; None while it has no shards
    ) -> None:
        self._settings, self._topics, self._faults = settings, topics, metrics.faults
        self._input_offset = input_offset
        self._period_s = min(settings.session_timeout_s / 2, LONGEST_PERIOD_S)
        self._answered_s = self._advanced_s = time.monotonic()
        self._reached: int | None = None

    async def run(self) -> None:
        """Until canceled."""
        while True:
            try:
                await self._watch()
            except Exception as error:
                if not (can_pass(error) or isinstance(error, UserError)):
                    raise
                if time.monotonic() - self._answered_s > SILENT_PERIODS * self._period_s:
                    self._report(NO_ANSWER, str(error) or "It does not answer in time.")
            await asyncio.sleep(self._period_s)

    async def _watch(self) -> None:
        async with AsyncExitStack() as stack:
            async with asyncio.timeout(ANSWER_TIMEOUT_S * len(self._settings.brokers)):
                await check_connection(self._settings)
                admin = await stack.enter_async_context(open_admin(self._settings))
            reader: Reader | None = None
            while True:
                async with asyncio.timeout(ANSWER_TIMEOUT_S):
                    review = await admin.review(self._topics)
                    if missing := ", ".join(topic.name(self._settings) for topic in review.missing):
                        fault = INPUT_MISSING if ELSETS in review.missing else TOPIC_MISSING
                        self._report(fault, f"{missing} was deleted, or its ACL was. Run `orbwatch topics --create`.")
                    elif review.faults:
                        self._report(TOPIC_SETTINGS, " ".join(review.faults))
                    elif self._input_offset:
                        reader = reader or await stack.enter_async_context(
                            Reader(self._settings, ELSETS, with_open_transactions=True)
                        )
                        self._check_input(self._input_offset(), await reader.end_offset())
                    else:
                        self._report(None)
                self._answered_s = time.monotonic()
                await asyncio.sleep(self._period_s)

    def _check_input(self, reached: int | None, end_offset: int) -> None:
        if reached is None or reached == end_offset or reached != self._reached:
            self._reached, self._advanced_s = reached, time.monotonic()
        is_stalled = time.monotonic() - self._advanced_s > STALLED_PERIODS * self._period_s
        causes = "A producer's transaction may be open, or a shard may have no worker."
        self._report(INPUT_STALLED if is_stalled else None, f"It waits from offset {reached} on. {causes}")

    def _report(self, fault: str | None, detail: str = "") -> None:
        if fault == self._faults.get("kafka"):
            return
        if fault:
            log.error("Not ready: %s. %s", fault, detail)
            self._faults["kafka"] = fault
        else:
            log.info("No longer: %s", self._faults.pop("kafka"))
