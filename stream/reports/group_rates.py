"""Every group's daily rates, for the page. Quick, unlike the fleet report, as it reads only the days' verdicts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from monitor.arrays import Bools, Floats, Ints, Records
from monitor.orbits.mean import REGIMES
from monitor.output import Json
from monitor.rates.counts import COLUMNS, IS_LASTING, MEASURES, OBJECT_DAY, TRIALS, rates_of, summed
from monitor.rates.groups import Group
from monitor.rates.wording import noun
from schemas.messages.rates import Measure
from stream.archive.reader import Archive
from stream.reports.fleet.roster import Roster
from stream.reports.plots import BLUE, GREEN, MUTED, ORANGE, Key, Plot, reused_plot, time_axis
from stream.reports.wording import day_of

WEEK = 7
HEADLINE_MEASURES: tuple[Measure, ...] = ("any", "maneuver")
PLOTTED_ACTIVITIES = 2
LONGEST_BASELINE_SHOWN_DAYS = 120
DAYS_AFTER_EVENT = 14


@dataclass(frozen=True, slots=True)
class GroupRow:
    group: Group
    objects: int  # seen in the last week
    percents: dict[Measure, tuple[float, float]]  # the last week, and the days before it; NaN with no data


class GroupRates:
    def __init__(self, archive: Archive, first_day: int, last_day: int) -> None:
        self.roster = roster = Roster(archive)
        self.groups = roster.groups()
        self.days = np.arange(first_day, last_day + 1)
        classes, membership = self._classes()

        def cells(verdicts: Records) -> Ints:
            return classes[roster.places(verdicts)] * len(REGIMES) + verdicts["regime"]

        self._sums = np.zeros((len(self.days), len(self.groups) + 1, COLUMNS))
        # Not a product of matrices: that wakes BLAS's threads, which spin while the monitor has the other cores.
        groups, member_cells = np.nonzero(membership.T)
        has_cells, starts = np.unique(groups, return_index=True)
        newest_cells = np.full(len(roster.objects), -1)
        for day, verdicts in archive.day_verdicts(first_day, last_day):
            day_cells = cells(verdicts)
            by_cell = summed(verdicts, day_cells, len(membership))
            self._sums[day - first_day, has_cells] = np.add.reduceat(by_cell[member_cells], starts)
            if day > last_day - WEEK:
                newest_cells[roster.places(verdicts)] = day_cells
        self._objects = np.bincount(newest_cells[newest_cells >= 0], minlength=len(membership)) @ membership

    def _classes(self) -> tuple[Ints, Bools]:  # (objects,), (classes * regimes, groups + 1)
        """Objects with one owner, mission and set of fleets are a class, and counting by class serves every group.

        The last group is the whole catalog.
        """
        roster = self.roster
        places = np.arange(len(roster.objects))
        classes = roster.owners[1] * len(roster.missions[0]) + roster.missions[1]
        for group in self.groups:
            if group.is_fleet:
                is_member = roster.within(group, np.zeros(len(places), OBJECT_DAY), places)
                classes = np.unique(2 * classes + is_member, return_inverse=True)[1]
        _, examples, classes = np.unique(classes, return_index=True, return_inverse=True)
        cells = np.zeros(len(examples) * len(REGIMES), OBJECT_DAY)
        cells["regime"] = np.arange(len(cells)) % len(REGIMES)
        examples = examples.repeat(len(REGIMES))
        return classes, np.column_stack([roster.within(g, cells, examples) for g in (*self.groups, None)])

    def rows(self) -> list[GroupRow]:
        """The groups that have any counts, largest first."""
        week, before = (100 * rates_of(sums.sum(axis=0), np.nan) for sums in (self._sums[-WEEK:], self._sums[:-WEEK]))
        rows = [
            GroupRow(group, int(objects), dict(zip(MEASURES, zip(*percents, strict=True), strict=True)))
            for group, objects, has_counts, *percents in zip(
                self.groups, self._objects, self._sums.sum(axis=(0, 2)), week, before, strict=False
            )
            if group.is_fleet or has_counts
        ]
        return sorted(rows, key=lambda row: -row.objects)

    def plots(self, group: Group | None) -> list[Plot]:
        """Anomalies, maneuvers and the commonest activities of a group; with None, of the whole catalog."""
        if (own := self._sums_of(group)) is None:
            return []
        hits = own[:, : len(MEASURES)].sum(axis=0) * IS_LASTING
        activities = [MEASURES[index] for index in np.argsort(-hits, kind="stable")[:PLOTTED_ACTIVITIES] if hits[index]]
        return [self._plot(group, own, measure) for measure in (*HEADLINE_MEASURES, *activities)]

    def event_plots(self, messages: Sequence[Json]) -> list[Plot]:
        """The event's own measure with its baseline, and one more."""
        data, start_day, end_day = _outline(messages)
        span = start_day, end_day or self.days.max(initial=0) + 1
        group = Group(data["dimension"], data["group"])
        if (own := self._sums_of(group)) is None:
            return []
        measures = list(dict.fromkeys((data["measure"], *HEADLINE_MEASURES)))[:2]
        return [self._plot(group, own, each, span, data if each == data["measure"] else None) for each in measures]

    def _sums_of(self, group: Group | None) -> Floats | None:
        if group and group not in self.groups:
            return None
        own = self._sums[:, self.groups.index(group) if group else -1]
        return own if own.any() else None

    def _plot(
        self,
        group: Group | None,
        own: Floats,
        measure: Measure,
        event_span: tuple[float, float] | None = None,
        data: Json | None = None,
    ) -> Plot:
        axes, keys = reused_plot("rate"), [Key(group.name if group else "the whole catalog", BLUE)]
        if (others := self._sums[:, -1] - own).any():
            keys.append(Key("all other objects", MUTED))
        for key, sums in reversed(list(zip(keys, (own, others), strict=False))):
            axes.plot(
                self.days + 1, weekly_percent(sums, MEASURES.index(measure)), "o-", color=key.color, markersize=1.5
            )
        if event_span:
            axes.axvspan(*event_span, color=ORANGE, alpha=0.14, linewidth=0)
            keys.append(Key("the event", ORANGE, "band"))
        if data:
            first_day, end_day = day_of(data["baseline_start_time"]), day_of(data["baseline_end_time"])
            percent = 100 * data["baseline_rate"]
            axes.axvspan(first_day, end_day, color=GREEN, alpha=0.1, linewidth=0)
            axes.plot([first_day, self.days[-1] + 1], [percent, percent], "--", color=GREEN)
            first, last = (np.datetime64(int(day), "D") for day in (first_day, end_day - 1))
            keys += [Key(f"baseline, {first} to {last}", GREEN, "band"), Key(f"its level, {percent:.3g}%", GREEN)]
        axes.set_xlim(self.days[0], self.days[-1] + 1.5)
        axes.set_ylim(0, max(axes.get_ylim()[1] * 1.05, 0.1))
        axes.locator_params(axis="y", nbins=5)
        time_axis(axes)
        return Plot.of(axes, noun(measure).capitalize(), "% of object-days, over the trailing week", keys)


