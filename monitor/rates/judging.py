"""Which groups have risen today, and which of those a person should look at."""

import math
from dataclasses import dataclass, field

import numpy as np

from monitor.arrays import Bools, Floats, Ints, Records
from monitor.rates.comparison import Comparison
from monitor.rates.days import MANEUVER, MEASURES
from monitor.rates.groups import Group, Membership
from monitor.rates.history import PERIODS, Bands, busiest_rate, by_object
from monitor.rates.statistics import critical_chi_square, one_sided_p
from schemas.catalog import UNIDENTIFIED
from schemas.settings.rates import RateSettings

LEAST_SPREAD_SIGMAS = 2.5  # of the objects' excesses from zero, so that a few busy ones cannot carry a group
OVER_BUSIEST = 1.15  # a fleet that burns all at once, now and then, has had such a period before
HOLDING_CHI_SQUARE = critical_chi_square(0.05)
# Chi-square takes object-days to be independent. Anomalies other than burns are not: tracking errors and the weather
# hit many objects for days at a time. Over months, the detector's sensitivity drifts too. So the statistic is divided.
ANOMALY_DISPERSION = 3.0
DISPERSION = np.outer(
    [period.dispersion for period in PERIODS], np.where(np.arange(len(MEASURES)) == MANEUVER, 1, ANOMALY_DISPERSION)
)[:, None]
MOST_OF_A_RISE, PART_OF_A_RISE = 0.6, 0.25
# Where groups coincide, the one with the more telling name gets the warning.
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

    def is_due_to(self, members: Bools, share: float = MOST_OF_A_RISE) -> bool:
        excess = self.found - self.expected
        return bool(excess[members].sum() >= share * excess.sum())


class Judge:
    """One day's tests."""

    def __init__(
        self, settings: RateSettings, membership: Membership, kept: Records, bands: Bands, number: int
    ) -> None:
        self._settings, self._membership = settings, membership
        self._kept, self._bands, self._number = kept, bands, number
        self.comparison = comparison = Comparison(bands, membership)
        is_tested = comparison.tested_objects >= settings.min_objects
        self.tests = max(int(is_tested.sum()) * len(MEASURES), 1)
        self._evidence = comparison.chi_square_over_peers / DISPERSION
        self._rose = is_tested[..., None] & self._is_large(comparison.ratio, comparison.chi_square)
        self._beyond_peers = self._is_large(comparison.ratio_over_peers, comparison.chi_square_over_peers)

    def rises(self) -> list[Rise]:
        """Of every group with a significant rise of real size. Those with no doubts are warnings."""
        rises = [self._best_test(number) for number in np.flatnonzero(self._rose.any(axis=(0, 2))).tolist()]
        rises = [rise for rise in rises if rise.rising_objects >= self._settings.min_objects]
        return sorted(rises, key=lambda rise: (-rise.strength, rise.group))

    def still_raised(self, number: int, measure: int, beyond_peers: bool) -> bool:
        """A lower bar than to open an event, so that a rate near the threshold does not flap."""
        comparison = self.comparison
        ratio = comparison.ratio_over_peers if beyond_peers else comparison.ratio
        is_large = ratio[:, number, measure] >= math.sqrt(self._settings.min_ratio)
        return bool((is_large & (comparison.chi_square[:, number, measure] > HOLDING_CHI_SQUARE)).any())

    def examine(self, period: int, number: int, measure: int) -> Rise:
        place, group = (period, number, measure), self._membership.groups[number]
        rows = self._membership.rows_of(number)
        found, expected = by_object(self._bands, rows, PERIODS[period], measure)
        telling = TELLING_IF_UNIDENTIFIED if group.name == UNIDENTIFIED else TELLING[group.dimension]
        raised: list[str] = [MEASURES[index] for index in np.flatnonzero(self._rose[:, number].any(axis=0))]
        return Rise(group, place, rows, found, expected, telling * float(self._evidence[place]), raised)

    def p_value(self, place: tuple[int, int, int]) -> float:
        """Corrected for dispersion and, as Bonferroni would, for the number of tests."""
        return min(one_sided_p(self._evidence[place]) * self.tests, 1)

    def _best_test(self, number: int) -> Rise:
        """The first that leaves no doubt, else the first. Burns lead, as the plainest thing to tell a person."""
        places = [(period, number, measure) for period, measure in np.argwhere(self._rose[:, number]).tolist()]
        places.sort(key=lambda place: (not self._beyond_peers[place], place[2] != MANEUVER, -self._evidence[place]))
        doubted: list[Rise] = []
        for place in places:
            if doubted and self._doubt_from_peers(place):
                continue
            rise = self.examine(*place)
            if not (doubt := self._doubt_from_peers(place) or self._doubt_from_members(rise)):
                return rise
            rise.doubts.append(doubt)
            doubted.append(rise)
        return doubted[0]

    def _is_large(self, ratio: Floats, statistic: Floats) -> Bools:
        critical = critical_chi_square(self._settings.significance / self.tests)
        return (ratio >= self._settings.min_ratio) & (statistic > DISPERSION * critical)

    def _doubt_from_peers(self, place: tuple[int, int, int]) -> str | None:
        if not self._beyond_peers[place]:
            return "other objects at similar heights rose too"
        if place[2] != MANEUVER and not self.comparison.has_peers[place[:2]]:
            return "too few other objects are at similar heights to rule out the atmosphere or the tracking"
        return None

    def _doubt_from_members(self, rise: Rise) -> str | None:
        period, _, measure = rise.place
        excess = rise.found - rise.expected
        is_spread = excess.sum() >= LEAST_SPREAD_SIGMAS * math.sqrt(np.sum(excess**2))
        if not is_spread or rise.rising_objects < self._settings.min_objects:
            return "a few objects account for most of the rise"
        busiest = busiest_rate(self._kept, rise.rows, self._number, PERIODS[period], measure)
        if self.comparison.rate[rise.place] < OVER_BUSIEST * busiest:
            return "the group has been about as busy before"
        return None


def explains(clearer: Rise, rise: Rise) -> bool:
    """Whether the two are one happening, which `clearer` names better. A user's own fleet is always worth naming."""
    if rise.group == clearer.group or rise.group.dimension == "fleet":
        return False
    if not rise.is_due_to(np.isin(rise.rows, clearer.rows)):
        return False
    if rise.group.dimension == "regime" or rise.group.name == UNIDENTIFIED:
        return True
    # A small group's rise is not explained by that of a large one around it, which others caused.
    is_part = clearer.is_due_to(np.isin(clearer.rows, rise.rows), PART_OF_A_RISE)
    return is_part and clearer.strength >= rise.strength
