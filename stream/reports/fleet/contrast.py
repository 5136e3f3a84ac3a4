"""A rate in two periods: the test, and the size of the difference."""

import math
from typing import NamedTuple, Self

from monitor.arrays import Floats
from monitor.rates.statistics import chi_square, one_sided_p

Z_95 = 1.96


class Contrast(NamedTuple):
    """None stands for a figure that the counts do not define."""

    baseline_hits: int
    baseline_trials: int
    recent_hits: int
    recent_trials: int

    @classmethod
    def of(cls, sums: Floats, hits: int, trials: int) -> Self:  # (periods, columns), and two of the columns
        return cls(*(round(count) for count in sums[:, [hits, trials]].ravel().tolist()))

    @property
    def is_testable(self) -> bool:
        return bool(self.baseline_trials and self.recent_trials)

    @property
    def percents(self) -> tuple[float | None, float | None]:
        return percent(self.baseline_hits, self.baseline_trials), percent(self.recent_hits, self.recent_trials)

    @property
    def ratio(self) -> float | None:
        baseline, recent = self.percents
        return recent / baseline if baseline and recent is not None else None

    @property
    def ratio_interval(self) -> tuple[float | None, float | None]:
        """Katz's 95% interval, from the variance of the ratio's logarithm."""
        if not self.ratio:
            return None, None
        variance = 1 / self.baseline_hits - 1 / self.baseline_trials + 1 / self.recent_hits - 1 / self.recent_trials
        factor = math.exp(Z_95 * math.sqrt(max(variance, 0)))
        return self.ratio / factor, self.ratio * factor

    @property
    def chi_square(self) -> float | None:
        return float(chi_square(*self)) if self.is_testable else None

    @property
    def p_value(self) -> float | None:
        """Two-sided."""
        return None if self.chi_square is None else 2 * one_sided_p(self.chi_square)

    @property
    def phi(self) -> float | None:
        trials = self.baseline_trials + self.recent_trials
        return None if self.chi_square is None else math.sqrt(self.chi_square / trials)


def percent(hits: float, trials: float) -> float | None:
    return float(100 * hits / trials) if trials else None
