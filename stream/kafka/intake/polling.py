"""`publish --poll`: the providers' live data goes to the input topic, through any outage of the brokers."""

import logging
import signal
import sys
import threading
import time
from concurrent.futures import Future
from contextlib import ExitStack
from functools import partial
from typing import Any, NoReturn

from prometheus_client.registry import Collector

from schemas.inputs import Inputs
from schemas.settings.root import Settings
from stream.feeds.feed import Delivery
from stream.feeds.poller import Poller
from stream.kafka.cluster.connection import Unreachable
from stream.kafka.cluster.running import RETRY_S, Wait, blocking, entered
from stream.kafka.cluster.topics import needed_by
from stream.kafka.cluster.watchdog import NO_ANSWER, Watchdog
from stream.kafka.intake.ledger import open_ledger
from stream.kafka.intake.publisher import Publisher, open_publisher
from stream.metrics.registry import Metrics
from stream.metrics.server import serve_in_thread

log = logging.getLogger(__name__)


def poll_for_ever(settings: Settings) -> NoReturn:
    # A request can take minutes, and one that is cut short is in the ledger already.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    metrics = Metrics("poller", settings.public_url)
    with serve_in_thread(metrics, settings.host, settings.port) as server:
        watching = server.spawn(Watchdog(settings.kafka, needed_by("publisher"), metrics).run())
        _Polling(settings, metrics, watching).run()


class _Polling:
    def __init__(self, settings: Settings, metrics: Metrics, watching: Future[Any]) -> None:
        self._settings, self._metrics, self._stop = settings, metrics, threading.Event()
        self._watching = watching
        self._unsent: Delivery | None = None  # its provider would not serve it again for hours
        self._is_connected = True
        self._feed_metrics: Collector | None = None
        watching.add_done_callback(lambda _: self._stop.set())

    def run(self) -> NoReturn:
        while True:
            try:
                self._poll_until_clients_fail()
            except Unreachable as error:
                if self._is_connected:
                    log.warning("Polling stops until Kafka is back. %s", error.__cause__ or error)
                self._is_connected, self._metrics.not_ready = False, NO_ANSWER
                time.sleep(RETRY_S)

    def _poll_until_clients_fail(self) -> None:
        with ExitStack() as stack:
            wait = stack.enter_context(blocking())
            publisher = stack.enter_context(entered(wait, open_publisher(self._settings.kafka)))
            if self._unsent:
                self._deliver(wait, publisher, self._unsent)
            ledger = stack.enter_context(open_ledger(self._settings.kafka))
            poller = stack.enter_context(Poller(self._settings.feeds, ledger, partial(self._deliver, wait, publisher)))
            if self._feed_metrics:
                self._metrics.registry.unregister(self._feed_metrics)
            self._metrics.registry.register(poller.metrics)
            self._feed_metrics, self._metrics.not_ready = poller.metrics, None
            self._is_connected = True
            poller.run(self._stop)
            self._watching.result()

    def _deliver(self, wait: Wait, publisher: Publisher, delivery: Delivery) -> None:
        self._unsent = delivery
        with self._metrics.stage("send"):
            wait(publisher.describe(satcat=delivery.satcat))
            wait(publisher.send_live(delivery.sets, Inputs([delivery.source])))
            wait(publisher.send_rejections(delivery.source, delivery.rejections))
        self._unsent = None
        self._metrics.count_invalid(len(delivery.rejections))
