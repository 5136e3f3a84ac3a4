"""What is known of a group's change, for the rules to judge."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from monitor.arrays import Bools, Floats, Ints
from monitor.rates.counts import share
from monitor.rates.groups import Group
from monitor.rates.history import Stretches
from monitor.rates.statistics import chi_square

RISE, FALL = 1, -1


class Trend(NamedTuple):
    """A group has at most one open event for each sign."""

    group: Group
    sign: int


class Counts(NamedTuple):
    """Object-days, for one test or for an array of them."""

    found: Ints
    trials: Ints
    expected: Floats
    baseline_trials: Ints

    def at(self, place: tuple[int, ...]) -> "Counts":
        return Counts(self.found[place], self.trials[place], self.expected[place], self.baseline_trials[place])

    def allowing(self, factor: float) -> "Counts":
        return self._replace(expected=np.minimum(self.expected * factor, self.trials))

    @property
    def rate(self) -> Floats:
        return np.minimum(share(self.found, self.trials), 1)

    @property
    def baseline_rate(self) -> Floats:
        return share(self.expected, self.trials)

    @property
    def ratio(self) -> Floats:
        return self.found / np.maximum(self.expected, 1)

    @property
    def chi_square(self) -> Floats:
        baseline_hits = self.baseline_rate * self.baseline_trials
        return chi_square(np.minimum(self.found, self.trials), self.trials, baseline_hits, self.baseline_trials)


class Normal(NamedTuple):
    """A rate that has lasted. It stands in for each baseline that still has days from before it."""

    measure: int
    rate: float
    day_count: int  # of the history, when it was accepted
    first_day: int  # the days that it is from
    end_day: int


class Ending(NamedTuple):
    """How a trend's earlier events ended, so that the same change is not told twice."""

    day_count: int  # of the history, when the last one did
    warning_day_count: int  # likewise the last warning
    told_measures: tuple[int, ...]  # of that warning; empty if there was none
    normals: tuple[Normal, ...]


@dataclass(frozen=True, slots=True)
class Members:
    """A group's objects in one test."""

    rows: Ints
    found: Floats
    expected: Floats
    burn_days: Floats  # in the period
    in_activity: Bools  # one that lasts, on any day of the period
    in_constellation: Bools
    is_own: Bools  # in a protected fleet that did not ask to hear of its own activity


@dataclass(frozen=True, slots=True)
class Change:
    """A rise or a fall: one group, one measure, one period."""

    group: Group
    sign: int
    measure: int
    period: int
    span: tuple[int, int]  # the first day, and the day after the last
    baseline_span: tuple[int, int]
    counts: Counts
    tested_objects: int
    members: Members
    stretches: Callable[[], Stretches]  # dear for a large group, and seldom needed. Only on the day of the test.
    peer_ratio: float | None
    feed_ratio: float  # sets a day, over those of the baseline
    set_rate: float
    baseline_set_rate: float
    tests: int  # that share its significance level
    changed_measures: tuple[int, ...]  # all that changed this way, in any period

    @property
    def trend(self) -> Trend:
        return Trend(self.group, self.sign)

    @property
    def excess(self) -> Floats:
        """Each member's part in it."""
        return self.sign * (self.members.found - self.members.expected)

    @property
    def changed_objects(self) -> int:
        return int(np.count_nonzero(self.excess > 0))

    def against(self, baseline_rate: float, baseline_span: tuple[int, int]) -> "Change":
        """With an earlier baseline in place of today's."""
        return replace(
            self,
            counts=self.counts._replace(expected=baseline_rate * self.counts.trials.astype(np.float64)),
            baseline_span=baseline_span,
            stretches=lambda: self.stretches()._replace(mean_active_objects=baseline_rate * self.tested_objects),
        )

    def share_due_to(self, members: Bools) -> float:
        """Of the net change, in which other members' chance ups and downs cancel."""
        return float(np.clip(share(self.excess[members].sum(), self.excess.sum()), 0, 1))
