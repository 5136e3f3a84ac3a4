"""Whether a process is doing its work, and if not, why."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from stream.metrics.families import gauge

STALLED_AFTER_S = 60  # an arrival of the whole catalog takes a few seconds


class Readiness(Collector):
    def __init__(self) -> None:
        self.phase: str | None = "starting"  # what the main loop is busy with; None while it works
        self.faults: dict[str, str] = {}  # by the part that reports it, so that none clears another's
        self._work: dict[object, tuple[str, float]] = {}  # what is under way, and since when

    @property
    def reason(self) -> str | None:
        """Judged when asked, as work that is stuck cannot say so."""
        limit_s = time.monotonic() - STALLED_AFTER_S
        stalls = [f"stalled in {name}" for name, start_s in list(self._work.values()) if start_s < limit_s]
        return next(filter(None, [*self.faults.values(), self.phase, *reversed(stalls)]), None)

    @contextmanager
    def working(self, name: str) -> Iterator[None]:
        self._work[key := object()] = name, time.monotonic()
        try:
            yield
        finally:
            del self._work[key]

    def collect(self) -> Iterator[GaugeMetricFamily]:
        reason = self.reason
        yield gauge("ready", "1 when the process is ready.", (), [((), reason is None)])
        yield gauge(
            "not_ready", "1, with the reason, while it is not.", ("reason",), [((reason,), 1)] if reason else []
        )
