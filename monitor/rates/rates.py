"""Counts each day, tests every group when the day ends, and keeps the rate events."""

from dataclasses import astuple, dataclass

import numpy as np

from monitor.activity.activities import Activities
from monitor.alerts.lifecycle import EventBook
from monitor.arrays import Ints, Records, State, grown, packed_json, unpacked_json
from monitor.catalog.directory import Directory
from monitor.catalog.tracks import Tracks
from monitor.rates.comparison import Comparison
from monitor.rates.days import MANEUVER, MEASURES, OBJECT_DAY, TALLY, count_sets, end_day, is_storm
from monitor.rates.groups import Group, Membership
from monitor.rates.history import BANDS, COLUMNS, KEPT_DAY, KEPT_DAYS, WEEK, push_day
from monitor.rates.judging import Judge, Rise, explains
from monitor.rates.wording import closing_summary, rise_data, title
from monitor.shards import Shards
from schemas.messages.common import Severity
from schemas.messages.rates import RATE_EVENT, Dimension, Measure
from schemas.settings.rates import RateSettings
from schemas.times import datetime_from_day

STORM_AFTERMATH_DAYS = 7  # fitted drag lags the storm, and operators make up the height that they lost
CALM_DAYS_TO_CLOSE = 5
UPDATE_AT_FACTOR = 2.0

_BLANK_DAY = np.zeros(1, OBJECT_DAY)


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
    severity: Severity | None  # of its open event
    event_id: str | None

    @property
    def is_warning(self) -> bool:
        return self.severity == "warning"


@dataclass(slots=True)
class _Episode:
    """What every instance must know of an open event, whichever shard sends it."""

    severity: Severity
    period: int
    measure: int
    told_ratio: float
    calm_days: int = 0


