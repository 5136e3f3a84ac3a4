"""Live on one machine: feeds in, alerts out, the state in SQLite."""

import asyncio
import logging
import time
from concurrent.futures import Future
from contextlib import ExitStack, closing
from typing import Any, NoReturn

from monitor.output import Event, Json
from schemas.elsets import in_arrival_order
from schemas.inputs import Inputs
from schemas.settings.root import Settings
from schemas.times import datetime_from_us
from stream.alerts.folder import FolderOutbox
from stream.alerts.receivers import Receivers
from stream.embedded.outputs import OutputPaths
from stream.embedded.progress import explain_compiling, summary
from stream.embedded.serving import serve_state, wants_server
from stream.embedded.stored import StoredRunner
from stream.feeds.feed import Delivery
from stream.feeds.poller import Poller
from stream.files.reading import load_descriptions
from stream.metrics.registry import Metrics
from stream.process.signals import StopSignals
from stream.storage.ledger import SqliteLedger
from stream.storage.store import Store
from stream.weights import load_weights

log = logging.getLogger(__name__)

TICK_S = 1
# What a restart may have to redo. A checkpoint waits for a pause, unless input keeps coming.
CHECKPOINT_WHEN_IDLE_AFTER_WORK_S = 2
CHECKPOINT_WHEN_BUSY_AFTER_WORK_S = 20

NO_HISTORY = """\
This state has no history, so detection comes in steps:
now: pairs that are close together are recorded, but a state that already holds is not news;
in a day or two, as each object gets more sets: large burns, and the approaches that follow them;
in about a week: small burns, once each object's noise is known;
in about a month: what is unusual for an object, and rate warnings, which need a baseline.
To have it all today, stop this and add history: orbwatch rebuild FILE... --state DIR"""


def run(settings: Settings, store: Store, paths: OutputPaths, once: bool) -> None:
    paths.check_against(settings)
    explain_compiling()
    with StopSignals() as signals, ExitStack() as stack:
        try:
            LiveRun(settings, store, signals, stack).go(paths, once)
        except KeyboardInterrupt:
            if once:
                raise
            log.info("Stopped.")


class LiveRun:
    def __init__(self, settings: Settings, store: Store, signals: StopSignals, stack: ExitStack) -> None:
        self._settings, self._store, self._signals, self._stack = settings, store, signals, stack
        self._metrics = Metrics("run", settings.public_url)
        ledger = stack.enter_context(closing(SqliteLedger(settings.state_folder)))
        self._poller = stack.enter_context(Poller(settings.feeds, ledger, self._take))
        self._metrics.registry.register(self._poller.metrics)
        self._invalid_count = 0
        self._is_introduced = False

    def go(self, paths: OutputPaths, once: bool) -> None:
        start, settings, metrics = time.perf_counter(), self._settings, self._metrics
        if wants_server(settings, once):
            server = self._stack.enter_context(serve_state(settings, metrics, self._store.path))
        satcat, missions = load_descriptions(settings)
        self._runner = runner = StoredRunner(self._store, settings, load_weights(settings.weights), metrics)
        receivers = Receivers(settings, FolderOutbox(settings.state_folder), metrics, self._print_drill)
        asyncio.run(receivers.prepare())
        with self._signals.deferred():
            runner.start(self._stack.enter_context(paths.open(append=True)), satcat, missions)
        self._show_state()
        # A single poll that fails should end with its error alone.
        if runner.has_history or not once:
            self._introduce()
        metrics.not_ready = None
        try:
            if not once:
                self._keep_polling(server.spawn(receivers.run()))
            try:
                self._poller.poll_once()
            finally:
                asyncio.run(receivers.drain())
        finally:
            metrics.not_ready = "stopping"
            with self._signals.deferred():
                runner.save_if_due(0)
        runner.outputs.say(summary(runner, self._invalid_count, time.perf_counter() - start))

    def _keep_polling(self, sending: Future[Any]) -> NoReturn:
        while True:
            self._poller.poll()
            with self._signals.deferred():
                self._runner.save_if_due(CHECKPOINT_WHEN_IDLE_AFTER_WORK_S)
            if sending.done():
                sending.result()  # better to stop than to run on with alerts that reach nobody
            self._signals.check()
            time.sleep(TICK_S)

    def _take(self, delivery: Delivery) -> None:
        runner, sets = self._runner, delivery.sets
        self._invalid_count += len(delivery.rejections)
        self._metrics.count_invalid(len(delivery.rejections))
        if not self._is_introduced:
            self._introduce()
        with self._signals.deferred():
            runner.describe(delivery.satcat)
            if len(sets):
                with self._metrics.lagging():
                    runner.process(in_arrival_order(sets), "live", Inputs([delivery.source]))
            self._show_state()
            runner.save_if_due(CHECKPOINT_WHEN_BUSY_AFTER_WORK_S)

    def _print_drill(self, message: Json) -> None:
        self._runner.outputs.send_events([Event.of(message, is_alert=True)], durably=False)

    def _show_state(self) -> None:
        self._metrics.show_state(self._runner.monitor)
        if self._runner.has_history:
            self._runner.report_unmatched_fleet_entries()

    def _introduce(self) -> None:
        monitor, self._is_introduced = self._runner.monitor, True
        if monitor.stream_time_us is None:
            log.info(NO_HISTORY)
            return
        time_text = f"{datetime_from_us(monitor.stream_time_us):%Y-%m-%d %H:%M}Z"
        log.info("Continuing from %s with %s objects.", time_text, f"{monitor.object_count:,}")
