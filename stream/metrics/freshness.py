"""How fresh the catalog is. Live, that is judged at each scrape by the wall clock, so it ages when nothing comes."""

import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from monitor.arrays import Floats
from schemas.times import SECONDS_PER_DAY, US_PER_SECOND
from stream.metrics.families import gauge

if TYPE_CHECKING:
    from monitor.engine import Monitor

UPDATED_WITHIN_S = 3 * SECONDS_PER_DAY
# A few objects that still update, or whose sets are dated ahead, must not make the catalog look fresh.
FRESHEST_SHARE = 0.1


class FreshnessGauges(Collector):
    def __init__(self) -> None:
        self._copy: tuple[float, bool, Floats] | None = None

    def copy_from(self, monitor: "Monitor") -> None:
        if monitor.stream_time_us is None:
            return self.clear()
        epochs_s = monitor.newest_epoch_days() * SECONDS_PER_DAY
        self._copy = monitor.stream_time_us / US_PER_SECOND, monitor.is_live, epochs_s
        return None

    def clear(self) -> None:
        self._copy = None

    def collect(self) -> Iterator[GaugeMetricFamily]:
        if (copy := self._copy) is None:
            return
        stream_time_s, is_live, epochs_s = copy
        now_s = time.time() if is_live else stream_time_s

        def figure(name: str, text: str, value: float) -> GaugeMetricFamily:
            return gauge(name, text, (), [((), value)])

        yield figure("stream_timestamp_seconds", "When the newest admitted set became known.", stream_time_s)
        if is_live:
            yield figure("data_age_seconds", "Time since a new set last came. Only when live.", now_s - stream_time_s)
        if len(ages_s := now_s - epochs_s):
            share, age_s = float(np.mean(ages_s < UPDATED_WITHIN_S)), float(np.quantile(ages_s, FRESHEST_SHARE))
            yield figure("objects_updated_ratio", "Share of objects with an epoch in the last three days.", share)
            yield figure("epoch_age_seconds", "Nine in ten objects have no set with a younger epoch.", age_s)