def event_plots(
    archive: Archive, messages: Sequence[Json], first_day: float | None = None, last_day: float | None = None
) -> list[Plot]:
    """For one rate event's messages, oldest first. By default they run from its baseline to a while after its end."""
    held, (data, start_day, end_day) = archive.day_span(), _outline(messages)
    if held is None:
        return []
    if first_day is None:
        baseline_start, baseline_end = day_of(data["baseline_start_time"]), day_of(data["baseline_end_time"])
        first_day = max(baseline_start, min(start_day - LONGEST_BASELINE_SHOWN_DAYS, baseline_end - 4 * WEEK))
    if last_day is None:
        last_day = end_day + DAYS_AFTER_EVENT if end_day else held[1]
    return GroupRates(archive, max(int(first_day), held[0]), min(int(last_day), held[1])).event_plots(messages)


def _outline(messages: Sequence[Json]) -> tuple[Json, float, float | None]:
    """The data of the last message before its ending, the day that it began, and the day that it ended, if it has."""
    is_closed = messages[-1]["data"]["state"] == "closed"
    told = (messages[:-1] if is_closed else messages) or messages
    start_day = min(day_of(message["data"]["start_time"]) for message in told)
    return told[-1]["data"], start_day, day_of(messages[-1]["time"]) if is_closed else None


def weekly(daily: Floats) -> Floats:  # (days, columns)
    """Sums over the trailing week."""
    sums = daily.cumsum(axis=0)
    sums[WEEK:] -= sums[:-WEEK].copy()
    return sums


def weekly_percent(daily: Floats, measure: int) -> Floats:
    """A week with a small part of the usual data, as at a start, would set the plot's scale by chance."""
    sums = weekly(daily)
    trials = sums[:, TRIALS[measure]]
    return np.where(trials >= np.median(trials) / 4, 100 * rates_of(sums, np.nan)[:, measure], np.nan)