class Rates:
    def __init__(
        self,
        settings: RateSettings,
        tracks: Tracks,
        directory: Directory,
        activities: Activities,
        book: EventBook,
        shards: Shards,
    ) -> None:
        self._settings = settings
        self._tracks, self._directory, self._book, self._shards = tracks, directory, book, shards
        self._membership = Membership(tracks, directory)
        self._tallies = np.zeros(0, TALLY)
        self._kept = np.zeros((0, KEPT_DAYS), KEPT_DAY)
        self._bands = np.zeros((0, BANDS, COLUMNS), np.int32)
        self._day_ring = np.zeros(KEPT_DAYS, np.int64)  # the date of each column of `_kept`
        self._closed_days = 0
        self._calm_from_day = 0
        self._episodes: dict[Group, _Episode] = {}
        self._verdicts: list[Verdict] | None = None

    def configure(self, settings: RateSettings) -> None:
        self._settings, self._verdicts = settings, None

    def count(self, outcomes: Records) -> None:
        self._grow()
        count_sets(outcomes, self._tracks.objects, self._tracks.burns, self._tallies)

    def close_day(self, day: int) -> Records:  # of OBJECT_DAY, by catalog number
        self._grow()
        tracks, count = self._tracks, self._tracks.row_count
        tallies = self._tallies[:count]
        if is_storm(tracks.latest, tallies):
            self._calm_from_day = day + 1 + STORM_AFTERMATH_DAYS
        days, rows = end_day(day, day < self._calm_from_day, tracks.objects, tracks.latest, tallies, _BLANK_DAY)
        push_day(days, rows, self._closed_days, self._kept[:count], self._bands)
        self._day_ring[self._closed_days % KEPT_DAYS] = day
        self._closed_days += 1
        self._verdicts = None
        if len(tracks) >= self._settings.min_objects or self._episodes:
            self._judge()
        return days

    def verdicts(self) -> list[Verdict]:
        """Of the groups that the owned shards speak for, as of the last day that ended."""
        if self._verdicts is None:
            self._grow()
            self._membership.refresh()
            comparison = Comparison(self._bands, self._membership)
            self._verdicts = [
                self._verdict(comparison, number, group)
                for number, group in sorted(enumerate(self._membership.groups), key=lambda entry: entry[1])
                if (comparison.objects[WEEK, number] or group in self._episodes) and self._shards.own(group.subject)
            ]
        return self._verdicts

    def forget(self, rows: Ints) -> None:
        for array in (self._tallies, self._kept, self._bands):
            array[rows] = np.zeros(1, array.dtype)

    def snapshot(self) -> State:
        self._grow()
        episodes = [[*group, *astuple(episode)] for group, episode in sorted(self._episodes.items())]
        count = self._tracks.row_count
        return {
            "tallies": self._tallies[:count],
            "kept": self._kept[:count],
            "bands": self._bands[:count],
            "day_ring": self._day_ring,
            "progress": packed_json([self._closed_days, self._calm_from_day, episodes]),
        }

    def restore(self, state: State) -> None:
        self._tallies, self._kept, self._bands, self._day_ring = (
            np.array(state[name]) for name in ("tallies", "kept", "bands", "day_ring")
        )
        self._closed_days, self._calm_from_day, episodes = unpacked_json(state["progress"])
        self._episodes = {Group(dimension, name): _Episode(*rest) for dimension, name, *rest in episodes}
        for group in self._episodes:
            self._membership.number_of(group)  # it may have lost all its members, and must still be closed

    def _grow(self) -> None:
        count = self._tracks.row_count
        if count > len(self._tallies):
            self._tallies, self._kept, self._bands = (grown(a, count) for a in (self._tallies, self._kept, self._bands))

    def _judge(self) -> None:
        self._membership.refresh()
        judge = Judge(self._settings, self._membership, self._kept, self._bands, self._closed_days)
        warnings = [rise for rise in self._age_episodes(judge) if self._episodes[rise.group].severity == "warning"]
        rises = judge.rises()
        for rank, rise in enumerate(rises):
            if rise.is_due_to(self._directory.entries["quiet_own_activity"][rise.rows]):
                rise.doubts.append("a protected fleet's own activity is not a warning")
            elif clearer := next((other for other in (*rises[:rank], *warnings) if explains(other, rise)), None):
                rise.doubts.append(f"the same objects are in the event for {title(clearer.group)}")
                clearer.explained.append(rise.group)
        for rise in rises:
            self._report(rise, judge)

    def _age_episodes(self, judge: Judge) -> list[Rise]:
        """Close the events of groups that have calmed down, and return how the others stand today."""
        standing = []
        for group, episode in sorted(self._episodes.items()):
            number = self._membership.number_of(group)
            is_raised = judge.still_raised(number, episode.measure, episode.severity == "warning")
            episode.calm_days = 0 if is_raised else episode.calm_days + 1
            if episode.calm_days < CALM_DAYS_TO_CLOSE:
                standing.append(judge.examine(episode.period, number, episode.measure))
                continue
            del self._episodes[group]
            if self._shards.own(group.subject):
                is_tested = judge.comparison.tested_objects[WEEK, number] >= self._settings.min_objects
                data = {
                    "summary": closing_summary(group, episode.measure, is_tested),
                    "end_time": datetime_from_day(int(self._days_by_age()[CALM_DAYS_TO_CLOSE - 1])),
                }
                self._book.send(RATE_EVENT, group.subject, data, state="closed")
        return standing

    def _report(self, rise: Rise, judge: Judge) -> None:
        """Send news only: a new rise, one that became a warning, or a warning that has doubled or turned to burns."""
        period, number, measure = rise.place
        weekly_ratios = judge.comparison.ratio[WEEK, number]
        if episode := self._episodes.get(rise.group):
            has_doubled = weekly_ratios[episode.measure] >= UPDATE_AT_FACTOR * episode.told_ratio
            is_news = episode.severity == "info" or has_doubled or measure == MANEUVER != episode.measure
            if rise.doubts or not is_news:
                return
        severity: Severity = "info" if rise.doubts else "warning"
        told_ratio = float(max(weekly_ratios[measure], self._settings.min_ratio))
        self._episodes[rise.group] = _Episode(severity, period, measure, told_ratio)
        if self._shards.own(rise.group.subject):
            data = rise_data(rise, judge, self._days_by_age(), self._directory, self._tracks.objects["norad_id"])
            if earlier := self._book.current(RATE_EVENT, rise.group.subject):
                data["start_time"] = earlier["start_time"]
            self._book.send(RATE_EVENT, rise.group.subject, {**data, "severity": severity})

    def _days_by_age(self) -> Ints:
        return self._day_ring[(self._closed_days - 1 - np.arange(min(self._closed_days, KEPT_DAYS))) % KEPT_DAYS]

    def _verdict(self, comparison: Comparison, number: int, group: Group) -> Verdict:
        place = WEEK, number
        has_baseline, event = comparison.tested_objects[place] > 0, self._book.current(RATE_EVENT, group.subject)
        baselines = dict(zip(MEASURES, comparison.baseline_rate[place].tolist(), strict=True))
        return Verdict(
            dimension=group.dimension,
            group=group.name,
            objects=int(comparison.objects[place]),
            rates=dict(zip(MEASURES, comparison.rate[place].tolist(), strict=True)),
            baseline_rates=baselines if has_baseline else None,
            set_rate=float(comparison.set_rate[place]),
            baseline_set_rate=float(comparison.baseline_set_rate[place]) if has_baseline else None,
            severity=event["severity"] if event else None,
            event_id=event["event_id"] if event else None,
        )
