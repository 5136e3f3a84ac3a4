"""Takes a runner through history, for `replay` and `demo`."""

from collections.abc import Iterable
from typing import cast

from monitor.arrays import State
from schemas.messages.common import Mode
from stream.embedded.progress import progress
from stream.embedded.runner import Runner
from stream.process.signals import StopSignals

CHECKPOINT_AFTER_WORK_S = 120


def run_history(
    runner: Runner, entries: Iterable[State], set_count: int, signals: StopSignals, show_state: bool
) -> None:
    with progress("Replaying", set_count) as advance:
        for entry in entries:
            with signals.deferred():
                runner.take(entry)
                runner.save_if_due(CHECKPOINT_AFTER_WORK_S)
            if show_state:
                runner.metrics.show_state(runner.monitor, cast(Mode, str(entry["mode"])))
            advance(len(entry["sets"]))
    with signals.deferred():
        runner.end_history()
    runner.report_unmatched_fleet_entries()
