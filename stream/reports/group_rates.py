"""Every group's daily rates, counted as rate events count them. Quick enough for a page, unlike the fleet report."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from monitor.arrays import Floats, Ints, Records
from monitor.orbits.mean import REGIMES
from monitor.rates.days import MEASURES
from monitor.rates.groups import Group
from schemas.messages.rates import Measure
from stream.archive.reader import Archive
from stream.archive.tables import DAY_VERDICT
from stream.reports.fleet.roster import Roster
from stream.reports.plots import BLUE, MUTED, ORANGE, Key, Plot, reused_plot, time_axis
from stream.reports.wording import words

WEEK = 7
HEADLINE_MEASURES: tuple[Measure, ...] = ("any", "maneuver")
HITS, TRIALS = range(2)
_TITLES = {"any": "Anomalies", "maneuver": "Maneuvers"}


@dataclass(frozen=True, slots=True)
class GroupRow:
    group: Group
    objects: int  # seen in the last week
    percents: list[tuple[float, float]]  # for each measure: the last week, and the days before it; NaN with no data


class GroupRates:
    def __init__(
        self, archive: Archive, first_day: int, last_day: int, measures: Sequence[Measure] = HEADLINE_MEASURES
    ) -> None:
        self.roster = roster = Roster(archive)
        self.groups, self.measures = roster.groups(), measures
        self.days = np.arange(first_day, last_day + 1)
        classes, membership = self._classes()

        def cells(verdicts: Records) -> Ints:
            return classes[roster.places(verdicts)] * len(REGIMES) + verdicts["regime"]

        by_cell, last_week = np.zeros((len(self.days), len(measures), 2, len(membership))), []
        for day, verdicts in archive.day_verdicts(first_day, last_day):
            day_cells = cells(verdicts)
            for counts, measure in zip(by_cell[day - first_day], measures, strict=True):
                is_hit = verdicts["anomalous"] & 1 << MEASURES.index(measure) != 0
                counts[HITS] = np.bincount(day_cells[is_hit], minlength=len(membership))
                # A burn can fall on any of the days since its object's last set.
                trials = verdicts["covered_days"] if measure == "maneuver" else None
                counts[TRIALS] = np.bincount(day_cells, trials, len(membership))
            last_week += [verdicts] * (day > last_day - WEEK)
        self._counts = np.moveaxis(np.tensordot(by_cell, membership, 1), -1, 1)  # (days, groups + 1, measures, 2)

        self._objects = np.zeros(len(self.groups) + 1)
        if last_week:
            seen = np.concatenate(last_week[::-1])
            seen = seen[np.unique(seen["norad_id"], return_index=True)[1]]
            self._objects = np.bincount(cells(seen), minlength=len(membership)) @ membership

    def _classes(self) -> tuple[Ints, Floats]:  # (objects,), (classes * regimes, groups + 1)
        """Objects with one owner, mission and set of fleets are a class, and counting by class serves every group.

        The last group is the whole catalog.
        """
        roster = self.roster
        places = np.arange(len(roster.objects))
        classes = roster.owners[1] * len(roster.missions[0]) + roster.missions[1]
        for group in self.groups:
            if group.dimension == "fleet":
                is_member = roster.within(group, np.zeros(len(places), DAY_VERDICT), places)
                classes = np.unique(2 * classes + is_member, return_inverse=True)[1]
        _, examples, classes = np.unique(classes, return_index=True, return_inverse=True)
        cells = np.zeros(len(examples) * len(REGIMES), DAY_VERDICT)
        cells["regime"] = np.arange(len(cells)) % len(REGIMES)
        columns = [roster.within(group, cells, examples.repeat(len(REGIMES))) for group in (*self.groups, None)]
        return classes, np.column_stack(columns).astype(float)

    def rows(self) -> list[GroupRow]:
        """The groups that have any counts, largest first."""
        recent, before = _percent(self._counts[-WEEK:].sum(axis=0)), _percent(self._counts[:-WEEK].sum(axis=0))
        rows = [
            GroupRow(group, int(self._objects[index]), list(zip(recent[index], before[index], strict=True)))
            for index, group in enumerate(self.groups)
            if group.dimension == "fleet" or self._counts[:, index].any()
        ]
        return sorted(rows, key=lambda row: -row.objects)

    def plots(self, group: Group | None, rise_from_day: float | None = None) -> list[Plot]:
        """A group against all other objects; with None, the whole catalog."""
        if group and group not in self.groups:
            return []
        own = self._counts[:, self.groups.index(group) if group else -1]
        if not own.any():
            return []
        lines = {Key(group.name if group else "the whole catalog", BLUE): own}
        if (others := self._counts[:, -1] - own).any():
            lines = {Key("all other objects", MUTED): others, **lines}
        plots = []
        for index, measure in enumerate(self.measures):
            axes, keys = reused_plot("rate"), list(reversed(lines))
            for key, counts in lines.items():
                axes.plot(self.days + 1, _weekly_percent(counts[:, index]), "o-", color=key.color, markersize=1.5)
            if rise_from_day is not None:
                axes.axvspan(rise_from_day, self.days[-1] + 1, color=ORANGE, alpha=0.14, linewidth=0)
                keys.append(Key("the event", ORANGE, "band"))
            axes.set_ylim(0, max(axes.get_ylim()[1] * 1.05, 0.1))
            axes.locator_params(axis="y", nbins=5)
            time_axis(axes)
            title = _TITLES.get(measure, f"Anomalies in {words(measure)}")
            plots.append(Plot.of(axes, title, "% of object-days, over the trailing week", keys))
        return plots


def _percent(counts: Floats) -> Floats:
    return 100 * counts[..., HITS] / np.where(counts[..., TRIALS] > 0, counts[..., TRIALS], np.nan)


def _weekly_percent(daily: Floats) -> Floats:
    """A week with a small part of the usual data, as at a start, would set the plot's scale by chance."""
    weekly = np.column_stack([np.convolve(column, np.ones(WEEK))[: len(daily)] for column in daily.T])
    return np.where(weekly[:, TRIALS] >= np.median(weekly[:, TRIALS]) / 4, _percent(weekly), np.nan)
