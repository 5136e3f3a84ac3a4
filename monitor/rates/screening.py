"""One day's tests: which groups have changed, and the facts of each change."""

from collections.abc import Iterator, Mapping
from functools import cache, partial

import numpy as np

from monitor.arrays import Floats
from monitor.catalog.directory import Directory
from monitor.rates.comparison import Comparison
from monitor.rates.counts import MANEUVER
from monitor.rates.facts import FALL, RISE, Change, Ending, Members, Trend
from monitor.rates.groups import Group, Membership
from monitor.rates.history import FIRST_FOR_FLEETS, FORTNIGHT, PERIODS, WEEK, History
from monitor.rules import rates as rules
from schemas.settings.rates import RateSettings


class Screening:
    def __init__(
        self,
        settings: RateSettings,
        directory: Directory,
        history: History,
        membership: Membership,
        endings: Mapping[Trend, Ending],
    ) -> None:
        self._settings, self._directory = settings, directory
        self._history, self._membership = history, membership
        self.comparison = comparison = Comparison(history, membership, endings)
        self._peers = cache(comparison.peers)
        self._by_object = cache(lambda number, *test: history.by_object(membership.rows_of(number), *test))

        groups, counts, period_count = membership.groups, comparison.counts, len(comparison.periods)
        is_fleet = np.array([group.is_fleet for group in groups])
        least = np.where(is_fleet, min(rules.SMALLEST_FLEET, settings.min_objects), settings.min_objects)
        self._is_tested = (comparison.tested_objects >= least) & [group.can_act for group in groups]
        # While a long baseline fills, the first few objects to have one do not stand for their group.
        self._is_tested &= 2 * comparison.tested_objects >= comparison.tested_objects[WEEK]
        self._is_tested[FIRST_FOR_FLEETS:] &= is_fleet
        tests_by_period = (rules.IS_TESTED[RISE] | rules.IS_TESTED[FALL])[:period_count].sum(axis=1)
        self._tests = max(int(self._is_tested[:, ~is_fleet].sum(axis=1) @ tests_by_period), 1)
        for_fleets = [rules.critical_value(tests, settings) for tests in rules.FLEET_TESTS.tolist()]
        critical = np.where(is_fleet[:, None], for_fleets, rules.critical_value(self._tests, settings))
        self._evidence = counts.chi_square / rules.DISPERSION[:period_count, None]
        is_significant = self._is_tested[..., None] & (self._evidence > critical)
        self._has_changed = {sign: is_significant & rules.IS_TESTED[sign][:period_count, None] for sign in (RISE, FALL)}
        for sign, has_changed in self._has_changed.items():
            if has_changed.any():
                has_changed &= rules.is_large(counts.ratio, sign, settings) & (
                    sign * (counts.found - counts.expected) > 0
                )
        for place in comparison.normals:  # what has stopped cannot stop again
            self._has_changed[FALL][place] = False

    def trends(self) -> list[Trend]:
        """Of each group with a significant change of real size."""
        return sorted(
            Trend(self._membership.groups[number], sign)
            for sign, has_changed in self._has_changed.items()
            for number in np.flatnonzero(has_changed.any(axis=(0, 2)))
        )

    def tests_passed(self, trend: Trend) -> Iterator[tuple[int, int]]:
        """Periods and measures: the plainest to tell a person first, and of those the strongest."""
        number = self._membership.number_of(trend.group)
        periods, measures = np.nonzero(self._has_changed[trend.sign][:, number])
        order = np.lexsort((-self._evidence[periods, number, measures], -rules.PLAINNESS[measures]))
        return zip(periods[order].tolist(), measures[order].tolist(), strict=True)

    def can_test(self, group: Group, period: int, measure: int) -> bool:
        place = period, self._membership.number_of(group)
        return bool(
            period < len(self._is_tested) and self._is_tested[place] and self.comparison.counts.trials[place][measure]
        )

    def week_ratio(self, group: Group, measure: int) -> float:
        return float(self.comparison.counts.at((WEEK, self._membership.number_of(group), measure)).ratio)

    def week_over_baseline(self, group: Group, period: int, rate: float | None = None) -> Floats:  # (measures,)
        """The last week against this rate, or else a period's baseline. NaN where it had no hit, nor was one due."""
        counts, number = self.comparison.counts, self._membership.number_of(group)
        found = counts.found[WEEK, number]
        expected = (counts.at((period, number)).baseline_rate if rate is None else rate) * counts.trials[WEEK, number]
        return np.where((found > 0) | (expected >= 1), found / np.maximum(expected, np.finfo(np.float32).eps), np.nan)

    def present_rates(self, trend: Trend) -> Floats:  # (measures,)
        """The further out of the last week's and the last fortnight's."""
        rates = self.comparison.counts.rate[[WEEK, FORTNIGHT], self._membership.number_of(trend.group)]
        return rates.max(axis=0) if trend.sign == RISE else rates.min(axis=0)

    def examine(self, trend: Trend, period: int, measure: int) -> Change:
        comparison, history, number = self.comparison, self._history, self._membership.number_of(trend.group)
        place, rows, ages = (period, number), self._membership.rows_of(number), PERIODS[period]
        peer_ratios, has_peers = self._peers(number)
        span, baseline_span = history.span(0, ages.days), history.span(ages.baseline_from, ages.baseline_to)
        if normal := comparison.normals.get((*place, measure)):
            baseline_span = normal.first_day, normal.end_day
        found, expected = self._by_object(number, period, measure)
        entries = self._directory.entries
        return Change(
            group=trend.group,
            sign=trend.sign,
            measure=measure,
            period=period,
            span=span,
            baseline_span=baseline_span,
            counts=comparison.counts.at((*place, measure)),
            tested_objects=int(comparison.tested_objects[place]),
            members=Members(
                rows,
                found,
                expected,
                burn_days=self._by_object(number, period, MANEUVER)[0],
                in_activity=history.in_activity(rows, period),
                in_constellation=entries["in_constellation"][rows],
                is_own=entries["quiet_own_activity"][rows],
            ),
            stretches=cache(partial(history.stretches, rows, ages, measure)),
            peer_ratio=float(peer_ratios[period, measure]) if has_peers[period] else None,
            feed_ratio=float(comparison.feed_ratio[place]) or 1.0,
            set_rate=float(comparison.set_rate[place]),
            baseline_set_rate=float(comparison.baseline_set_rate[place]),
            tests=int(rules.FLEET_TESTS[measure]) if trend.group.is_fleet else self._tests,
            changed_measures=tuple(np.flatnonzero(self._has_changed[trend.sign][:, number].any(axis=0)).tolist()),
        )
