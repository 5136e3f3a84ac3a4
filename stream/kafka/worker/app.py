"""The Faust app. Its consumer group shares out the partitions of the tick topic, and a partition is a shard."""

import asyncio
import logging
import signal
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from itertools import count
from typing import Any

import faust
from faust.tables import TableManager
from faust.types import TP, StreamT
from faust.types.auth import CredentialsT

from monitor.shards import Shards
from schemas.errors import UserError
from schemas.settings.kafka import KafkaSettings
from schemas.settings.root import Settings
from stream.alerts.receivers import check_receivers
from stream.embedded.progress import explain_compiling
from stream.kafka.cluster.admin import open_admin, prepare_topics
from stream.kafka.cluster.clients import Reader
from stream.kafka.cluster.connection import can_pass, tls_context, tokens_of
from stream.kafka.cluster.running import RETRY_S
from stream.kafka.cluster.topics import RECEIVERS, TICKS, group_of, needed_by
from stream.kafka.cluster.watchdog import Watchdog
from stream.kafka.worker.duties import Duties
from stream.kafka.worker.warming import warm_up
from stream.metrics.registry import Metrics
from stream.metrics.server import serve
from stream.weights import load_weights
from stream.weights.configuration import Configuration

log = logging.getLogger(__name__)

READ_ON_EVERY_S = 0.25  # so that a lost tick only delays
START_PATIENCE_S = 30
LEAVE_TIMEOUT_S = 10


def _credentials(settings: KafkaSettings) -> CredentialsT | None:
    context = tls_context(settings)
    if settings.uses_tokens:
        return faust.OAuthCredentials(oauth_cb=tokens_of(settings), ssl_context=context)
    if settings.password is None:
        return faust.SSLCredentials(context) if context else None
    return faust.SASLCredentials(
        username=settings.username,
        password=settings.password.get_secret_value(),
        mechanism=settings.sasl_mechanism,
        ssl_context=context,
    )


class _NoTables(TableManager):
    logger = logging.getLogger("faust.tables")  # else it would log its every step as ours

    async def sleep(self, *_: Any, **__: Any) -> None:
        """Faust would wait a second for tables before it joins the group."""


def build_app(settings: KafkaSettings, duties: Duties, watchdog: Watchdog, ended: asyncio.Future[None]) -> faust.App:
    """An unexpected error is set on `ended`: Faust itself would restart the agent and carry on."""
    app = faust.App(
        group_of(settings),
        loop=asyncio.get_running_loop(),
        broker=[f"aiokafka://{broker}" for broker in settings.brokers],
        broker_client_id=settings.prefix,
        broker_credentials=_credentials(settings),
        broker_session_timeout=settings.session_timeout_s,
        broker_heartbeat_interval=settings.session_timeout_s / 10,
        broker_rebalance_timeout=settings.session_timeout_s,
        broker_request_timeout=settings.session_timeout_s + 20,
        consumer_auto_offset_reset="latest",
        stream_wait_empty=False,  # a rebalance need not wait for a long read
        topic_allow_declare=False,
        topic_disable_leader=True,
        web_enabled=False,
        TableManager=_NoTables,
    )
    app.boot_strategy.enable_kafka_producer = False  # it can hide a failed delivery, so everything goes by `Sender`
    app._create_directories = lambda: None  # type: ignore[method-assign]  # for tables, of which there are none

    async def or_end(work: Awaitable[None]) -> None:
        try:
            await work
        except Exception as error:
            if not ended.done():
                ended.set_exception(error)
            await asyncio.Future()  # until the app is stopped

    @app.on_partitions_assigned.connect  # type: ignore[arg-type]
    async def take_shards(_: faust.App, assigned: set[TP], **__: Any) -> None:
        duties.assign(Shards(frozenset(partition.partition for partition in assigned)))

    @app.agent(app.topic(TICKS.name(settings), key_serializer="raw", value_serializer="raw"))
    async def detect(ticks: StreamT[bytes]) -> None:
        """A tick says that the log has grown, and up to which offset."""
        async for log_offset in ticks:
            await or_end(duties.read_on(int(log_offset)))

    async def detect_without_ticks() -> None:
        while True:
            await or_end(duties.read_on())
            await asyncio.sleep(READ_ON_EVERY_S)

    def as_task(duty: Callable[[], Awaitable[None]]) -> None:
        async def task() -> None:
            await or_end(duty())

        app.task(task)

    app.task(detect_without_ticks)
    for duty in (duties.sequence, duties.notify, watchdog.run):
        as_task(duty)
    return app


async def run_worker(settings: Settings) -> None:
    """Until SIGTERM or SIGINT."""
    loop, metrics = asyncio.get_running_loop(), Metrics("worker", settings.public_url)
    check_receivers(settings)
    explain_compiling()
    configuration = Configuration(settings.detection, load_weights(settings.weights))
    work = asyncio.create_task(_work_once_connected(settings.kafka, Duties(settings, configuration, metrics), metrics))
    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, work.cancel)
    async with serve(metrics, settings.host, settings.port):
        await asyncio.wait([work])
    if not work.cancelled():
        work.result()
    log.info("Stopped")


async def _work_once_connected(settings: KafkaSettings, duties: Duties, metrics: Metrics) -> None:
    """A worker and its broker are often started together."""
    deadline = time.monotonic() + START_PATIENCE_S
    for attempt in count():
        try:
            await _work(settings, duties, metrics)
        except Exception as error:
            if not can_pass(error) or time.monotonic() > deadline:
                raise
            if attempt == 0:
                log.warning("Waiting up to %d seconds for Kafka. %s", START_PATIENCE_S, error)
            await asyncio.sleep(RETRY_S)


async def _work(settings: KafkaSettings, duties: Duties, metrics: Metrics) -> None:
    """Ends only with an error, or by being canceled."""
    await prepare_topics(settings, needed_by("worker"))
    async with open_admin(settings) as admin:
        await admin.check_group()
        with suppress(UserError):  # the receivers say so, if there are any
            await admin.create_missing([RECEIVERS])
    ended: asyncio.Future[None] = asyncio.Future()
    app = build_app(
        settings, duties, Watchdog(settings, needed_by("worker"), metrics, lambda: duties.input_offset), ended
    )
    app.finalize()
    running = asyncio.create_task(_run(app))
    warming = asyncio.create_task(asyncio.to_thread(warm_up))
    try:
        # Faust fails on a missing ACL without naming it.
        async with Reader(settings, TICKS) as ticks:
            await ticks.read(wait_s=0.5)
        await warming
        done, _ = await asyncio.wait([running, ended], return_when=asyncio.FIRST_COMPLETED)
        done.pop().result()
    finally:
        # Leaving the group hands the shards over at once. All state is in Kafka already.
        await asyncio.wait([asyncio.create_task(_stop(app, duties))], timeout=LEAVE_TIMEOUT_S)
        running.cancel()


async def _run(app: faust.App) -> None:
    await app.start()
    await app.wait_until_stopped()
    raise app.crash_reason or RuntimeError("Faust stopped")


async def _stop(app: faust.App, duties: Duties) -> None:
    await app.stop()
    await duties.close()
