"""Which groups have risen today, and which of those a person should look at."""

import math
from dataclasses import dataclass, field

import numpy as np

from monitor.arrays import Bools, Floats, Ints, Records
from monitor.rates.comparison import Comparison
from monitor.rates.days import MANEUVER, MEASURES
from monitor.rates.groups import Group, Membership
from monitor.rates.history import PERIODS, busiest_rate, by_object
from monitor.rates.statistics import one_sided_p
from schemas.catalog import UNIDENTIFIED
from schemas.settings.rates import RateSettings

LEAST_SPREAD_SIGMAS = 2.5  # of the objects' excesses from zero, so that a few busy ones cannot carry a group
OVER_BUSIEST = 1.15  # a fleet that burns all at once, now and then, has had such a period before
HOLDING_P = 0.05
# Chi-square takes object-days to be independent. Anomalies other than burns are not: tracking errors and the weather
# hit many objects for days at a time. Over months, the detector's sensitivity drifts too. So the statistic is divided.
ANOMALY_DISPERSION = 3.0
DISPERSION = np.outer(
    [period.dispersion for period in PERIODS], np.where(np.arange(len(MEASURES)) == MANEUVER, 1, ANOMALY_DISPERSION)
)[:, None]
SHARED_EXCESS = 0.7
CLEARER_BY = 1.2
# Where groups coincide, the one with the more telling name gets the warning. Each step exceeds CLEARER_BY.
TELLING = {"fleet": 1.0, "owner": 0.8, "mission": 0.64, "regime": 0.5}
TELLING_IF_UNIDENTIFIED = 0.4


@dataclass(slots=True)
class Rise:
    """One group's strongest test."""

    group: Group
    place: tuple[int, int, int]  # period, group and measure, in a Comparison
    rows: Ints
    found: Floats  # for each of the rows
    expected: Floats
    strength: float
    raised_measures: list[str]
    doubts: list[str] = field(default_factory=list)  # why it is not a warning
    explained: list[Group] = field(default_factory=list)  # other groups that rose through these objects

    @property
    def rising_objects(self) -> int:
        return int(np.count_nonzero(self.found > self.expected))

    def is_due_to(self, members: Bools) -> bool:
        excess = self.found - self.expected
        return math.fsum(excess[members]) >= SHARED_EXCESS * math.fsum(excess)


class Judge:
    """One day's tests."""

    def __init__(self, settings: RateSettings, membership: Membership, kept: Records, bands: Ints, number: int) -> None:
        self._settings, self._membership = settings, membership
        self._kept, self._bands, self._number = kept, bands, number
        self.comparison = comparison = Comparison(bands, membership)
        is_tested = comparison.tested_objects >= settings.min_objects
        self.tests = max(int(is_tested.sum()) * len(MEASURES), 1)
        self._rose = is_tested[..., None] & self._is_large(comparison.ratio, comparison.chi_square)
        self._beyond_peers = self._is_large(comparison.ratio_over_peers, comparison.chi_square_over_peers)

    def rises(self) -> list[Rise]:
        """Of every group with a significant rise of real size. Those with no doubts are warnings."""
        rises = []
        for number in np.flatnonzero(self._rose.any(axis=(0, 2))).tolist():
            tests = [self.examine(period, number, measure) for period, measure in np.argwhere(self._rose[:, number])]
            # Burns first, as the plainest thing to tell a person.
            rise = min(tests, key=lambda test: (len(test.doubts), test.place[2] != MANEUVER, -test.strength))
            if rise.rising_objects >= self._settings.min_objects:
                rises.append(rise)
        return sorted(rises, key=lambda rise: (-rise.strength, rise.group))

    def still_raised(self, number: int, measure: int, beyond_peers: bool) -> bool:
        """A lower bar than to open an event, so that a rate near the threshold does not flap."""
        comparison = self.comparison
        ratio = comparison.ratio_over_peers if beyond_peers else comparison.ratio
        is_large = ratio[:, number, measure] >= math.sqrt(self._settings.min_ratio)
        return bool((is_large & (one_sided_p(comparison.chi_square[:, number, measure]) < HOLDING_P)).any())

    def examine(self, period: int, number: int, measure: int) -> Rise:
        place, group = (int(period), number, int(measure)), self._membership.groups[number]
        rows = self._membership.rows_of(number)
        found, expected = by_object(self._bands, rows, PERIODS[period], measure)
        telling = TELLING_IF_UNIDENTIFIED if group.name == UNIDENTIFIED else TELLING[group.dimension]
        strength = telling * float(self.comparison.chi_square_over_peers[place] / DISPERSION[period, 0, measure])
        raised: list[str] = [MEASURES[index] for index in np.flatnonzero(self._rose[:, number].any(axis=0))]
        rise = Rise(group, place, rows, found, expected, strength, raised)
        if self._rose[place]:
            rise.doubts = self._doubts(rise)
        return rise

    def p_values(self, statistic: Floats) -> Floats:  # (periods, groups, measures)
        """Corrected for dispersion and, as Bonferroni would, for the number of tests."""
        return np.minimum(one_sided_p(statistic / DISPERSION) * self.tests, 1)

    def _is_large(self, ratio: Floats, statistic: Floats) -> Bools:
        return (ratio >= self._settings.min_ratio) & (self.p_values(statistic) < self._settings.significance)

    def _doubts(self, rise: Rise) -> list[str]:
        period, number, measure = rise.place
        doubts = []
        if not self._beyond_peers[rise.place]:
            doubts.append("other objects at similar heights rose too")
        elif measure != MANEUVER and not self.comparison.has_peers[period, number]:
            doubts.append("too few other objects are at similar heights to rule out the atmosphere or the tracking")
        excess = rise.found - rise.expected
        is_spread = math.fsum(excess) >= LEAST_SPREAD_SIGMAS * math.sqrt(math.fsum(excess**2))
        if not is_spread or rise.rising_objects < self._settings.min_objects:
            doubts.append("a few objects account for most of the rise")
        busiest = busiest_rate(self._kept, rise.rows, self._number, PERIODS[period], measure)
        if self.comparison.rate[rise.place] < OVER_BUSIEST * busiest:
            doubts.append("the group has been about as busy before")
        return doubts


def explains(clearer: Rise, rise: Rise) -> bool:
    """Whether the two are one happening, which `clearer` names better. A user's own fleet is always worth naming."""
    is_catch_all = rise.group.dimension == "regime" or rise.group.name == UNIDENTIFIED
    if rise.group.dimension == "fleet" or not (is_catch_all or clearer.strength >= CLEARER_BY * rise.strength):
        return False
    return rise.is_due_to(np.isin(rise.rows, clearer.rows))
