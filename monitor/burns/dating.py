"""When a burn was made: a matched filter for a step in height, as sets that are fitted to days of tracking show it.

A line fitted to the last W days of an orbit that stepped by 1 a share x of W ago has the slope 3x² - 2x³, and ends
W(2x² - x³) ahead. The filter tries each moment and span on both the phase and the stated height, which count
alike: a kilometer of height for a kilometer-day of phase.
"""

import math

import numpy as np

from monitor.arrays import Record, allocating_kernel
from monitor.burns.sums import PHASE, day_of, level_of
from monitor.burns.tuning import FIT_SPANS_DAYS
from monitor.catalog.records import SMA

TRIED_MOMENTS = 24


@allocating_kernel
def best_step(sums: Record, first: int, earliest_day: float, latest_day: float) -> tuple[float, float, float]:
    """The moment, the size (km) and the t statistic of the step that best explains the points from `first` on."""
    count = sums.last - first + 1
    mean_day = mean_phase = mean_height = 0.0
    for point in range(first, sums.last + 1):
        mean_day += day_of(sums, point) / count
        mean_phase += level_of(sums, point, PHASE) / count
        mean_height += level_of(sums, point, SMA) / count
    # With no step the phase is a line, and the stated height is its slope.
    spread, slope, total = count, count * mean_height, 0.0
    for point in range(first, sums.last + 1):
        days, phase = day_of(sums, point) - mean_day, level_of(sums, point, PHASE) - mean_phase
        spread, slope = spread + days * days, slope + days * phase
        total += phase * phase + level_of(sums, point, SMA) ** 2
    slope /= spread
    total -= slope * slope * spread

    best_gain, best_day, best_km = -1.0, latest_day, 0.0
    low_day, high_day = earliest_day, latest_day
    products = np.empty((4, TRIED_MOMENTS))  # of each moment's step: with ones, with days, with itself, with the data
    for _ in range(2):  # the second pass looks closer
        stride_days = (high_day - low_day) / TRIED_MOMENTS
        for span_days in FIT_SPANS_DAYS:
            products.fill(0.0)
            point, oldest_day = sums.last, math.inf
            while point >= first and day_of(sums, point) > low_day:
                point_day, oldest_day = day_of(sums, point), min(oldest_day, day_of(sums, point))
                days = point_day - mean_day
                phase, height = (
                    level_of(sums, point, PHASE) - mean_phase - slope * days,
                    level_of(sums, point, SMA) - slope,
                )
                for moment in range(TRIED_MOMENTS):  # innermost, so that the compiler takes several at once
                    day = low_day + (moment + 0.5) * stride_days
                    since_days = point_day - day if oldest_day > day else 0.0
                    x = min(since_days / span_days, 1.0)
                    ahead, higher = since_days * x * (2 - x), x * x * (3 - 2 * x)
                    products[0, moment] += ahead
                    products[1, moment] += ahead * days + higher
                    products[2, moment] += ahead * ahead + higher * higher
                    products[3, moment] = products[3, moment] + ahead * phase + higher * height
                point -= 1
            for moment in range(TRIED_MOMENTS):
                with_ones, with_days, with_data = products[0, moment], products[1, moment], products[3, moment]
                norm = products[2, moment] - with_ones * with_ones / count - with_days * with_days / spread
                if norm > 1e-9 and with_data * with_data / norm > best_gain:
                    best_gain, best_km = with_data * with_data / norm, with_data / norm
                    best_day = low_day + (moment + 0.5) * stride_days
        low_day, high_day = max(best_day - stride_days, earliest_day), min(best_day + stride_days, latest_day)
    return best_day, best_km, (max(best_gain, 0.0) * max(2 * count - 5, 1) / max(total - best_gain, 1e-18)) ** 0.5
