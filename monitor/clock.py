"""Stream time. It follows the time at which sets became known, but only as far as their epochs bear that out."""

from dataclasses import dataclass

import numpy as np

from monitor.arrays import Floats, Ints, stage
from monitor.catalog.records import FURTHEST_AHEAD_DAYS
from schemas.times import US_PER_DAY

TRUSTED_STEP_US = 3 * US_PER_DAY  # a stamp may lie this far past stream time, or past its sets' epochs
TRUSTED_SLIP_US = US_PER_DAY  # stream time that is ahead by less waits for the clock to catch up
AHEAD_SHARE = 0.1  # of objects, at most, have epochs in the future
CROWD_OBJECTS = 20  # among this many, one object alone cannot end a long gap
SAME_GAP_US = 30 * US_PER_DAY


@stage
def is_usual_step(step_us: int) -> bool:
    return -TRUSTED_SLIP_US <= step_us <= TRUSTED_STEP_US


@dataclass(slots=True)
class Clock:
    time_us: int | None = None
    doubted_us: int | None = None  # the far-off time that one object alone last claimed

    def trusts(self, stamp_us: int) -> bool:
        return self.time_us is not None and is_usual_step(stamp_us - self.time_us)

    def next_after(self, stamp_us: int) -> int:
        """Equal times would make two arrivals one."""
        return stamp_us if self.time_us is None else max(stamp_us, self.time_us + 1)

    def is_ahead_of(self, time_us: int, newest_epoch_days: Floats) -> bool:
        """Whether the objects' newest sets, too, belong to that earlier time. They do not when history comes again."""
        if self.time_us is None or self.time_us - time_us <= TRUSTED_SLIP_US:
            return False
        later_count = int((newest_epoch_days > (time_us + TRUSTED_SLIP_US / 2) / US_PER_DAY).sum())
        return later_count <= max(1, AHEAD_SHARE * len(newest_epoch_days)) and 2 * later_count < len(newest_epoch_days)

    def doubts(self, time_us: int, norad_ids: Ints, object_count: int) -> bool:
        """Whether one object alone claims a time far past all the others. A second such claim settles it."""
        if self.time_us is None or time_us - self.time_us <= FURTHEST_AHEAD_DAYS * US_PER_DAY:
            return False
        if object_count < CROWD_OBJECTS or norad_ids.min() != norad_ids.max():
            return False
        earlier_us, self.doubted_us = self.doubted_us, time_us
        return earlier_us is None or not 0 < abs(time_us - earlier_us) <= SAME_GAP_US


def borne_out_us(stamp_us: int, norad_ids: Ints, epochs_us: Ints) -> int:
    """The stamp of these new sets if their epochs lie near it, and otherwise the time that the epochs suggest."""
    order = np.lexsort((-epochs_us, norad_ids))
    newest_us = epochs_us[order][np.unique(norad_ids[order], return_index=True)[1]]
    front_us = int(np.quantile(newest_us, 1 - AHEAD_SHARE, method="lower"))
    if stamp_us - front_us <= TRUSTED_STEP_US:
        return stamp_us
    # No set may come to lie too far ahead by this.
    return min(stamp_us, max(front_us, int(newest_us.max()) - (FURTHEST_AHEAD_DAYS - 1) * US_PER_DAY))
