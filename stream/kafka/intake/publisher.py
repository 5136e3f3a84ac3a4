"""Sends element sets and catalog rows to the input topic."""

import logging
from collections import deque
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from monitor.arrays import Records
from schemas.catalog import MissionRows, SatcatRows
from schemas.elsets import ElementSets
from schemas.errors import UserError
from schemas.inputs import UNNAMED, Inputs
from schemas.readers.rejections import Rejection
from schemas.settings.kafka import KafkaSettings
from schemas.times import datetime_from_us
from stream.kafka.cluster.admin import prepare_topics
from stream.kafka.cluster.clients import Headers, Reader, Sender
from stream.kafka.cluster.parcels import parcel
from stream.kafka.cluster.topics import ELSETS, PROGRESS, needed_by
from stream.kafka.intake.dead_letters import dead_letter
from stream.kafka.intake.formats import MAX_BATCH_PARTS, PACKED_HEADER, REPLAY_TIME_HEADER, Packed, pack
from stream.kafka.log.progress import Progress
from stream.process.clock import now_us

log = logging.getLogger(__name__)

MAX_UNPROCESSED_MESSAGES = 1_000  # up to 800 MB, or five million sets


@asynccontextmanager
async def open_publisher(settings: KafkaSettings) -> AsyncIterator["Publisher"]:
    await prepare_topics(settings, needed_by("publisher"))
    async with Sender(settings) as sender, Reader(settings, PROGRESS) as reader:
        progress = Progress(reader)
        await progress.catch_up()
        yield Publisher(settings, sender, progress)


class Publisher:
    """Each call returns once the broker has all of it."""

    def __init__(self, settings: KafkaSettings, sender: Sender, progress: Progress) -> None:
        self._settings = settings
        self._sender = sender
        self._progress = progress
        self._unprocessed: deque[tuple[int, int]] = (
            deque()
        )  # the offset of each message, and the workers' in the log then

    def refuse_if_live(self) -> None:
        if self._progress.is_live:
            raise UserError(
                f"The workers under the prefix {self._settings.prefix} have taken live data, and history must come "
                "before it. Add it with `orbwatch rebuild FILE... --to-prefix NAME`, which keeps the live weeks."
            )

    async def describe(self, satcat: SatcatRows | None = None, missions: MissionRows | None = None) -> None:
        if satcat is not None:
            await self._send(satcat, "satcat.v1")
        if missions is not None:
            await self._send(missions, "missions.v1")

    async def send_history(self, sets: ElementSets, inputs: Inputs = UNNAMED) -> None:
        """Whole arrivals, in order. Waits while the workers are far behind."""
        await self.wait_for_workers(MAX_UNPROCESSED_MESSAGES)
        self.refuse_if_live()
        time = datetime_from_us(sets["known_us"].max()).isoformat()
        await self._send(sets, "elsets.v1", inputs, [(REPLAY_TIME_HEADER, time.encode())])

    async def send_live(self, sets: ElementSets, inputs: Inputs = UNNAMED) -> None:
        """One arrival."""
        await self._send(sets, "elsets.v1", inputs)
        await self._forget_processed(wait_s=0)

    async def send_rejections(self, source: str, rejections: Sequence[Rejection]) -> None:
        await self._sender.deliver(
            dead_letter(source, None, now_us(), rejection.reason, rejection.text, rejection.place)
            for rejection in rejections
        )

    async def wait_for_workers(self, unprocessed_messages: int = 0) -> None:
        """Until all but so many of the messages sent have been processed, and their events delivered."""
        await self._forget_processed(wait_s=0)
        if len(self._unprocessed) > unprocessed_messages:
            log.info("Waiting for the workers (`orbwatch worker`): %d messages to go", len(self._unprocessed))
        while len(self._unprocessed) > unprocessed_messages:
            await self._forget_processed(wait_s=1)

    async def _forget_processed(self, wait_s: float) -> None:
        await self._progress.read_on(wait_s)
        # After the input topic was made anew, an older receipt's offset is one of the old topic.
        done = self._progress
        while (
            self._unprocessed
            and self._unprocessed[0][0] < done.input_offset
            and self._unprocessed[0][1] < done.log_offset
        ):
            self._unprocessed.popleft()

    async def _send(self, rows: Records, content: Packed, inputs: Inputs | None = None, headers: Headers = ()) -> None:
        parts = pack(rows, inputs)
        if len(parts) > MAX_BATCH_PARTS:
            limit = MAX_BATCH_PARTS * len(parts[0][0]) // rows.itemsize
            raise UserError(f"{len(rows):,} records became known at one time, and the limit is {limit:,}.")
        messages = parcel(ELSETS, [value for value, _ in parts], [(PACKED_HEADER, content.encode()), *headers])
        named = (each._replace(headers=[*each.headers, *own]) for each, (_, own) in zip(messages, parts, strict=True))
        log_offset = self._progress.log_offset
        self._unprocessed += ((offset, log_offset) for offset in await self._sender.deliver(named))
