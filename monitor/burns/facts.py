"""A burn, as the later stages see it."""

from collections.abc import Sequence
from math import hypot
from typing import NamedTuple

from monitor.arrays import Ints, Records, kernel
from monitor.catalog.records import BURN, KEPT_BURNS, LOW_THRUST_MOVES, BurnNews, BurnStatus
from monitor.restoring import fact_reader


class Burn(NamedTuple):
    """The fields are those of BURN."""

    number: int
    status: int
    doubt: int
    start_day: float
    burn_day: float
    end_day: float
    delta_v_m_per_s: float
    plane_m_per_s: float
    error_m_per_s: float
    change_km: Sequence[float]
    excursion_km: float
    inclination_change_rad: float
    habit_m_per_s: float
    quiet_days: float
    anomaly_sigmas: float
    anomalous: int
    moves: int
    seconded: bool
    is_dated: bool
    is_doubted: bool
    reshaped: bool

    @property
    def stands(self) -> bool:
        return self.status != BurnStatus.RETRACTED

    @property
    def is_open(self) -> bool:
        return self.status == BurnStatus.TENTATIVE

    @property
    def is_low_thrust(self) -> bool:
        return self.moves >= LOW_THRUST_MOVES and self.end_day - self.start_day > LOW_THRUST_MOVES

    @property
    def height_km(self) -> float:
        return self.change_km[0]

    @property
    def shape_km(self) -> float:
        return hypot(*self.change_km[1:3])

    @property
    def turn_km(self) -> float:
        return hypot(*self.change_km[3:5])


read_burn = fact_reader(Burn, BURN)


@kernel
def changed_burns(outcomes: Records, objects: Records, burns: Records, news: Ints) -> int:  # news: (room, 2)
    """Keep the Anchor AE's verdicts with the burns, and list the row and slot of each shown one that changed."""
    count = 0
    for index, outcome in enumerate(outcomes):
        if not outcome.burn_news:
            continue
        row = outcome.row
        newest = burns[row, (objects[row].burns - 1) % KEPT_BURNS]
        if outcome.burn_news == BurnNews.OPENED.value or outcome.burn_news == BurnNews.GREW.value:
            newest.anomalous |= outcome.anomalous
            for sigmas in outcome.error_sigmas:
                newest.anomaly_sigmas = max(newest.anomaly_sigmas, sigmas)
        later = index + 1
        while later < len(outcomes) and outcomes[later].row == row and not outcomes[later].burn_news:
            later += 1
        if later < len(outcomes) and outcomes[later].row == row:  # an object's sets lie side by side
            continue
        for number in range(max(objects[row].burns - KEPT_BURNS, 0), objects[row].burns):
            burn = burns[row, number % KEPT_BURNS]
            burn.is_shown |= burn.seconded and burn.status != BurnStatus.RETRACTED.value
            if burn.is_shown and not burn.wrapped_up:
                news[count, 0], news[count, 1] = row, number % KEPT_BURNS
                count += 1
            burn.wrapped_up = burn.status != BurnStatus.TENTATIVE.value
    return count
