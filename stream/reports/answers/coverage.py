"""How far the data reaches, so that no answer passes for newer or fuller than it is."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from schemas.times import US_PER_DAY
from stream.archive.period import BadPeriod, Period
from stream.archive.reader import Archive
from stream.process.clock import now_us
from stream.reports.wording import date, duration

SILENT_AFTER_DAYS = 0.5  # providers publish several times a day
OLD_AFTER_DAYS = 1.5  # sets are about eight hours old when they arrive
FRESH_DAYS, FEWEST_FRESH = 3, 0.25


def present_us(archive: Archive) -> int:
    """The stream's time, unless the sets end well before it, as when an old file has just come."""
    return min(archive.stream_time_us or 0, (archive.newest_epoch_us or 0) + round(OLD_AFTER_DAYS * US_PER_DAY))


def outage(archive: Archive) -> str | None:
    """For live data that has stopped."""
    if archive.mode != "live" or archive.stream_time_us is None:
        return None
    clock_us = now_us()
    if (days := (clock_us - archive.stream_time_us) / US_PER_DAY) > SILENT_AFTER_DAYS:
        return f"No new element set for {duration(days)}."
    if (days := (clock_us - (archive.newest_epoch_us or 0)) / US_PER_DAY) > OLD_AFTER_DAYS:
        return f"The newest element set is {duration(days)} old."
    return None


def require_overlap(archive: Archive, period: Period) -> None:
    """An empty answer about days that the record lacks would read as a quiet time."""
    if archive.stream_time_us is not None and period.first_us > archive.stream_time_us:
        raise BadPeriod("since", f"the record ends on {date(archive.stream_time_us)}")
    if archive.whole_since_us is None and period.last_us < (archive.first_known_us or period.last_us):
        raise BadPeriod("until", f"the record begins on {date(archive.first_known_us or 0)}")


def missing_past(archive: Archive, first_us: int) -> str | None:
    """For a period that begins before the record does."""
    if archive.whole_since_us is not None and first_us < archive.whole_since_us:
        return f"Before {date(archive.whole_since_us)} the record holds only alerts and the sets behind them."
    if archive.first_known_us is not None and first_us < archive.first_known_us - US_PER_DAY:
        return f"The record begins on {date(archive.first_known_us)}."
    return None


@dataclass(frozen=True, slots=True)
class Coverage:
    through_us: int
    tracked: int
    fresh: int  # with a set from the last `FRESH_DAYS` before `through_us`

    @classmethod
    def of(cls, archive: Archive) -> Self | None:
        if archive.newest_epoch_us is None:
            return None
        through_us = archive.newest_epoch_us
        fresh = np.count_nonzero(archive.latest_sets()["epoch_us"] > through_us - FRESH_DAYS * US_PER_DAY)
        return cls(through_us, archive.object_count(), int(fresh))

    @property
    def shortfall(self) -> str | None:
        if self.fresh >= FEWEST_FRESH * self.tracked:
            return None
        have = f"Only {self.fresh:,} of {self.tracked:,} objects have an element set from the data's last three days."
        return f"{have} Of the rest, silence says nothing."
