"""The chi-square test of two rates."""

import math
from functools import lru_cache
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from monitor.arrays import Floats


def chi_square(hits: ArrayLike, trials: ArrayLike, other_hits: ArrayLike, other_trials: ArrayLike) -> Floats:
    """Of a 2 x 2 table, with Yates' correction. Zero where a row or column is empty."""
    a, n, b, m = (np.asarray(count, float) for count in (hits, trials, other_hits, other_trials))
    total = n + m
    margins = n * m * (a + b) * (total - a - b)
    difference = np.maximum(np.abs(a * m - b * n) - total / 2, 0)
    return total * difference**2 / np.where(margins > 0, margins, np.inf)


def one_sided_p(statistic: float) -> float:
    """For a difference in the direction that was looked for. The two-sided value is twice this."""
    return math.erfc(math.sqrt(statistic / 2)) / 2


@lru_cache(maxsize=256)
def critical_chi_square(one_sided_level: float) -> float:
    return min(NormalDist().inv_cdf(one_sided_level), 0) ** 2
