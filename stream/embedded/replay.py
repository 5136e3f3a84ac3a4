"""History at full speed."""

import logging
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing

from monitor.catalog.records import REJECTIONS, Admission
from monitor.engine import HistoryAfterLive
from schemas.errors import UserError
from schemas.settings.root import Settings
from schemas.times import datetime_from_us
from stream.embedded.history import run_history
from stream.embedded.outputs import OutputPaths
from stream.embedded.progress import explain_compiling, progress, summary
from stream.embedded.reading_ahead import replay_entries
from stream.embedded.runner import Runner
from stream.embedded.stored import StoredRunner
from stream.files.history import History
from stream.files.reading import load_descriptions
from stream.files.selection import Selection
from stream.files.sources import expand
from stream.metrics.registry import Metrics
from stream.process.clock import now_us
from stream.process.signals import StopSignals
from stream.replica import Replica
from stream.storage.store import open_store
from stream.weights import load_weights
from stream.weights.configuration import Configuration

log = logging.getLogger(__name__)


def replay(
    settings: Settings, files: Sequence[str], selection: Selection, paths: OutputPaths, port: int | None
) -> None:
    start = time.perf_counter()
    paths.check_against(settings, expand(files))
    explain_compiling()
    metrics, weights = Metrics("replay", settings.public_url), load_weights(settings.weights)
    with StopSignals() as signals, ExitStack() as stack:
        if port is not None:
            from stream.metrics.server import serve_in_thread  # aiohttp is slow to import

            stack.enter_context(serve_in_thread(metrics, settings.host, port))
        if settings.state:
            runner: Runner = StoredRunner(stack.enter_context(open_store(settings.state)), settings, weights, metrics)
        else:
            runner = Runner(Replica(Configuration(settings.detection, weights)), metrics)
        if runner.has_taken_live_data:
            raise HistoryAfterLive
        satcat, missions = load_descriptions(settings)
        with progress("Reading") as advance:
            history = stack.enter_context(History(files, selection, latest_us=now_us(), on_progress=advance))
        metrics.count_invalid(history.rejected_count)
        if not history.set_count:
            raise UserError(
                f"--objects, --since and --until leave none of the {history.unselected_count:,} element sets."
                if history.unselected_count
                else "The input holds no usable element set."
            )

        state_time_us = runner.monitor.stream_time_us
        runner.start(stack.enter_context(paths.open(append=runner.has_history)), satcat, missions)
        metrics.not_ready = None
        entries = stack.enter_context(closing(replay_entries(history)))
        run_history(runner, entries, history.set_count, signals, show_state=port is not None)
        runner.outputs.say(summary(runner, history.rejected_count, time.perf_counter() - start))
        _check_outcome(runner, state_time_us)
        if history.unusable_paths:
            raise UserError(f"No usable element set in: {', '.join(map(str, history.unusable_paths))}")


def _check_outcome(runner: Runner, state_time_us: int | None) -> None:
    counts = runner.totals.sets
    if counts[list(REJECTIONS)].sum() == counts.sum():
        raise UserError("The input holds no usable element set.")
    if state_time_us is not None and counts[Admission.LATE]:
        log.warning(
            "The state had already reached %s, and skips older sets (%s here). They are kept in its record, "
            "and `orbwatch rebuild` takes them in.",
            f"{datetime_from_us(state_time_us):%Y-%m-%d %H:%M}Z",
            f"{counts[Admission.LATE]:,}",
        )
