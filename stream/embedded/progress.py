"""What a person sees while history runs, and when it ends."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event
from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from monitor.catalog.records import REJECTIONS, Admission
from schemas.messages.common import SEVERITIES
from schemas.times import datetime_from_us
from stream.embedded.runner import Runner
from stream.process.compiling import compile_in_parallel

log = logging.getLogger(__name__)

LOG_EVERY_S = 10


@contextmanager
def progress(label: str, total_sets: int | None = None) -> Iterator[Callable[[int], object]]:
    """A bar on a terminal; elsewhere, a log line now and then. Yields a function that takes a count of sets."""
    if sys.stderr.isatty():
        bar = tqdm(desc=label, total=total_sets, unit=" sets", unit_scale=True, leave=False, dynamic_ncols=True)
        with bar, logging_redirect_tqdm():
            yield bar.update
        return
    done, logged_at = 0, time.monotonic()

    def advance(set_count: int) -> None:
        nonlocal done, logged_at
        done += set_count
        if time.monotonic() - logged_at >= LOG_EVERY_S:
            logged_at = time.monotonic()
            log.info("%s: %s sets%s", label, f"{done:,}", f" ({done / total_sets:.0%})" if total_sets else "")

    yield advance


class _CompileNotice(event.Listener):
    was_given = False

    def on_start(self, _: Any) -> None:
        if not self.was_given:
            self.was_given = True
            log.info("Compiling the numerical code. This happens once after installing, and can take a minute.")
            compile_in_parallel()

    def on_end(self, _: Any) -> None:
        """Nothing to say."""


def explain_compiling() -> None:
    event.register("numba:compile", _CompileNotice())


def summary(runner: Runner, unreadable_count: int, seconds: float) -> str:
    totals, monitor = runner.totals, runner.monitor
    rejected_count = unreadable_count + sum(totals.sets[admission] for admission in REJECTIONS)
    fates = {
        "new": totals.sets[Admission.ACCEPTED],
        "re-issued": totals.sets[Admission.REISSUED],
        "duplicate": totals.sets[Admission.DUPLICATE],
        "late": totals.sets[Admission.LATE],
        "rejected": rejected_count,
    }
    until = f" as of {datetime_from_us(monitor.stream_time_us):%Y-%m-%d %H:%M}Z" if monitor.stream_time_us else ""
    lines = [
        f"Sets:    {sum(fates.values()):,} in {seconds:.1f} s: {_listed(fates)}",
        f"Objects: {monitor.object_count:,} tracked{until}",
        f"Events:  {totals.events.total():,} in {totals.messages:,} messages, by highest severity",
    ]
    for type in ("object", "pair", "rate"):
        lines.append(f"  {type + ':':8}{_listed({level: totals.events[type, level] for level in SEVERITIES[::-1]})}")
    lines.append(f"Open warnings: {len(monitor.open_alerts()):,}")
    return "\n".join(lines)


def _listed(counts: dict[str, Any]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count) or "none"
