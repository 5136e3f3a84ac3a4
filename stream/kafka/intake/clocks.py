"""When a message was received. The broker has a clock and the worker has one, and either may be wrong."""

from dataclasses import dataclass

import numpy as np
from aiokafka import ConsumerRecord

from schemas.elsets import ElementSets
from schemas.times import US_PER_DAY, US_PER_SECOND

TOLERANCE_US = 300 * US_PER_SECOND
FURTHEST_PREDICTION_US = 5 * US_PER_DAY  # real sets are dated up to about four days ahead


@dataclass(frozen=True, slots=True)
class Clocks:
    """By the worker's clock, the messages at hand came between these two times."""

    now_us: int
    since_us: int = 0  # unknown for a backlog

    def skew_us(self, record: ConsumerRecord) -> int:
        """The least by which the broker's clock is ahead of the worker's; negative if it is behind."""
        stamp_us = record.timestamp * 1000
        return stamp_us - min(max(stamp_us, self.since_us), self.now_us)

    def latest_us(self, record: ConsumerRecord) -> int:
        """History has times of its own, which a slow clock must not cut short."""
        return max(record.timestamp * 1000, self.now_us)

    def received_us(self, record: ConsumerRecord, sets: ElementSets | None = None) -> int:
        """The earlier of the two clocks. Where one is shown to be wrong, the one that is nearer to the sets' epochs."""
        earlier_us, later_us = sorted((max(record.timestamp * 1000, 0), self.now_us))
        if sets is None:
            return earlier_us
        epoch_us = int(sets["epoch_us"][0] if len(sets) == 1 else np.median(sets["epoch_us"]))
        is_one_wrong = abs(self.skew_us(record)) > TOLERANCE_US or (
            earlier_us + FURTHEST_PREDICTION_US < epoch_us < later_us + FURTHEST_PREDICTION_US
        )
        return later_us if is_one_wrong and later_us - epoch_us < epoch_us - earlier_us else earlier_us
