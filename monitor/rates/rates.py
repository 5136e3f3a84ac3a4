"""Rates, as the engine sees them: counts each day, and tests every group when the day ends."""

from dataclasses import dataclass

import numpy as np

from monitor.alerts.lifecycle import EventBook
from monitor.arrays import Ints, State, grown, packed_json, unpacked_json
from monitor.catalog.directory import Directory
from monitor.catalog.tracks import Tracks
from monitor.rates.comparison import Comparison
from monitor.rates.counts import MEASURES
from monitor.rates.days import TALLY, RateTables
from monitor.rates.events import Trends
from monitor.rates.facts import FALL, RISE, Trend
from monitor.rates.groups import Group, Membership
from monitor.rates.history import WEEK, History
from monitor.rates.screening import Screening
from monitor.rates.wording import REMARKS, finding_of, key_of
from monitor.restoring import by_field_name
from monitor.rules.rates import SMALLEST_FLEET, STORM_AFTERMATH_DAYS
from monitor.shards import Shards
from schemas.messages.common import Severity
from schemas.messages.rates import Dimension, Measure
from schemas.settings.rates import RateSettings


@dataclass(frozen=True, slots=True)
class Verdict:
    """A group's last week. Rates are shares of object-days, or of sets; baselines are None until there is history."""

    dimension: Dimension
    group: str
    objects: int
    rates: dict[Measure, float]
    baseline_rates: dict[Measure, float] | None
    set_rate: float
    baseline_set_rate: float | None
    # Of its open event; of the more severe one, if it has both a rise and a fall.
    severity: Severity | None
    event_id: str | None
    kind: str
    measure: str

    @property
    def is_warning(self) -> bool:
        return self.severity == "warning"


class Rates:
    def __init__(
        self,
        settings: RateSettings,
        tracks: Tracks,
        directory: Directory,
        book: EventBook,
        shards: Shards,
    ) -> None:
        self._tracks, self._directory, self._book, self._shards = tracks, directory, book, shards
        self._membership, self._history = Membership(tracks, directory), History()
        self._trends = Trends(settings, self._history)
        self._tallies, self._rows = np.zeros(0, TALLY), np.zeros(0, np.int64)
        self._calm_from_day = np.zeros(1, np.int64)
        self._verdicts: list[Verdict] | None = None

    @property
    def tables(self) -> RateTables:
        return RateTables(self._tallies, self._calm_from_day, self._rows, self._history.tables)

    @property
    def has_groups_to_test(self) -> bool:
        least = self._trends.settings.min_objects
        least = min(least, SMALLEST_FLEET) if self._directory.fleets else least
        return bool(self._trends.open) or len(self._tracks) >= least

    def configure(self, settings: RateSettings) -> None:
        self._trends.settings, self._verdicts = settings, None

    def grow(self) -> None:
        count = self._tracks.row_count
        self._tallies, self._rows = grown(self._tallies, count), grown(self._rows, count)
        self._history.grow(count)

    def close_day(self) -> None:
        """To be called once the day has been counted."""
        self._verdicts = None
        if self.has_groups_to_test:
            self._judge()

    def verdicts(self) -> list[Verdict]:
        """Of the groups that the owned shards speak for, as of the last day that ended."""
        if self._verdicts is None:
            self._membership.refresh()
            comparison = Comparison(self._history, self._membership, self._trends.endings)
            with_events = {trend.group for trend in self._trends.open}
            self._verdicts = [
                self._verdict(comparison, number, group)
                for number, group in sorted(enumerate(self._membership.groups), key=lambda entry: entry[1])
                if (comparison.objects[number] or group in with_events) and self._shards.own(group.subject)
            ]
        return self._verdicts

    def forget(self, rows: Ints) -> None:
        self._tallies[rows] = np.zeros(1, TALLY)
        self._history.forget(rows)

    def rewind(self, now_day: float) -> None:
        """The clock had run ahead, and is set back."""
        today = int(now_day)
        for name in ("first_day", "newest_epoch_day", "seconded_day", "covered_day"):
            self._tallies[name] = np.minimum(self._tallies[name], today)
        self._calm_from_day = np.minimum(self._calm_from_day, today + 1 + STORM_AFTERMATH_DAYS)
        self._history.rewind(today)
        self._trends.rewind(today)

    def snapshot(self) -> State:
        progress = packed_json([self._history.day_count, self._calm_from_day.item(), self._trends.snapshot()])
        return {"tallies": self._tallies[: self._tracks.row_count], "progress": progress, **self._history.snapshot()}

    def restore(self, state: State) -> None:
        day_count, self._calm_from_day[0], trends = unpacked_json(state["progress"])
        self._tallies = by_field_name(state["tallies"], TALLY)
        self._history.restore(state, day_count)
        self._trends.restore(trends, self._history.span(0, 1)[1] if day_count else 0)
        for trend in (*self._trends.open, *self._trends.endings):
            self._membership.number_of(trend.group)  # it may have lost all its members, and must still be closed

    def _judge(self) -> None:
        self._membership.refresh()
        trends, known = self._trends, (self._tracks, self._directory)
        screening = Screening(trends.settings, self._directory, self._history, self._membership, trends.endings)
        for news in trends.advance(screening, int(self._book.now_day)):
            if not self._shards.own(news.trend.group.subject):
                continue
            if news.change:
                self._book.report(finding_of(news, news.change, *known))
            elif news.outcome:
                self._book.end(key_of(news.trend), REMARKS[news.outcome])

    def _verdict(self, comparison: Comparison, number: int, group: Group) -> Verdict:
        place = WEEK, number
        counts, has_baseline = comparison.counts.at(place), comparison.tested_objects[place] > 0
        baselines = zip(MEASURES, counts.baseline_rate.tolist(), counts.baseline_trials, strict=True)
        trends = [each for each in (Trend(group, RISE), Trend(group, FALL)) if each in self._trends.open]
        trend = min(trends, key=lambda trend: self._trends.open[trend].severity == "info", default=None)
        told = self._book.told(key_of(trend)) if trend else None
        return Verdict(
            dimension=group.dimension,
            group=group.name,
            objects=int(comparison.objects[number]),
            rates=dict(zip(MEASURES, comparison.week_rates[number].tolist(), strict=True)),
            baseline_rates={measure: rate for measure, rate, days in baselines if days} if has_baseline else None,
            set_rate=float(comparison.week_set_rate[number]),
            baseline_set_rate=float(comparison.baseline_set_rate[place]) if has_baseline else None,
            severity=told.severity if told else None,
            event_id=told.event_id if told else None,
            kind=told.kind if told else "",
            measure=MEASURES[self._trends.open[trend].measure] if trend else "",
        )
